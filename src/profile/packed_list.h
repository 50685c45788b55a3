/* Millions of records, put in any order and taken out in the order of their keys. They are held as
 * sorted runs of differences, so a record that resembles its neighbour takes a few bytes. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { PACKED_VALUES = 3 };

typedef struct {
    int64_t key;
    int64_t values[PACKED_VALUES];
} PackedRecord;

typedef struct PackedList PackedList;

PackedList *packed_list_new(void);
void packed_list_free(PackedList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PackedList, packed_list_free)

/* Only before the first is taken. */
void packed_list_add(PackedList *list, PackedRecord record);

/* Takes out the record with the least key, and gives memory back as it goes. False at the end. */
bool packed_list_take(PackedList *list, PackedRecord *record);
