/* Where a script's words, quotes and brackets end. */
#pragma once

#include "launch/syntax/shell_state.h"

/* Past the byte at `at`, or past the quotation or substitution that starts there. NULL where that
 * never ends. */
const char *shell_skip(const char *at);

/* Past the bracket that closes the one at `at`; NULL likewise. */
const char *shell_skip_brackets(const char *at);

/* Past blanks, continuations and a comment, but not past the end of the line. */
const char *shell_skip_blanks(const char *at);

/* The end of the word that starts at `at`; NULL likewise. */
const char *shell_word_end(const char *at);

/* The start of the line that ends a here-document whose body starts at `at`, or the text's end. */
const char *shell_document_end(const char *at, const char *delimiter, bool strips_tabs);

/* The words between an array's brackets, not yet expanded. */
GPtrArray *shell_split_words(Shell *shell, Text *text);
