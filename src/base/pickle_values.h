/* The values of one pickle, which may share parts and hold themselves. */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdint.h>

#define LIMIT_PICKLE_BYTES (1U << 30)                 /* of the file, and of its values in memory */
#define LIMIT_PICKLE_SPREAD_BYTES (UINT64_C(1) << 32) /* if every shared value were a copy */
#define LIMIT_PICKLE_DEPTH 64U
#define LIMIT_PICKLE_STACK 2000000U
#define LIMIT_PICKLE_MEMO 10000000U

typedef struct {
    GPtrArray *all; /* of json_object *: a reference to each, so that others need only borrow */
    uint64_t held_bytes; /* an estimate */
} PickleValues;

typedef struct {
    uint32_t depth;
    uint64_t bytes; /* if every shared value were a copy */
} PickleExtent;

/* Takes a new value over, and returns it. */
json_object *pickle_values_keep(PickleValues *values, json_object *value);

void pickle_values_append(PickleValues *values, json_object *list, json_object *item);
void pickle_values_set(PickleValues *values, json_object *dictionary, const char *key,
                       json_object *item);

/* Cuts each cycle below `root`, and measures what is left. Both figures stop just past their
 * limits, and then cycles may remain. */
PickleExtent pickle_values_untie(json_object *root);

void pickle_values_clear(PickleValues *values);
