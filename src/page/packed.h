/* Long lists of numbers, kept as text: a json-c object for each would take a hundred times the
 * memory. */
#pragma once

#include "report/json.h"

/* What a look-up gives when the page has no room for one more. */
enum { NO_ROOM = -1 };

/* Adds a list of lists, of which `items` is the text between the brackets. */
void packed_add(json_object *parent, const char *key, const GString *items);

/* Appends a list to such a text. */
void packed_append(GString *items, const int64_t *numbers, size_t count);

/* Lists, of which each is stored once. */
typedef struct {
    GString *items;
    GHashTable *indices; /* by the GBytes of a list */
} PackedSet;

PackedSet packed_set_new(void);
void packed_set_clear(PackedSet *set);

/* The index of a list of int64_t, or NO_ROOM. A new one takes its size from `room_bytes`. */
int64_t packed_set_index(PackedSet *set, const GArray *numbers, size_t *room_bytes);
