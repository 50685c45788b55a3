/* Keys that a release had and a cluster no longer has. Files and --set may still name them. */
#pragma once

#include "base/ini.h"
#include "base/notes.h"

/* Tables of them end in a row with no key. */
typedef struct {
    const char *key;
    const char *reason; /* what does its work */
} RetiredKey;

/* Ends with a row of zeros. */
extern const RetiredKey retired_keys[];

/* A copy of `ini` without them, with a note for each that it had. NULL for NULL. */
Ini *retired_keys_drop(const Ini *ini, Notes *notes);
