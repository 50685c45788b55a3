/* Keeping users' text as text wherever it is written. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* Control characters, direction overrides and broken UTF-8 become \x1b and the like. */
void escape_for_terminal(GString *out, const char *text);

/* One CSV cell: quoted where needed, and with ' before what a spreadsheet would run. */
void escape_for_csv(GString *out, const char *text);

/* For HTML text and quoted attributes. */
void escape_for_html(GString *out, const char *text);

/* The inside of a JSON string that a viewer shows: its value is the text for a terminal. */
void escape_for_json_label(GString *out, const char *text);

/* Writes what json-c made, and escapes the characters that it lets through and a terminal would
 * obey. The values stay the same. */
void escape_write_json(FILE *out, const char *json);

/* Arguments, of char *, as one line for a shell. The caller frees it. */
char *arguments_join(const GPtrArray *arguments);
