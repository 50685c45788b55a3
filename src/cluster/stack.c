#include "cluster/stack.h"

#define STACK_NAME(name, id) name,
const char *const stack_names[STACK_COUNT + 1] = {STACKS(STACK_NAME) NULL};

G_STATIC_ASSERT(TRAIT_COUNT < 64);

#define TRAIT_NAME(id, name) name,
const char *const trait_names[TRAIT_COUNT + 1] = {STACK_TRAITS(TRAIT_NAME) NULL};

const char *const job_kind_names[JOB_KIND_COUNT + 1] = {"dense", "experts", "tuning", NULL};
