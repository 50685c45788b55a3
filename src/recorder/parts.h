/* A process's files: whole lines, in parts of which the newest are kept. For the worker alone. */
#pragma once

#include "recorder/settings.h"

enum { PARTS_BUFFER_BYTES = 1 << 16 };

typedef struct {
    const Settings *settings;
    char host[NAME_BYTES];
    long pid;
    uint64_t began_ns;
    uint64_t part;
    int file;        /* -1 if none is open */
    uint64_t bytes;  /* in that file */
    bool is_writing; /* after a failure, lines are dropped until parts_resume() */
    int error;       /* the errno of the last failure */
    uint64_t lost_calls;
    size_t used;
    char buffer[PARTS_BUFFER_BYTES];
} Parts;

/* `parts` starts zeroed. It writes nothing before parts_resume(). */
void parts_init(Parts *parts, const Settings *settings);

/* Starts the next part if this one is full, or tries again after a failure. True if it did either
 * and can write: earlier lines cannot be relied on then. */
bool parts_resume(Parts *parts);

bool parts_is_full(const Parts *parts);

/* `format` has no line end. */
void parts_add_line(Parts *parts, const char *format, ...) __attribute__((format(printf, 2, 3)));

void parts_flush(Parts *parts);
