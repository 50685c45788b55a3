/* The words of one line of recorded calls; docs/formats.md describes them. */
#pragma once

#include "measure/data/standings.h"

enum { RECORDED_WORDS = CALL_LINE_STATUS + 1 };

typedef struct {
    const char *kind;
    const char *words[RECORDED_WORDS]; /* after the first; "" past the end */
} RecordedLine;

typedef struct {
    uint64_t version;
    const char *host;
    uint64_t pid;
    uint64_t began_ns;
    uint64_t part;
    uint64_t interval_ms;
    const char *job;
} RecordedHead;

typedef struct {
    uint64_t index;
    uint64_t id;
    uint64_t rank;
    uint64_t ranks;
    uint64_t nodes;
    const char *name; /* may be "" */
} RecordedComm;

/* Cuts the text up, and borrows from it. */
RecordedLine recorded_line_split(char *text);

/* These are false where a word is missing or wrong. */
bool recorded_line_whole(const RecordedLine *line, int word, uint64_t max, uint64_t *value);
bool recorded_line_comm(const RecordedLine *line, RecordedComm *comm);
/* It sets the version whenever that can be read, and is false for any but ours. */
bool recorded_line_head(const RecordedLine *line, RecordedHead *head);
