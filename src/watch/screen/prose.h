/* The screen's words. Each draws from `row` down, and returns the next free row. */
#pragma once

#include "watch/screen/canvas.h"
#include "watch/screen/page.h"
#include "watch/watch.h"

enum { PROSE_HANG_ROWS = 5 };

int prose_title(Canvas *canvas, int row, const Watch *watch);

/* A hang, what is expected, and which ports lag. */
int prose_findings(Canvas *canvas, int row, const Watch *watch);

/* The rank that came latest, and what keeps the table of collectives from being whole. */
int prose_log_state(Canvas *canvas, int row, const Follower *follower);

int prose_notes(Canvas *canvas, int row, const Notes *notes);
int prose_help(Canvas *canvas, int row, const Watch *watch);

/* The keys that matter on a page, as many as fit. */
void prose_keys(Canvas *canvas, int row, const Watch *watch, Page page);
