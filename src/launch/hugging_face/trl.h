/* A script on the Trainer itself or on TRL's SFTTrainer: its YAML, its flags or its log. */
#pragma once

#include "launch/translation.h"

void trl_describe(Translation *from);

/* Whether it has a key that LLaMA-Factory lacks. */
bool trl_is_marked(const Settings *settings);
