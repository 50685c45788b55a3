/* A whole JSON document, and the lines of its keys. */
#pragma once

#include "base/json_stream.h"

typedef struct {
    const char *name;
    uint64_t line;
} JsonKey;

typedef struct {
    char *source;
    GArray *keys; /* of JsonKey, at all depths, in the order of the text */
    GStringChunk *names;
    json_object *root; /* an object */
} JsonText;

/* Whether text opens with {, after any spaces, comments and code fence. */
bool json_text_starts_object(const char *text);

JsonText *json_text_read(TextReader *reader, GError **error);
JsonText *json_text_read_up_to(TextReader *reader, size_t most_bytes, GError **error);
void json_text_free(JsonText *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonText, json_text_free)

/* The index of the first such key from `start` on; the number of keys where there is none. */
guint json_text_find_key(const JsonText *document, guint start, const char *key);

/* The line on which a key first stands; line 1 where it does not. */
Place json_text_place(const JsonText *document, const char *key);
