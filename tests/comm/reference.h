/* The reference tables of the shared material, which upstream's own code produced. */
#pragma once

#include "base/table.h"
#include "comm/pair.h"

/* Skips the test where the material is absent. */
Table *reference_load(const char *name);

typedef struct {
    const Table *table;
    guint index;
} ReferenceRow;

const char *reference_text(ReferenceRow row, const char *column);
double reference_real(ReferenceRow row, const char *column);
uint64_t reference_whole(ReferenceRow row, const char *column);
CollectiveKind reference_kind(ReferenceRow row);

/* PAIR_NONE for "none" and "defer". */
Pair reference_pair(ReferenceRow row);

/* These name the row's line when they fail. */
void reference_expect(ReferenceRow row, bool condition, const char *what);
void reference_expect_near(ReferenceRow row, const char *column, double actual, double share);
