/*
 * Turns text as people save it into plain UTF-8 with LF line ends. It reads UTF-8, UTF-16 and
 * Windows-1252, drops byte-order marks and invisible characters, and makes every space a space.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { ENCODING_UNKNOWN, ENCODING_UTF8, ENCODING_UTF16_LE, ENCODING_UTF16_BE } Encoding;

/* Starts zeroed. */
typedef struct {
    Encoding encoding;
    bool after_carriage_return;
    bool saw_nul; /* the input is no text; decoding stopped there */
} Decoder;

/* Appends the text of `bytes`, and returns how many it used: a character cut short is left for
 * the next call, unless this is the last. */
size_t decoder_run(Decoder *decoder, const guint8 *bytes, size_t size, bool is_last, GString *text);
