/* Keys that a release had and a cluster no longer has. Files and --set may still name them. */
#pragma once

#include "base/ini.h"
#include "base/notes.h"

/* Tables of them end in a row with no key. */
typedef struct {
    const char *key;
    const char *successor; /* takes the value as it is; NULL where the key no longer acts */
    const char *reason;    /* without a successor: what does its work now */
} RetiredKey;

extern const RetiredKey retired_keys[];

/* A copy of `ini` in today's keys, with a note for each retired one; NULL for NULL. A successor
 * that `ini` sets itself keeps that value. */
Ini *retired_keys_carry(const RetiredKey *table, const Ini *ini, Notes *notes);
