/* The settings of a config.json that cost nothing, but that a launcher must be told. */
#pragma once

#include <json.h>

#include "model/shape.h"

/* Of the language model's object. What is absent, or is no plausible number, is left unknown. */
Numerics hf_numerics_of(json_object *config);
