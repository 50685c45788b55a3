/* The parts of the screen. Each is drawn whole, on a canvas as high as it needs, which the caller
 * frees; the first row of a table has its headings. */
#pragma once

#include "watch/screen/columns.h"
#include "watch/watch.h"

/* Of `like`, they take the width and the character set. */

/* `selected` may be NULL. */
Canvas *panel_ports(const Watch *watch, const Port *selected, const Canvas *like);
Canvas *panel_collectives(const Latencies *latencies, const Canvas *like);

/* One port: its history, with graphs of that many rows; and its counters. */
Canvas *panel_history(const Watch *watch, const Port *port, int graph_rows, const Canvas *like);
Canvas *panel_counters(const Port *port, const Canvas *like);

/* What a full bar stands for. */
double panel_full_Gbps(const Port *port);

/* ACTIVE, DOWN, GONE and so on. */
const char *panel_state(const Port *port, Tone *tone);
