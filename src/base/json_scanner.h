/* The tokens of JSON, for json_stream.c alone. json-c's own tokeniser cannot skip a value, and
 * building an object for each event is too slow for a trace of small events. */
#pragma once

#include "base/text_reader.h"

typedef struct {
    TextReader *reader;  /* NULL where `at` holds all the text */
    const char *at;      /* in the reader's block; "" after an error and at the end */
    const char *counted; /* how far `line` has been brought */
    uint64_t line;
    uint64_t passed_bytes; /* up to `counted` */
    uint64_t most_bytes;   /* of the file */
    uint64_t token_bytes;  /* of all that was kept */
    bool has_ended;
    bool is_cut_off;
    GError *error;
} JsonScanner;

JsonScanner json_scanner_start(TextReader *reader);
JsonScanner json_scanner_start_text(const char *text);
Place json_scanner_place(JsonScanner *scanner);

/* These keep the first error, and end the text. */
void json_scanner_fail(JsonScanner *scanner, const char *format, ...) G_GNUC_PRINTF(2, 3);
void json_scanner_fail_expecting(JsonScanner *scanner, const char *expected);

char json_scanner_skip_space(JsonScanner *scanner);

/* The first character of the next token, which stays at `at`; 0 at the end. */
static inline char json_scanner_peek(JsonScanner *scanner)
{
    scanner->at += *scanner->at == ' ';
    char next = *scanner->at;
    if (next > ' ' && next != '#' && next != '/' && next != '`')
        return next;
    return json_scanner_skip_space(scanner);
}

static inline bool json_scanner_is_quote(char character)
{
    return character == '"' || character == '\'';
}

/* Reads the string, number or word that was peeked at into `text`, or past it if that is NULL. */
void json_scanner_scalar(JsonScanner *scanner, GString *text);
