/* DeepSpeed's configuration, from its JSON or its log. */
#pragma once

#include "launch/translation.h"

/* DeepSpeed passes over this member. It holds, as flags of `run`, what --emit leaves to the
 * training script. */
#define DEEPSPEED_OWN_MEMBER "stepsim"

void deepspeed_describe(Translation *from);

/* What DeepSpeed does by default at the stage that is stated, or where that is unknown. */
void deepspeed_state_defaults(Translation *from);

/* `what` is optimizer or weights, and `key` names a device. */
void deepspeed_state_offload(Translation *from, const char *key, const char *what);
