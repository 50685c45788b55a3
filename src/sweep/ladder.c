#include "sweep/ladder.h"

void ladder_learn(Ladder *ladder, const JobPlan *plan)
{
    const Training *training = &plan->training;
    ladder->loss_chunks =
        ladder->lists->listed[AXIS_LOSS_CHUNKS] ? 1 : savings_loss_chunks(training);
    ladder->longest_chunk = savings_longest_chunk(training);
    if (ladder->has_learned)
        return;
    ladder->has_learned = true;
    bool has_modules = ladder->lists->listed[AXIS_MODULES];
    ladder->has_plain_selective = has_modules || savings_has_plain_selective(training);
    ladder->module_set_count =
        has_modules ? 0
                    : savings_module_sets(training, job_plan_cluster(plan), ladder->module_sets);
}

static bool is_listed(const Ladder *ladder, Recompute kind)
{
    const GArray *listed = ladder->lists->listed[AXIS_RECOMPUTE];
    for (guint i = 0; listed && i < listed->len; i++)
        if (g_array_index(listed, uint32_t, i) == kind)
            return true;
    return false;
}

/* The loss is chunked where it must be; and under full recompute, for the least memory of all. */
static RungVerdict try_recompute(const Ladder *ladder, Choice choice, Recompute kind)
{
    choice.of[AXIS_RECOMPUTE] = kind;
    RungVerdict verdict = ladder->try_rung(ladder->context, &choice, false);
    bool wants_less = verdict == RUNG_TOO_LARGE || (verdict == RUNG_FITS && kind == RECOMPUTE_FULL);
    if (!wants_less || ladder->loss_chunks == 1)
        return verdict;
    choice.of[AXIS_LOSS_CHUNKS] = ladder->loss_chunks;
    RungVerdict chunked = ladder->try_rung(ladder->context, &choice, false);
    return chunked == RUNG_FITS ? chunked : verdict;
}

typedef struct {
    const Ladder *ladder;
    Choice choice;
} Probe;

static bool layers_fit(void *context, uint32_t layers)
{
    Probe *probe = context;
    probe->choice.of[AXIS_RECOMPUTE_LAYERS] = layers;
    return probe->ladder->try_rung(probe->ladder->context, &probe->choice, true) == RUNG_FITS;
}

static void try_fewest_layers(const Ladder *ladder, Choice choice)
{
    choice.of[AXIS_RECOMPUTE] = RECOMPUTE_FULL;
    choice.of[AXIS_RECOMPUTE_LAYERS] =
        savings_fewest_layers(ladder->longest_chunk, layers_fit, &(Probe){ladder, choice});
    if (choice.of[AXIS_RECOMPUTE_LAYERS] > 0)
        ladder->try_rung(ladder->context, &choice, false);
}

/* True where the first set, which costs next to nothing, is enough. */
static bool try_modules(const Ladder *ladder, Choice choice)
{
    for (uint32_t i = 0; i < ladder->module_set_count; i++) {
        choice.of[AXIS_MODULES] = ladder->module_sets[i];
        if (try_recompute(ladder, choice, RECOMPUTE_SELECTIVE) != RUNG_TOO_LARGE)
            return i == 0;
    }
    return false;
}

void ladder_climb(Ladder *ladder, Choice choice)
{
    bool is_open = !ladder->lists->listed[AXIS_RECOMPUTE];
    bool has_all_layers = !ladder->lists->listed[AXIS_RECOMPUTE_LAYERS];
    RungVerdict full = is_open || is_listed(ladder, RECOMPUTE_FULL)
                           ? try_recompute(ladder, choice, RECOMPUTE_FULL)
                           : RUNG_LEFT_OUT;
    if (full == RUNG_CANNOT_RUN || (full == RUNG_TOO_LARGE && has_all_layers))
        return;
    RungVerdict none = is_open || is_listed(ladder, RECOMPUTE_NONE)
                           ? try_recompute(ladder, choice, RECOMPUTE_NONE)
                           : RUNG_TOO_LARGE;
    if (none == RUNG_CANNOT_RUN || !(is_open || is_listed(ladder, RECOMPUTE_SELECTIVE)))
        return;
    if ((!is_open || ladder->has_plain_selective) &&
        try_recompute(ladder, choice, RECOMPUTE_SELECTIVE) == RUNG_CANNOT_RUN)
        return;
    if (none == RUNG_TOO_LARGE && !try_modules(ladder, choice) && is_open && has_all_layers &&
        full == RUNG_FITS)
        try_fewest_layers(ladder, choice);
}
