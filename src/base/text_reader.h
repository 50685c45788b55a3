/* The layer under every parser: a stream of clean lines or words, each with its line number. */
#pragma once

#include "base/bounds.h"
#include "base/byte_source.h"

typedef struct TextReader TextReader;

typedef enum { READ_ITEM, READ_END, READ_FAILED } ReadStatus;

typedef struct {
    uint64_t line;
    bool starts_line;
    char text[LIMIT_WORD_BYTES + 1];
} Word;

/* "-" is standard input. `progress` may be NULL. */
TextReader *text_reader_open(const char *path, Progress *progress, GError **error);

/* `data` is borrowed for the life of the reader. */
TextReader *text_reader_new(const char *name, const void *data, size_t size);

void text_reader_free(TextReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextReader, text_reader_free)

/* Where the last line or word stood. The name is borrowed from the reader. */
Place text_reader_place(const TextReader *reader);

/* The start of what is left, at least 4 KiB of it where there is that much, to tell formats apart.
 * It lasts until the next call. NULL on an error. */
const char *text_reader_peek(TextReader *reader, GError **error);

/* The next line, without its end. The caller may change it; it lasts until the next call. */
ReadStatus text_reader_line(TextReader *reader, char **line, GError **error);

/* The next word, on a line of any length. A word that starts with # hides the rest of its line. */
ReadStatus text_reader_word(TextReader *reader, Word *word, GError **error);

/* The next stretch of text, which may end anywhere, for a parser that finds its own tokens. The
 * place is that of its start. It lasts until the next call. */
ReadStatus text_reader_block(TextReader *reader, const char **block, GError **error);

/* Whether a read failed because gzip data ended early. All that came before it was good. */
bool text_reader_is_cut_off(const TextReader *reader);

/* From now on, a few runs of zeros each end a line, and do not make the file binary. */
void text_reader_allow_holes(TextReader *reader);

/* Takes that back. Fails if there has been one. */
bool text_reader_forbid_holes(TextReader *reader, GError **error);

uint64_t text_reader_holes(const TextReader *reader);
