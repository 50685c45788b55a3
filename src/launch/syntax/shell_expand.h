/* Expands a script's words: quotes, variables, arithmetic and substitutions, but no file names. */
#pragma once

#include "launch/syntax/shell_state.h"

typedef enum {
    EXPAND_FIELDS,   /* what is not quoted is split at white space */
    EXPAND_WHOLE,    /* as in an assignment */
    EXPAND_PATTERN,  /* likewise, with a backslash before each sign that was quoted */
    EXPAND_DOCUMENT, /* quotes are plain text */
} Expansion;

/* Adds the word's fields to `fields`, of Text *. */
void shell_expand_fields(Shell *shell, Text *word, GPtrArray *fields);

Text *shell_expand(Shell *shell, Text *word, Expansion kind);
