/* The lines in which each release of torchtitan tells a setting, as that setting's key. */
#pragma once

#include "launch/settings.h"

/* What the lines tell, and no key of torchtitan holds. */
#define LOGGED_PARAMETERS "@parameters"
#define LOGGED_GPU "@gpu"
#define LOGGED_RANK_TOKENS "@rank_tokens"
#define LOGGED_ROUNDS "@rounds"       /* of accumulation */
#define LOGGED_EP_SHARDS "@ep_shards" /* the ranks that EP takes from FSDP's */
#define LOGGED_LINEAR "@linear"       /* this and the next are the names of converters */
#define LOGGED_EXPERTS "@experts"
#define LOGGED_LOSS_COMPILED "@loss_compiled"
#define LOGGED_CHUNKED_ERA "@chunked_era" /* a release whose stock jobs may chunk the loss */

typedef enum {
    TITAN_LINE_OTHER,
    TITAN_LINE_DETAIL,  /* it may come at any time */
    TITAN_LINE_OPENING, /* one of a run's first */
    TITAN_LINE_SETTING,
    TITAN_LINE_READY, /* the last before the steps */
} TitanLine;

/* What follows the logger's prefix; NULL for a line without it. */
const char *titan_line_message(const char *line);

/* Adds what a line tells, whose number is `number`. */
TitanLine titan_line_read(const char *line, uint64_t number, Settings *shown);
