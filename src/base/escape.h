/* Keeping users' text as text wherever it is written. */
#pragma once

#include <glib.h>

/* Control characters, direction overrides and broken UTF-8 become \x1b and the like. */
void escape_for_terminal(GString *out, const char *text);

/* One CSV cell: quoted where needed, and with ' before what a spreadsheet would run. */
void escape_for_csv(GString *out, const char *text);

/* For HTML text and quoted attributes. */
void escape_for_html(GString *out, const char *text);

/* Arguments, of char *, as one line for a shell. The caller frees it. */
char *arguments_join(const GPtrArray *arguments);
