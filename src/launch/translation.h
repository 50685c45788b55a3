/*
 * Turns a framework's settings into a stated job. Each setting that is asked for counts as read.
 * The first fault is kept in `error`, and later calls go on harmlessly, so a vocabulary need not
 * check each call.
 */
#pragma once

#include "launch/settings.h"
#include "launch/stated_job.h"

typedef struct {
    Settings *settings;
    StatedJob *job; /* it holds what the files before this one have said */
    Notes *notes;
    /* Of the setting that was last read: where a value that is worked out from it is blamed. */
    const Setting *latest;
    GError *error;
} Translation;

/* NULL where the key is absent, null or None. A value that is unknown is a fault. */
const char *given_text(Translation *from, const char *key);

/* `fallback` likewise. Any other value that is no count is a fault. 5e8 is a count. */
uint64_t given_count(Translation *from, const char *key, uint64_t fallback);

/* Likewise, for true, yes, on and 1, or their opposites, in either case. */
bool given_switch(Translation *from, const char *key, bool fallback);

/* The index of the value among `choices`, as names_match() has it; another value is a fault. */
int given_choice(Translation *from, const char *key, const char *const *choices, int fallback);

/* Whether the value, or an item of its list, matches `word`. */
bool given_lists(Translation *from, const char *key, const char *word);

/* These set a key of the stated job. */
void state_text(Translation *from, const char *name, const char *text);
void state_count(Translation *from, const char *name, uint64_t count);
void state_switch(Translation *from, const char *name, bool is_on);

/* States a setting's value as it is, or else `fallback` unless that is NULL. An unknown value is no
 * fault here: the user is asked for the flag. */
void state_copy(Translation *from, const char *key, const char *name, const char *fallback);

/* Names a key that changes the cost, and is not simulated. */
void state_not_modelled(Translation *from, const char *key);

/* A fault of the setting that was last read; the message follows its name. */
void translation_fail(Translation *from, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sorts the keys that were not read, by two lists of patterns with * that end in NULL. Those of
 * `costly` are not modelled, unless they are null, off or 0; those of `harmless` pass; and one note
 * names the rest, but never their values. */
void translation_sort_rest(Translation *from, const char *const *costly,
                           const char *const *harmless);
