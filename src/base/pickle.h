/*
 * Python's pickles of plain data, in protocols 2 to 5. Nothing in them is run: an opcode that makes
 * anything but a dictionary, list, tuple, text, number, truth value or None is refused.
 */
#pragma once

#include <json.h>

#include "base/byte_source.h"
#include "base/pickle_values.h"

typedef struct Pickle Pickle;

/* Whether a file's first two bytes are those of such a pickle. */
static inline bool pickle_starts(const guint8 start[2])
{
    return start[0] == 0x80 && start[1] >= 2 && start[1] <= 5;
}

Pickle *pickle_read(ByteSource *source, GError **error);
void pickle_free(Pickle *pickle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pickle, pickle_free)

/* Borrowed. A tuple is an array. What the pickle shares is shared, but where a container holds
 * itself there is null. */
json_object *pickle_value(const Pickle *pickle);
