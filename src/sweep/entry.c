#include "sweep/entry.h"

#include <math.h>

#include "base/bounds.h"
#include "base/units.h"
#include "cluster/rank_order.h"
#include "model/split.h"
#include "trust/trust.h"

#define AT(member) offsetof(Entry, member)
#define MOST_WHOLE 0x1p62
#define WRITTEN_FIELDS(id, name)                                                                   \
    {#name "_arguments", FIELD_TEXT, AT(written[id].arguments), .value_name = "flags"},            \
        {#name "_environment", FIELD_TEXT, AT(written[id].environment),                            \
         .value_name = "NAME=VALUE"},                                                              \
        {#name "_objection", FIELD_TEXT, AT(written[id].objection), .value_name = "a reason"},

const Field entry_fields[] = {
    {"step_ns", FIELD_BYTES, AT(step_ns), 0, MOST_WHOLE},
    {"step_tokens", FIELD_BYTES, AT(step_tokens), 1, MOST_WHOLE},
    {"tokens_per_s", FIELD_REAL, AT(tokens_per_s), G_MINDOUBLE, 1e30},
    {"mfu", FIELD_REAL, AT(mfu), G_MINDOUBLE, 1e30},
    {"peak_memory_bytes", FIELD_BYTES, AT(peak_memory_bytes), 0, MOST_WHOLE},
    {"spare_memory_bytes", FIELD_BYTES, AT(spare_memory_bytes), 0, MOST_WHOLE},
    {"days", FIELD_REAL, AT(campaign.days), G_MINDOUBLE, G_MAXDOUBLE},
    {"gpu_hours", FIELD_REAL, AT(campaign.gpu_hours), G_MINDOUBLE, G_MAXDOUBLE},
    {"cost", FIELD_REAL, AT(campaign.cost), G_MINDOUBLE, G_MAXDOUBLE},
    {"goodput", FIELD_REAL, AT(campaign.goodput), G_MINDOUBLE, 1},
    {"checkpoint_interval_s", FIELD_REAL, AT(campaign.checkpoint_interval_s), G_MINDOUBLE,
     G_MAXDOUBLE},
    {"most_exposed", FIELD_CHOICE, AT(most_exposed), .choices = traffic_names},
    {"most_exposed_us", FIELD_REAL, AT(most_exposed_us), 0, 1e30},
    {"gpus", FIELD_COUNT, AT(gpus), 1, LIMIT_GPUS},
    {"tp", FIELD_COUNT, AT(sizes.tp), 1, LIMIT_GPUS},
    {"cp", FIELD_COUNT, AT(sizes.cp), 1, LIMIT_GPUS},
    {"pp", FIELD_COUNT, AT(sizes.pp), 1, LIMIT_GPUS},
    {"vpp", FIELD_COUNT, AT(sizes.vpp), 1, LIMIT_GPUS},
    {"ep", FIELD_COUNT, AT(sizes.ep), 1, LIMIT_GPUS},
    {"etp", FIELD_COUNT, AT(sizes.etp), 1, LIMIT_GPUS},
    {"dp", FIELD_COUNT, AT(dp), 1, LIMIT_GPUS},
    {"micro_batch", FIELD_COUNT, AT(micro_batch), 1, 1e9},
    {"sequence_parallel", FIELD_SWITCH, AT(sequence_parallel)},
    {"recompute", FIELD_CHOICE, AT(recompute), .choices = recompute_names},
    {"zero", FIELD_COUNT, AT(zero), 0, 3},
    {"schedule", FIELD_CHOICE, AT(schedule), .choices = schedule_names},
    {"layer_split", FIELD_TEXT, AT(layer_split), .value_name = "a list"},
    {"workload", FIELD_TEXT, AT(workload), .value_name = "a path"},
    {"variation", FIELD_TEXT, AT(variation), .value_name = "flags"},
    {"shard_group", FIELD_COUNT, AT(shard_group), 1, LIMIT_GPUS},
    {"recompute_modules", FIELD_TEXT, AT(recompute_modules), .value_name = "a list"},
    {"recompute_layers", FIELD_COUNT, AT(recompute_layers), 1, 1e9},
    {"loss_chunks", FIELD_COUNT, AT(loss_chunks), 1, 1e9},
    {"overlap", FIELD_TEXT, AT(overlap), .value_name = "a list"},
    {"rank_order", FIELD_CHOICE, AT(rank_order), .choices = rank_order_names},
    {"low_ns", FIELD_BYTES, AT(low_ns), 0, MOST_WHOLE},
    {"high_ns", FIELD_BYTES, AT(high_ns), 0, MOST_WHOLE},
    {"range_caveat", FIELD_TEXT, AT(range_caveat), .value_name = "a sentence"},
    {"excess_memory_bytes", FIELD_BYTES, AT(excess_memory_bytes), 0, MOST_WHOLE, "0"},
    {"scenario", FIELD_COUNT, AT(scenario), 0, 1e6},
    {"score", FIELD_TEXT, AT(score_text), .value_name = "a number"},
    {"order", FIELD_BYTES, AT(order), 0, MOST_WHOLE},
    LAUNCHERS(WRITTEN_FIELDS){0},
};

Entry *entry_new(void)
{
    Entry *entry = g_new0(Entry, 1);
    fields_init(entry_fields, entry);
    entry->flags = g_ptr_array_new_with_free_func(g_free);
    return entry;
}

void entry_free(Entry *entry)
{
    fields_clear(entry_fields, entry);
    g_ptr_array_unref(entry->flags);
    g_free(entry);
}

void entry_forget_launches(Entry *entry)
{
    for (WrittenJob *job = entry->written; job < entry->written + LAUNCHER_COUNT; job++) {
        g_clear_pointer(&job->arguments, g_free);
        g_clear_pointer(&job->environment, g_free);
        g_clear_pointer(&job->objection, g_free);
    }
}

static void describe_model(Entry *entry, const JobOutcome *outcome)
{
    const Recipe *recipe = &outcome->plan->training.recipe;
    entry->step_tokens = (uint64_t)recipe->global_batch * recipe->seq;
    entry->tokens_per_s = job_outcome_tokens_per_s(outcome);
    entry->mfu = job_outcome_mfu(outcome);
    entry->peak_memory_bytes = memory_whole_peak_bytes(&outcome->memory);
    entry->spare_memory_bytes = (uint64_t)MAX(-memory_excess_bytes(&outcome->memory), 0);
    entry->excess_memory_bytes =
        (uint64_t)CLAMP(ceil(memory_excess_bytes(&outcome->memory)), 0, MOST_WHOLE);
    Range range = trust_range(outcome->plan);
    entry->low_ns = (uint64_t)llround(range.low * (double)entry->step_ns);
    entry->high_ns = (uint64_t)llround(range.high * (double)entry->step_ns);
    entry->range_caveat = trust_range_caveat(outcome->plan);
    if (campaign_is_asked(&outcome->plan->settings.campaign))
        entry->campaign = job_plan_campaign(outcome->plan, outcome->result->step_ns);
    entry->micro_batch = recipe->micro_batch;
    entry->zero = recipe->zero;
    entry->sequence_parallel = recipe->sequence_parallel;
    entry->recompute = recipe->recompute;
    entry->shard_group = outcome->plan->layout.shard_group;
    entry->recompute_layers = recipe->recompute == RECOMPUTE_FULL ? recipe->recompute_layers : 0;
    entry->loss_chunks = recipe->loss_chunks;
    if (recipe->recompute == RECOMPUTE_SELECTIVE)
        entry->recompute_modules = job_spec_format(&outcome->plan->settings, "recompute-modules");
    entry->layer_split =
        split_is_even(&outcome->plan->training) ? NULL : split_format(&outcome->plan->training);
    for (size_t i = 0; i < LAUNCHER_COUNT; i++)
        entry->written[i] = launcher_write(launchers[i], outcome->plan);
}

void entry_describe(Entry *entry, const JobOutcome *outcome, RankBy rank_by)
{
    const Result *result = outcome->result;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    entry->score = score_of(rank_by, outcome->plan, result->step_ns);
    entry->score_text = g_strdup(g_ascii_dtostr(digits, sizeof digits, entry->score));
    entry->step_ns = (uint64_t)result->step_ns;
    entry->gpus = result->layout.gpus;
    entry->dp = layout_dp(&result->layout);
    entry->rank_order = (int)result->layout.order;
    entry->sizes = outcome->plan->settings.parallel;
    entry->schedule = outcome->plan->settings.step.schedule;
    entry->overlap = job_spec_format(&outcome->plan->settings, "overlap");
    for (int traffic = 0; traffic < TRAFFIC_COUNT; traffic++) {
        double exposed_us = (double)result->breakdown.share_ns[SHARE_EXPOSED + traffic] / NS_PER_US;
        if (exposed_us > entry->most_exposed_us) {
            entry->most_exposed = traffic;
            entry->most_exposed_us = exposed_us;
        }
    }
    if (job_plan_is_model(outcome->plan))
        describe_model(entry, outcome);
}

bool entry_is_tied(const Entry *entry, const Entry *best)
{
    return entry != best && entry_is_model(entry) && entry->scenario == best->scenario &&
           fabs((double)entry->step_ns / (double)best->step_ns - 1) <= trust_tie_share();
}
