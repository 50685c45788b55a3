/* What a timeline and a trace call the things that a stage does in its turn. */
#pragma once

#include "step/program.h"

/* A PassKind, or one of these. */
enum {
    ACTIVITY_OPENING = PASS_KIND_COUNT,
    ACTIVITY_CLOSING,
    ACTIVITY_OPTIMIZER,
    ACTIVITY_COUNT,
};

extern const char *const activity_names[ACTIVITY_COUNT];

/* Of the turn's first pass, where it has passes. */
uint32_t turn_activity(const Turn *turn);
