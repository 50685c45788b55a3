/*
 * The one reader of JSON: of any size, a value at a time, in constant memory.
 *
 *     if (json_stream_enter(stream, json_type_object))
 *         for (const char *key = NULL; (key = json_stream_next_member(stream));)
 *             if (strcmp(key, "rank") == 0)
 *                 rank = json_stream_take(stream);
 *     return json_stream_finish(stream, error);
 *
 * A value that is not asked for is skipped. An object or array that is entered must be walked to
 * its end. After the first error every call finds nothing, so one check at the end is enough; to
 * use the whole records of a broken file, test json_stream_has_failed() after each.
 *
 * It lets through what programs and people write: NaN and inf, commas before a closing bracket,
 * unknown escapes, control characters in strings, comments, code fences, and Python's True and
 * single quotes.
 */
#pragma once

#include <json.h>

#include "base/text_reader.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

#define LIMIT_JSON_DEPTH 64U

typedef struct JsonStream JsonStream;

/* The stream stands before the first value. `reader` is borrowed, and of no further use. */
JsonStream *json_stream_new(TextReader *reader);
void json_stream_free(JsonStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonStream, json_stream_free)

/* Steps into the next value if it is of that type, an object or an array. If not, the value is
 * still to come. */
bool json_stream_enter(JsonStream *stream, json_type type);

/* The next key, which lasts until another is read. NULL at the end of the object. */
const char *json_stream_next_member(JsonStream *stream);

/* False at the end of the array. */
bool json_stream_next_item(JsonStream *stream);

/* Whether another value follows at the top, as in JSON lines. */
bool json_stream_next_document(JsonStream *stream);

/* The next value: a string's text, or a number or word as it is written. It lasts until the next
 * call. NULL for an object or an array, which is still to come. */
const char *json_stream_text(JsonStream *stream);

/* The next value, whole, which the caller puts. NaN and inf become null, which is NULL. */
json_object *json_stream_take(JsonStream *stream);

/* Where the stream stands. The name is borrowed from the reader. */
Place json_stream_place(JsonStream *stream);

bool json_stream_has_failed(const JsonStream *stream);

/* Whether the error is only that the file, or its gzip data, ended inside a value. */
bool json_stream_is_cut_off(const JsonStream *stream);

/* False, with the first error, if there was one or if more text follows the value. */
bool json_stream_finish(JsonStream *stream, GError **error);

/* The value that starts `text`, as json_stream_take() gives it. NULL where it is not whole. */
json_object *json_parse_start(const char *text);

typedef void (*JsonKeySeen)(const char *key, uint64_t line, void *data);

/* A file that is one object, telling of each key in turn. Here NaN and inf stay numbers. */
json_object *json_parse_document(TextReader *reader, uint64_t most_bytes, JsonKeySeen key_seen,
                                 void *data, GError **error);
