#include "base/json_stream.h"

#include <math.h>
#include <string.h>

#include "base/json_scanner.h"

struct JsonStream {
    JsonScanner scanner;
    GString *key;
    GString *text;
    bool value_is_next;
    bool is_at_first;     /* of an object's members or an array's items */
    JsonKeySeen key_seen; /* set while a whole document is taken */
    void *key_data;
    unsigned depth;
    char closers[LIMIT_JSON_DEPTH];
};

static JsonStream *stream_over(JsonScanner scanner)
{
    JsonStream *stream = g_new(JsonStream, 1);
    *stream = (JsonStream){scanner, g_string_new(NULL), g_string_new(NULL), .value_is_next = true};
    return stream;
}

JsonStream *json_stream_new(TextReader *reader)
{
    return stream_over(json_scanner_start(reader));
}

void json_stream_free(JsonStream *stream)
{
    g_clear_error(&stream->scanner.error);
    g_string_free(stream->key, TRUE);
    g_string_free(stream->text, TRUE);
    g_free(stream);
}

bool json_stream_enter(JsonStream *stream, json_type type)
{
    bool is_object = type == json_type_object;
    if (!stream->value_is_next || json_scanner_peek(&stream->scanner) != (is_object ? '{' : '['))
        return false;
    if (stream->depth == LIMIT_JSON_DEPTH) {
        json_scanner_fail(&stream->scanner, "the JSON is nested too deeply; the limit is %u levels",
                          LIMIT_JSON_DEPTH);
        return false;
    }
    stream->scanner.at++;
    stream->closers[stream->depth++] = is_object ? '}' : ']';
    stream->value_is_next = false;
    stream->is_at_first = true;
    return true;
}

static bool enter_any(JsonStream *stream)
{
    char next = json_scanner_peek(&stream->scanner);
    return (next == '{' || next == '[') &&
           json_stream_enter(stream, next == '{' ? json_type_object : json_type_array);
}

static void read_scalar(JsonStream *stream, GString *text)
{
    json_scanner_scalar(&stream->scanner, text);
    stream->value_is_next = false;
    /* A number that the file ends in may have lost digits. */
    if (stream->scanner.has_ended && stream->depth > 0)
        json_scanner_fail_expecting(&stream->scanner, "a closing bracket");
}

static void read_key(JsonScanner *scanner, GString *key)
{
    if (!json_scanner_is_quote(json_scanner_peek(scanner))) {
        json_scanner_fail_expecting(scanner, "a key in double quotes");
        return;
    }
    json_scanner_scalar(scanner, key);
    if (json_scanner_peek(scanner) == ':')
        scanner->at++;
    else
        json_scanner_fail_expecting(scanner, "a colon");
}

/* From the end of one value to the start of the next, or out of the object or array. */
static bool advance(JsonStream *stream, GString *key)
{
    JsonScanner *scanner = &stream->scanner;
    if (scanner->error || stream->depth == 0)
        return false;
    char closer = stream->closers[stream->depth - 1];
    bool is_separated = stream->is_at_first;
    stream->is_at_first = false;
    if (!is_separated && json_scanner_peek(scanner) == ',') {
        scanner->at++;
        is_separated = true;
    }
    char next = json_scanner_peek(scanner);
    if (next == closer) {
        scanner->at++;
        stream->depth--;
        return false;
    }
    if (!is_separated || next == '\0')
        json_scanner_fail_expecting(scanner, closer == '}' ? "a comma or }" : "a comma or ]");
    else if (closer == '}')
        read_key(scanner, key);
    stream->value_is_next = !scanner->error;
    return stream->value_is_next;
}

static void skip_value(JsonStream *stream)
{
    unsigned depth = stream->depth;
    while (!stream->scanner.error && (stream->value_is_next || stream->depth > depth)) {
        if (!stream->value_is_next)
            advance(stream, NULL);
        else if (!enter_any(stream))
            read_scalar(stream, NULL);
    }
}

const char *json_stream_next_member(JsonStream *stream)
{
    skip_value(stream);
    return advance(stream, stream->key) ? stream->key->str : NULL;
}

bool json_stream_next_item(JsonStream *stream)
{
    skip_value(stream);
    return advance(stream, NULL);
}

bool json_stream_next_document(JsonStream *stream)
{
    skip_value(stream);
    stream->value_is_next = json_scanner_peek(&stream->scanner) != '\0';
    return stream->value_is_next;
}

const char *json_stream_text(JsonStream *stream)
{
    char next = json_scanner_peek(&stream->scanner);
    if (!stream->value_is_next || next == '{' || next == '[')
        return NULL;
    read_scalar(stream, stream->text);
    return stream->scanner.error ? NULL : stream->text->str;
}

static json_object *take_word(JsonStream *stream)
{
    const char *word = stream->text->str;
    if (g_ascii_strcasecmp(word, "null") == 0)
        return NULL;
    if (g_ascii_strcasecmp(word, "true") == 0 || g_ascii_strcasecmp(word, "false") == 0)
        return json_object_new_boolean(g_ascii_tolower(*word) == 't');
    gint64 whole = 0;
    guint64 large = 0;
    if (!strpbrk(word, ".eE") &&
        g_ascii_string_to_signed(word, 10, G_MININT64, G_MAXINT64, &whole, NULL))
        return json_object_new_int64(whole);
    if (!strpbrk(word, ".eE") && g_ascii_string_to_unsigned(word, 10, 0, G_MAXUINT64, &large, NULL))
        return json_object_new_uint64(large);
    char *end = NULL;
    double real = g_ascii_strtod(word, &end);
    /* An exponent may lack its digits. */
    if (end == word || end[strspn(end, "eE+-")] != '\0') {
        json_scanner_fail(&stream->scanner, "cannot read the JSON at '%.20s'; expected a value",
                          word);
        return NULL;
    }
    g_string_truncate(stream->text, (gsize)(end - word));
    /* In a document, a null would let a default stand in for the number. */
    return isfinite(real) || stream->key_seen ? json_object_new_double_s(real, word) : NULL;
}

/* A scalar, or an empty object or array that has been entered. */
static json_object *take_start(JsonStream *stream)
{
    if (enter_any(stream))
        return stream->closers[stream->depth - 1] == '}' ? json_object_new_object()
                                                         : json_object_new_array();
    bool is_string = json_scanner_is_quote(*stream->scanner.at);
    const char *text = json_stream_text(stream);
    if (!text)
        return NULL;
    return is_string ? json_object_new_string(text) : take_word(stream);
}

static json_object *take(JsonStream *stream, uint64_t most_bytes)
{
    /* What a value counts for beside its text, so that the limit also bounds many empty ones. */
    enum { VALUE_BYTES = 8 };
    if (!stream->value_is_next)
        return NULL;
    JsonScanner *scanner = &stream->scanner;
    uint64_t earlier_bytes = scanner->token_bytes;
    unsigned depth = stream->depth;
    json_object *open[LIMIT_JSON_DEPTH + 1];
    g_autoptr(json_object) root = open[depth] = take_start(stream);
    while (!scanner->error && stream->depth > depth) {
        unsigned level = stream->depth;
        if (!advance(stream, stream->key))
            continue;
        bool is_member = stream->closers[level - 1] == '}';
        if (is_member && stream->key_seen)
            stream->key_seen(stream->key->str, json_scanner_place(scanner).line, stream->key_data);
        open[level] = take_start(stream);
        if (is_member)
            json_object_object_add(open[level - 1], stream->key->str, open[level]);
        else
            json_object_array_add(open[level - 1], open[level]);
        scanner->token_bytes += VALUE_BYTES;
        if (scanner->token_bytes - earlier_bytes > most_bytes)
            json_scanner_fail(scanner, "a JSON value is too large; the limit is %u MiB",
                              LIMIT_JSON_VALUE_BYTES >> 20);
    }
    return scanner->error ? NULL : g_steal_pointer(&root);
}

json_object *json_stream_take(JsonStream *stream)
{
    return take(stream, LIMIT_JSON_VALUE_BYTES);
}

json_object *json_parse_start(const char *text)
{
    g_autoptr(JsonStream) stream = stream_over(json_scanner_start_text(text));
    return take(stream, UINT64_MAX);
}

json_object *json_parse_document(TextReader *reader, uint64_t most_bytes, JsonKeySeen key_seen,
                                 void *data, GError **error)
{
    g_autoptr(JsonStream) stream = json_stream_new(reader);
    stream->scanner.most_bytes = most_bytes;
    stream->key_seen = key_seen;
    stream->key_data = data;
    if (json_scanner_peek(&stream->scanner) != '{')
        json_scanner_fail_expecting(&stream->scanner, "an object");
    g_autoptr(json_object) root = take(stream, UINT64_MAX);
    return json_stream_finish(stream, error) ? g_steal_pointer(&root) : NULL;
}

Place json_stream_place(JsonStream *stream)
{
    return json_scanner_place(&stream->scanner);
}

bool json_stream_has_failed(const JsonStream *stream)
{
    return stream->scanner.error != NULL;
}

bool json_stream_is_cut_off(const JsonStream *stream)
{
    return stream->scanner.is_cut_off;
}

bool json_stream_finish(JsonStream *stream, GError **error)
{
    if (json_stream_next_document(stream))
        json_scanner_fail_expecting(&stream->scanner, "the end of the file");
    if (stream->scanner.error)
        g_propagate_error(error, g_error_copy(stream->scanner.error));
    return !stream->scanner.error;
}
