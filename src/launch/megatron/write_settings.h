/* The settings of a job that have one spelling in Megatron-LM, or none. */
#pragma once

#include "job/spec.h"

/* Why Megatron has no arguments for one of these settled settings, or NULL. */
const char *megatron_settings_objection(const JobSpec *settings);

void megatron_add_settings(GString *out, const JobSpec *settings);
