#include "base/text_reader.h"

#include <string.h>

#include "base/decoder.h"

enum { CHUNK_BYTES = 32768, PEEK_BYTES = 4096 };

struct TextReader {
    ByteSource *source;
    bool source_ended;
    guint8 *bytes;
    size_t byte_count; /* left over from the last chunk */
    Decoder decoder;
    GString *text;
    size_t at;
    uint64_t line; /* of the text at `at` */
    uint64_t item_line;
    GString *held_line;
};

static TextReader *text_reader_wrap(ByteSource *source)
{
    TextReader *reader = g_new0(TextReader, 1);
    reader->source = source;
    reader->bytes = g_malloc(CHUNK_BYTES);
    reader->text = g_string_new(NULL);
    reader->held_line = g_string_new(NULL);
    reader->line = 1;
    return reader;
}

TextReader *text_reader_open(const char *path, Progress *progress, GError **error)
{
    ByteSource *source = byte_source_open(path, progress, error);
    return source ? text_reader_wrap(source) : NULL;
}

TextReader *text_reader_new(const char *name, const void *data, size_t size)
{
    return text_reader_wrap(byte_source_new(name, data, size));
}

void text_reader_free(TextReader *reader)
{
    byte_source_free(reader->source);
    g_string_free(reader->text, TRUE);
    g_string_free(reader->held_line, TRUE);
    g_free(reader->bytes);
    g_free(reader);
}

Place text_reader_place(const TextReader *reader)
{
    return (Place){byte_source_name(reader->source), MAX(reader->item_line, 1)};
}

static ReadStatus fail_as_binary(TextReader *reader, GError **error)
{
    reader->item_line = reader->line;
    for (size_t i = 0; i < reader->text->len; i++)
        reader->item_line += reader->text->str[i] == '\n';
    error_set_at(error, text_reader_place(reader),
                 "the file holds binary data; expected text (UTF-8 or UTF-16, plain or gzip)");
    return READ_FAILED;
}

/* Decodes until there are `wanted` bytes of text at `at`, or no more. */
static ReadStatus decode(TextReader *reader, size_t wanted, GError **error)
{
    g_string_erase(reader->text, 0, (gssize)reader->at);
    reader->at = 0;
    while (reader->text->len < wanted && !reader->source_ended) {
        gssize count = byte_source_read(reader->source, reader->bytes + reader->byte_count,
                                        CHUNK_BYTES - reader->byte_count, error);
        if (count < 0)
            return READ_FAILED;
        reader->source_ended = count == 0;
        reader->byte_count += (size_t)count;
        size_t used = decoder_run(&reader->decoder, reader->bytes, reader->byte_count,
                                  reader->source_ended, reader->text);
        if (reader->decoder.is_binary)
            return fail_as_binary(reader, error);
        reader->byte_count -= used;
        memmove(reader->bytes, reader->bytes + used, reader->byte_count);
    }
    return reader->text->len > 0 ? READ_ITEM : READ_END;
}

/* Sees to it that there is text at `at`, if any is left. */
static inline ReadStatus ensure_text(TextReader *reader, GError **error)
{
    return reader->at < reader->text->len ? READ_ITEM : decode(reader, 1, error);
}

const char *text_reader_peek(TextReader *reader, GError **error)
{
    if (reader->text->len - reader->at < PEEK_BYTES &&
        decode(reader, PEEK_BYTES, error) == READ_FAILED)
        return NULL;
    return reader->text->str + reader->at;
}

/* The line that opens or closes a code block, where text was copied from Markdown. */
static inline bool is_fence(const char *text)
{
    return text[0] == '`' && text[1] == '`' && text[2] == '`';
}

ReadStatus text_reader_line(TextReader *reader, char **line, GError **error)
{
    ReadStatus status = ensure_text(reader, error);
    if (status != READ_ITEM)
        return status;
    reader->item_line = reader->line;
    g_string_truncate(reader->held_line, 0);
    for (; status == READ_ITEM; status = ensure_text(reader, error)) {
        const char *start = reader->text->str + reader->at;
        size_t length = strcspn(start, "\n");
        g_string_append_len(reader->held_line, start, (gssize)length);
        reader->at += length;
        if (reader->held_line->len > LIMIT_LINE_BYTES) {
            error_set_at(error, text_reader_place(reader),
                         "the line is too long; the limit is %u bytes", LIMIT_LINE_BYTES);
            return READ_FAILED;
        }
        if (start[length] == '\n') {
            reader->at++;
            reader->line++;
            break;
        }
    }
    if (is_fence(reader->held_line->str))
        g_string_truncate(reader->held_line, 0);
    *line = reader->held_line->str;
    return status == READ_FAILED ? READ_FAILED : READ_ITEM;
}

static ReadStatus skip_to_word(TextReader *reader, GError **error)
{
    /* Most words follow one space or tab. */
    const char *next = reader->text->str + reader->at;
    if ((*next == '\t' || *next == ' ') && next[1] > '#' && next[1] != '`') {
        reader->at++;
        return READ_ITEM;
    }
    bool in_comment = false;
    ReadStatus status = READ_ITEM;
    for (; (status = ensure_text(reader, error)) == READ_ITEM; reader->at++) {
        char character = reader->text->str[reader->at];
        if (character == '\n') {
            reader->line++;
            in_comment = false;
        } else if (character == '#' || is_fence(reader->text->str + reader->at)) {
            in_comment = true;
        } else if (!in_comment && character != ' ' && character != '\t') {
            break;
        }
    }
    return status;
}

static inline bool ends_word(char character)
{
    return (guchar)character <= ' ' &&
           (character == ' ' || character == '\t' || character == '\n' || character == '\0');
}

ReadStatus text_reader_word(TextReader *reader, Word *word, GError **error)
{
    ReadStatus status = skip_to_word(reader, error);
    if (status != READ_ITEM)
        return status;
    word->starts_line = reader->item_line != reader->line;
    word->line = reader->item_line = reader->line;
    size_t length = 0;
    for (; status == READ_ITEM; status = ensure_text(reader, error)) {
        const char *next = reader->text->str + reader->at;
        while (!ends_word(*next) && length < LIMIT_WORD_BYTES)
            word->text[length++] = *next++;
        word->text[length] = '\0';
        reader->at = (size_t)(next - reader->text->str);
        if (!ends_word(*next)) {
            error_set_at(error, text_reader_place(reader),
                         "the word '%.20s...' is too long; the limit is %u bytes", word->text,
                         LIMIT_WORD_BYTES);
            return READ_FAILED;
        }
        if (*next != '\0')
            break;
    }
    return status == READ_FAILED ? READ_FAILED : READ_ITEM;
}

ReadStatus text_reader_block(TextReader *reader, const char **block, GError **error)
{
    ReadStatus status = ensure_text(reader, error);
    if (status != READ_ITEM)
        return status;
    *block = reader->text->str + reader->at;
    reader->at = reader->text->len;
    reader->item_line = reader->line;
    for (const char *end = *block; (end = strchr(end, '\n')); end++)
        reader->line++;
    return READ_ITEM;
}

bool text_reader_is_cut_off(const TextReader *reader)
{
    return byte_source_is_cut_off(reader->source);
}

void text_reader_allow_holes(TextReader *reader)
{
    reader->decoder.allows_holes = true;
}

bool text_reader_forbid_holes(TextReader *reader, GError **error)
{
    reader->decoder.allows_holes = false;
    if (reader->decoder.holes > 0)
        fail_as_binary(reader, error);
    return reader->decoder.holes == 0;
}

uint64_t text_reader_holes(const TextReader *reader)
{
    return reader->decoder.holes;
}
