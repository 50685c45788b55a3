/* Which layers go to which chunk of which stage. */
#pragma once

#include "model/training.h"

/* What --layer-split takes in place of counts. */
#define SPLIT_EVEN "even"
#define SPLIT_BY_TIME "time"

/* For the recipe of a run that took place, and states no split: where the stages divide the layers,
 * frameworks give each the same count. */
void split_assume_usual(Recipe *recipe, const ModelShape *shape, uint64_t positions);

/* Whether the even split that a settled job starts with is to be balanced (balance.h). */
bool split_goes_by_time(const Training *training);

/* Whether all chunks have the same count. */
bool split_is_even(const Training *training);

/* As --layer-split takes it. The caller frees it. */
char *split_format(const Training *training);

/* Sets `chunks` where it is 0, and `split`. Its errors have no place. */
bool split_settle(Training *training, GError **error);
