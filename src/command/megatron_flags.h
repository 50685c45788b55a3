/* Megatron-LM's switches, for settings that stepsim's own flags give a value. */
#pragma once

#include "command/command.h"
#include "job/plan.h"
#include "model/recipe.h"

typedef struct {
    bool bf16;
    bool fp16;
    bool use_distributed_optimizer;
    bool recompute_activations;
    bool grad_reduce_in_bf16;
    bool use_flash_attn;
    int cp_comm_type;
} MegatronFlags;

extern const Field megatron_fields[];

/* Fails where one contradicts a flag of stepsim's that was typed too. `invocation` may be NULL. */
bool megatron_flags_apply(const MegatronFlags *flags, const Invocation *invocation, Recipe *recipe,
                          GError **error);

/* Whoever types Megatron's names may expect its defaults too. Notes where the plan has others. */
void megatron_flags_note_defaults(const Invocation *invocation, const JobPlan *plan);
