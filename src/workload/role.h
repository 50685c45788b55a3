/* What AICB's row names say about where and how often a row runs. Letter case plays no part. */
#pragma once

#include <stdbool.h>

typedef enum {
    ROLE_LAYER,       /* any other name */
    ROLE_EMBEDDING,   /* embedding_layer, which opens a micro-batch on the first stage */
    ROLE_FIRST_STAGE, /* embedding_norm and the like */
    ROLE_FIRST_ONCE,  /* embedding_grads, norm */
    ROLE_HEAD,        /* final_column */
    ROLE_LOSS,        /* cross_entropy* */
    ROLE_NORM_SYNC,   /* layernorm */
    ROLE_WEIGHT_SYNC, /* grad_*, moe_grad_* */
    ROLE_OPTIMIZER,   /* optimizer* */
} Role;

Role role_of(const char *name);

/* Whether the generator writes such rows outside the micro-batches. */
bool role_is_once_a_step(Role role);

bool role_is_on_first_stage(Role role);
bool role_is_on_last_stage(Role role);

/* Whether two names are the same but for a trailing number. */
bool names_share_stem(const char *a, const char *b);

bool name_starts_with(const char *name, const char *prefix);
