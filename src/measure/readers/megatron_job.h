/* The job of a Megatron-LM log: its vocabulary, and what only a log shows. */
#pragma once

#include "launch/translation.h"

/* Of arguments that are whole, and of those that may not be. */
void megatron_log_describe(Translation *from);
void megatron_log_describe_fragment(Translation *from);
