/* Calls and communicators as the lines of docs/formats.md. For the worker alone. */
#pragma once

#include "recorder/format.h"
#include "recorder/parts.h"

/* With its clock, if that is known. */
void lines_add_comm(Parts *parts, Communicator *comm);

/* A `call` or an `open`, by its status, after what must come before it. */
void lines_add_call(Parts *parts, const Call *call);

/* The `last` lines. Those of peers can be many, so unchanged ones come only with `is_full`. */
void lines_add_tallies(Parts *parts, Communicator *comm, bool is_full);

void lines_add_lost(Parts *parts, const uint64_t lost[LOST_KINDS]);

/* A line of one number. */
void lines_add_mark(Parts *parts, const char *kind, uint64_t value);
