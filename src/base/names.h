/* Matching what people type against lists of names. Every list ends in NULL. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Equal but for letter case and the separators `-`, `_` and space. */
bool names_match(const char *a, const char *b);

/* Equal for names that match. */
guint names_hash(const char *name);

/* The index of the name that matches, or -1. */
int names_find(const char *const *names, const char *typed);

/* The name that `typed` is most likely a slip for, or NULL where none is close. */
const char *names_nearest(const char *const *names, const char *typed);

/* "did you mean 'b'? expected a, b or c", to end an error. Long lists are left out. */
char *names_hint(const char *const *names, const char *typed);

/* "a, b or c" */
char *names_join(const char *const *names);

/* "--a, --b and --c", of `names` with `prefix` before each. The caller frees it. */
char *names_enumerate(const GPtrArray *names, const char *prefix);
