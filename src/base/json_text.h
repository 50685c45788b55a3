/* A small JSON document, read through the text layer. */
#pragma once

#include <json.h>

#include "base/text_reader.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

typedef struct {
    char *source;
    GString *text;
    json_object *root; /* an object */
} JsonText;

/* Whether text opens with {, after any spaces, comments and code fence. */
bool json_text_starts_object(const char *text);

/* Comments and trailing commas are let through. */
JsonText *json_text_read(TextReader *reader, GError **error);
JsonText *json_text_read_up_to(TextReader *reader, size_t most_bytes, GError **error);
void json_text_free(JsonText *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonText, json_text_free)

/* The line on which a key first stands; line 1 where it does not. */
Place json_text_place(const JsonText *document, const char *key);
