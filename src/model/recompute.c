#include "model/recompute.h"

Replay replay_of(const Training *training)
{
    if (training->recipe.recompute == RECOMPUTE_FULL)
        return (Replay){.is_full = true,
                        .stops_early = training_has(training, TRAIT_REPLAY_STOPS_EARLY) &&
                                       !(training->recipe.lora_rank > 0 &&
                                         training->recipe.lora_targets == LORA_ALL)};
    if (training->recipe.recompute == RECOMPUTE_NONE)
        return (Replay){0};
    if (training->recipe.recompute_modules != CHOICE_UNSET)
        return (Replay){.modules = (unsigned)training->recipe.recompute_modules};
    return training_has(training, TRAIT_SELECTIVE_BY_OPERATOR)
               ? (Replay){.by_policy = true}
               : (Replay){.modules = 1U << MODULE_CORE_ATTN};
}

double replay_share(Replay replay, const Operator *op)
{
    if (op->scope.is_forward_only && op->scope.is_frozen)
        return 0;
    if (!replay.by_policy)
        return replay.is_full || op->scope.modules & replay.modules;
    if (op->scope.modules & 1U << MODULE_CORE_ATTN)
        return 0;
    if (op->kind == OPERATOR_COLLECTIVE)
        return op->collective.work.comm.kind == COLLECTIVE_ALL_GATHER;
    return op->kind == OPERATOR_MATRIX ? op->matrix.replayed_share : 1;
}

bool replay_holds(Replay replay, const Operator *kept)
{
    if (replay.is_full || kept->kept.kind == KEPT_CHECKPOINT)
        return replay.is_full && kept->kept.kind == KEPT_CHECKPOINT;
    return (kept->kept.kind == KEPT_BY_POLICY) == replay.by_policy &&
           !(kept->scope.modules & replay.modules);
}
