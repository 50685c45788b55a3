/* The whole lines of a file that is still being written, through truncation and rotation. */
#pragma once

#include "base/error.h"

/* Of a file that is there at the start, at most this much of the end is read. */
#define TAIL_BACKLOG_BYTES (4 << 20)

/* `line` has no end, and may be changed. It is NULL for one that is longer than the limit. */
typedef void TailFunc(char *line, void *data);

typedef struct Tail Tail;

/* The file need not exist yet. A pipe will do, and "-" is standard input. */
Tail *tail_new(const char *path, TailFunc *on_line, void *data);
void tail_free(Tail *tail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tail, tail_free)

/* Before the first read: the file is read from its start, and is not held open between reads. */
void tail_set_one_of_many(Tail *tail);

/* Reads one block at most, and never waits. False where there was nothing new. */
bool tail_read(Tail *tail);

/* Why the file cannot be read just now, or NULL. */
const char *tail_problem(const Tail *tail);

/* Whether a line has begun and not ended. */
bool tail_has_open_line(const Tail *tail);

/* Whether the start of a long file was passed over. */
bool tail_has_skipped_start(const Tail *tail);
