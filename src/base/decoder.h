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
    bool is_binary; /* decoding stopped where that showed */
    /* A hole is a run of zeros, as a shared file system leaves in a log. It ends a line. */
    bool allows_holes;
    bool is_in_hole;
    guint64 holes;
    guint64 decoded_bytes; /* by earlier calls */
} Decoder;

/* Appends the text of `bytes`, and returns how many it used: a character cut short is left for
 * the next call, unless this is the last. */
size_t decoder_run(Decoder *decoder, const guint8 *bytes, size_t size, bool is_last, GString *text);
