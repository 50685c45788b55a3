/* Standard output and standard error. */
#pragma once

#include "base/error.h"
#include "base/notes.h"
#include "report/style.h"

/* For standard output. */
Style terminal_style(void);

/* Whether standard error is a terminal that can redraw a line. */
bool terminal_shows_progress(void);

/* Fails if anything that went to standard output did not get there. */
bool terminal_flush(GError **error);

void terminal_write_notes(const Notes *notes);
