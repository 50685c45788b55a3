/*
 * `key = value` files. GKeyFile is not used because it keeps no line numbers, and takes the last
 * of two values for a key without a word.
 */
#pragma once

#include "base/text_reader.h"

typedef struct {
    char *key;
    char *value;
    uint64_t line;
    guint key_hash;
} IniEntry;

/* `[headings]` are for the eye alone: a key means the same under any of them. */
typedef struct {
    char *source;        /* NULL for entries from the command line */
    GArray *entries;     /* of IniEntry, in order */
    GStringChunk *texts; /* their keys and values */
    /* One for the hash of each key, so that most absent ones need no search. */
    uint64_t hash_bits[16];
} Ini;

Ini *ini_new(const char *source);
Ini *ini_read(TextReader *reader, GError **error);
void ini_free(Ini *ini);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ini, ini_free)

/* Adds an entry, or replaces the one of that key. */
void ini_set(Ini *ini, const char *key, const char *value, uint64_t line);

/* Sets each entry of `from`, in order. */
void ini_set_all(Ini *ini, const Ini *from);

/* NULL if absent. Keys match as names_match() has it. */
const IniEntry *ini_find(const Ini *ini, const char *key);

Place ini_place(const Ini *ini, const IniEntry *entry);

/* Fails where `format_version` is newer than `version`. A file without one is of version 1. */
bool ini_check_version(const Ini *ini, unsigned version, GError **error);

/* Appends a value so that ini_read() gives it back, unless it holds control characters, which are
 * escaped, or every kind of quote. */
void ini_append_value(GString *out, const char *value);
