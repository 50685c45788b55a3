/*
 * The keys of one object of a config.json, with its class's defaults behind them, and the small
 * expressions over them that configs/model_types.json is written in:
 *
 *   a|b       one key under several names; the file's own wins over a default
 *   a.b       a key of a nested object; a.@.b, of each of its members, where they are all equal
 *   #a        the length of a list or a text
 *   2*a, 1+a  a product, and a sum of products
 *   c?a       a, but only where c is set; c=word?a, where it has that value
 *   a or b    b, where a has no value
 *   'text     itself
 */
#pragma once

#include "base/json_text.h"

typedef struct {
    const JsonText *file;
    json_object *object;
    json_object *defaults; /* may be NULL */
    GHashTable *read;      /* the keys of `object` that have been looked at */
    GPtrArray *defaulted;  /* keys whose default was taken, as "key = value" */
    GError *error;         /* the first; after it, values are absent */
} Source;

void source_init(Source *source, const JsonText *file, json_object *object, json_object *defaults);
void source_clear(Source *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Source, source_clear)

/* What an expression comes to; NULL where a key is absent or null. The caller releases it. */
json_object *source_evaluate(Source *source, const char *expression);

/* False where it is absent, or is no whole number, which is an error. */
bool source_whole(Source *source, const char *expression, int64_t *value);

/* The key that an error about an expression's value should name. The caller frees it. */
char *source_key_of(const Source *source, const char *expression);

/* Records an error at that key, unless there is one already. */
void source_fail(Source *source, const char *expression, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Not null, false, zero or empty. */
bool json_value_is_set(json_object *value);
