#include "base/json_text.h"

#include <string.h>

enum { MOST_BYTES = 16 << 20, NAME_CHUNK_BYTES = 4096 };

bool json_text_starts_object(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\n");
        if (*text != '#' && *text != '`' && *text != '/')
            return *text == '{';
        text += strcspn(text, "\n");
    }
}

static void add_key(const char *name, uint64_t line, void *data)
{
    JsonText *document = data;
    const JsonKey key = {g_string_chunk_insert_const(document->names, name), line};
    g_array_append_val(document->keys, key);
}

JsonText *json_text_read(TextReader *reader, GError **error)
{
    return json_text_read_up_to(reader, MOST_BYTES, error);
}

JsonText *json_text_read_up_to(TextReader *reader, size_t most_bytes, GError **error)
{
    g_autoptr(JsonText) document = g_new(JsonText, 1);
    *document = (JsonText){g_strdup(text_reader_place(reader).source),
                           g_array_new(FALSE, FALSE, sizeof(JsonKey)),
                           g_string_chunk_new(NAME_CHUNK_BYTES)};
    document->root = json_parse_document(reader, most_bytes, add_key, document, error);
    return document->root ? g_steal_pointer(&document) : NULL;
}

void json_text_free(JsonText *document)
{
    json_object_put(document->root);
    g_array_unref(document->keys);
    g_string_chunk_free(document->names);
    g_free(document->source);
    g_free(document);
}

guint json_text_find_key(const JsonText *document, guint start, const char *key)
{
    guint at = start;
    while (at < document->keys->len &&
           !g_str_equal(g_array_index(document->keys, JsonKey, at).name, key))
        at++;
    return at;
}

Place json_text_place(const JsonText *document, const char *key)
{
    guint at = json_text_find_key(document, 0, key);
    return (Place){document->source,
                   at < document->keys->len ? g_array_index(document->keys, JsonKey, at).line : 1};
}
