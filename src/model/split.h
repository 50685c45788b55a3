/* Which layers go to which chunk of which stage. */
#pragma once

#include "model/training.h"

/* Sets `chunks` where it is 0, and `split`. Its errors have no place. */
bool split_settle(Training *training, Notes *notes, GError **error);
