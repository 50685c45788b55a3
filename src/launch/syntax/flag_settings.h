/* The words of a command line as settings. */
#pragma once

#include "base/notes.h"
#include "launch/settings.h"

/* Keys that are no flags. They count as read. */
#define FLAGS_PROGRAM "@program"     /* as written: a path, a module or a command */
#define FLAGS_ARGUMENTS "@arguments" /* the other words that belong to no flag, with commas */
#define FLAGS_ENVIRONMENT "@env."    /* before the name of a variable that the command is given */

/* In a word, each of these bytes stands for text that the file does not hold. */
#define MARK_UNSET "\001"  /* it is empty in a run without arguments or environment */
#define MARK_OPAQUE "\003" /* it could be anything */
#define MARKS MARK_UNSET MARK_OPAQUE

#define FLAGS_MAY_FOLLOW                                                                           \
    "the job may get more flags here, which the file does not hold; it is read without them"

typedef struct {
    char *text;
    uint64_t line;
} FlagWord;

/* An empty array of FlagWord, which frees their texts. */
GArray *flag_words_new(void);

/* Whether it starts with a dash, and is no negative number. */
bool flag_word_is_flag(const char *text);

/* Like settings_put(), but a text with a mark gives an unknown value. */
Setting *flag_settings_put(Settings *settings, const char *key, const char *text, uint64_t line);

/* Adds `--a-b v`, `--a-b=v`, switches, and Hydra's `a.b=v`. The first word is the program, unless
 * it is a flag. An unknown word that is no flag's value gets a note. */
void flag_settings_add(Settings *settings, const FlagWord *words, size_t count, Notes *notes);
