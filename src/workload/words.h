/* The words of a workload file, with a short view ahead. */
#pragma once

#include "base/text_reader.h"

enum { WORDS_AHEAD = 8 };

/* Starts zeroed, but for `reader`. */
typedef struct {
    TextReader *reader;
    Word ring[WORDS_AHEAD];
    unsigned first;
    unsigned count;
    bool has_ended;
    GError *failure; /* where reading failed, which looks like the end until it is asked for */
} Words;

/* The word that many after the next, or NULL past the end. It lasts until it has been taken and
 * another is looked at. */
const Word *words_peek(Words *words, unsigned ahead);

const Word *words_take(Words *words);

/* The text that follows, where just so many words have been looked at and not taken; else NULL. */
const char *words_text_after(Words *words, unsigned ahead);

/* Drops the rest of the line that words_text_after() gave. */
void words_drop_line(Words *words);

/* The line of the word that was taken last. */
uint64_t words_last_line(const Words *words);

/* The place of a word; for NULL, of the last one read. */
Place words_place(const Words *words, const Word *word);
