#include "base/json_text.h"

#include <string.h>

enum { MOST_BYTES = 16 << 20, DEEPEST = 64 };

bool json_text_starts_object(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\n");
        if (*text != '#' && *text != '`' && *text != '/')
            return *text == '{';
        text += strcspn(text, "\n");
    }
}

static uint64_t line_at(const GString *text, size_t offset)
{
    uint64_t line = 1;
    for (size_t i = 0; i < MIN(offset, text->len); i++)
        line += text->str[i] == '\n';
    return line;
}

static bool read_all(TextReader *reader, size_t most_bytes, GString *text, GError **error)
{
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    while ((status = text_reader_line(reader, &line, error)) == READ_ITEM) {
        g_string_append(text, line[strspn(line, " \t")] == '#' ? "" : line);
        if (g_string_append_c(text, '\n')->len > most_bytes)
            return fail_at(error, text_reader_place(reader),
                           "the file is too large; the limit is %zu MiB", most_bytes >> 20);
    }
    return status == READ_END;
}

static bool parse(JsonText *document, GError **error)
{
    json_tokener *tokener = json_tokener_new_ex(DEEPEST);
    document->root =
        json_tokener_parse_ex(tokener, document->text->str, (int)document->text->len + 1);
    enum json_tokener_error status = json_tokener_get_error(tokener);
    size_t end = MIN(json_tokener_get_parse_end(tokener), document->text->len);
    json_tokener_free(tokener);
    Place place = {document->source, line_at(document->text, MIN(end, document->text->len - 1))};
    if (!json_object_is_type(document->root, json_type_object))
        return fail_at(error, place, "cannot read the JSON (%s); expected one whole object",
                       status == json_tokener_success ? "no object"
                                                      : json_tokener_error_desc(status));
    if (document->text->str[end + strspn(document->text->str + end, " \t\n")] != '\0')
        return fail_at(error, place, "more text follows the JSON; expected one object");
    return true;
}

JsonText *json_text_read(TextReader *reader, GError **error)
{
    return json_text_read_up_to(reader, MOST_BYTES, error);
}

JsonText *json_text_read_up_to(TextReader *reader, size_t most_bytes, GError **error)
{
    g_autoptr(JsonText) document = g_new(JsonText, 1);
    *document = (JsonText){g_strdup(text_reader_place(reader).source), g_string_new(NULL)};
    return read_all(reader, most_bytes, document->text, error) && parse(document, error)
               ? g_steal_pointer(&document)
               : NULL;
}

void json_text_free(JsonText *document)
{
    json_object_put(document->root);
    g_string_free(document->text, TRUE);
    g_free(document->source);
    g_free(document);
}

Place json_text_place(const JsonText *document, const char *key)
{
    g_autofree char *quoted = g_strconcat("\"", key, "\"", NULL);
    const char *found = strstr(document->text->str, quoted);
    return (Place){document->source,
                   found ? line_at(document->text, (size_t)(found - document->text->str)) : 1};
}
