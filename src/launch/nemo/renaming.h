/*
 * Gathers a framework's settings under Megatron's names, so that Megatron's vocabulary can describe
 * the job. The first value that a name gets stays, so what overrides goes first, and defaults last.
 */
#pragma once

#include "launch/translation.h"

typedef struct {
    Translation *from;
    Settings *megatron;
} Renaming;

/* Resolves the references of `from`, too. */
Renaming renaming_start(Translation *from);
void renaming_clear(Renaming *renaming);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Renaming, renaming_clear)

/* A key, and Megatron's name for it: NULL where that is the key's last part. */
typedef const char *const Rename[2];

/* Copies those that have a value. The list ends with a NULL key. */
void rename_keys(Renaming *renaming, const Rename *renames);

/* Likewise for each key that starts with `prefix` and is not yet read, under the rest of its name,
 * unless that matches a pattern of `harmless`. */
void rename_rest(Renaming *renaming, const char *prefix, const char *const *harmless);

/* Gives a name a value that follows from the setting that was last read. NULL gives it none. */
void rename_as(Renaming *renaming, const char *name, const char *text);

/* Gives each name its value, unless it has one. The list ends with a NULL name. */
void rename_defaults(Renaming *renaming, const Rename *defaults);

/* Takes out the keys that only this framework has, by patterns as in translation_sort_rest(). */
void renaming_sort(Renaming *renaming, const char *const *costly, const char *const *harmless);

/* States the job. The keys that are left count among those that Megatron does not know. */
void renaming_describe(Renaming *renaming);
