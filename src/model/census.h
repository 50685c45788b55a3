/* A whole model's parameters and FLOPs: its operators on a single rank, added up. */
#pragma once

#include "model/recipe.h"
#include "model/shape.h"

typedef struct {
    double parameters; /* of the language model, and the multi-token layers that are trained */
    double active_parameters; /* of those, all but the experts that a token does not go to */
    double routed_parameters; /* of those, the routed experts' */
    double vision_parameters; /* whether the tower is trained or not */
    double trainable_parameters;
    double
        flops_per_token; /* forward and backward, with no recompute, and only keys that are seen */
} Census;

/* `recipe` may be NULL, for the model alone. */
Census census_of(const ModelShape *shape, const Recipe *recipe);
