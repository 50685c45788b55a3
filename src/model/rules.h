/* What the sizes of a layout must divide, and errors that name the nearest values that do. */
#pragma once

#include "base/error.h"
#include "base/notes.h"

typedef enum { SIZE_TP, SIZE_EP, SIZE_ETP, SIZE_CP, SIZE_SHARD_GROUP, SIZE_COUNT } ParallelSize;

typedef struct {
    ParallelSize size;
    const char *what;
    uint32_t whole;
    bool may_be_copied; /* so a multiple of `whole` does too */
} Rule;

enum { MOST_RULES = 64 };

typedef struct {
    Notes *notes; /* for what a kind does otherwise than it was asked to */
    uint32_t count;
    Rule list[MOST_RULES];
} Rules;

void rules_add(Rules *rules, Rule rule);

/* Of one size. Its errors, like the next one's, have no place. */
bool rules_check(const Rules *rules, ParallelSize size, uint32_t value, GError **error);

/* `unit` is what `what` comes to. */
bool rules_check_multiple(const char *flag, uint32_t value, const char *what, uint64_t unit,
                          GError **error);
