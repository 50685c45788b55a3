#include "sweep/outcome.h"

#include "base/bounds.h"

#define AT(member) offsetof(SweepOutcome, member)
#define MOST_COUNT 1e12

const Field outcome_fields[] = {
    {"candidates", FIELD_BYTES, AT(candidates), 0, MOST_COUNT, "0"},
    {"feasible", FIELD_BYTES, AT(feasible), 0, MOST_COUNT, "0"},
    {"simulated", FIELD_BYTES, AT(simulated), 0, MOST_COUNT, "0"},
    {"dropped_for_gpus", FIELD_BYTES, AT(dropped[DROP_GPUS]), 0, MOST_COUNT, "0"},
    {"dropped_for_batch", FIELD_BYTES, AT(dropped[DROP_BATCH]), 0, MOST_COUNT, "0"},
    {"dropped_for_rules", FIELD_BYTES, AT(dropped[DROP_RULES]), 0, MOST_COUNT, "0"},
    {"dropped_for_megatron", FIELD_BYTES, AT(dropped[DROP_MEGATRON]), 0, MOST_COUNT, "0"},
    {"dropped_for_launcher", FIELD_BYTES, AT(dropped[DROP_LAUNCHER]), 0, MOST_COUNT, "0"},
    {"dropped_for_memory", FIELD_BYTES, AT(dropped[DROP_MEMORY]), 0, MOST_COUNT, "0"},
    {"partial", FIELD_SWITCH, AT(is_partial)},
    {"shard", FIELD_COUNT, AT(shard.index), 0, LIMIT_SHARDS},
    {"shards", FIELD_COUNT, AT(shard.count), 1, LIMIT_SHARDS, "1"},
    {"top", FIELD_COUNT, AT(top), 1, LIMIT_TOP},
    {"rank_by", FIELD_CHOICE, AT(rank_by), .fallback = "time", .choices = rank_by_names},
    {"scenario_count", FIELD_COUNT, AT(scenario_count), 1, 1e6},
    {"fingerprint", FIELD_TEXT, AT(fingerprint), .value_name = "a checksum"},
    {"job_flags", FIELD_TEXT, AT(job_flags), .value_name = "flags"},
    {"definition", FIELD_TEXT, AT(definition), .value_name = "a sweep file's text"},
    {"precision", FIELD_CHOICE, AT(precision), .choices = precision_names},
    {"attention", FIELD_CHOICE, AT(attention), .choices = attention_names},
    {"closest_flags", FIELD_TEXT, AT(closest_flags), .value_name = "flags"},
    {"closest_excess_bytes", FIELD_BYTES, AT(closest_excess_bytes), 0, 0x1p62},
    {"fewest_gpus", FIELD_COUNT, AT(fewest_gpus), 1, LIMIT_GPUS},
    {"changes", FIELD_TEXT, AT(changes), .value_name = "flags"},
    {"launch_sets", FIELD_TEXT, AT(launch_sets), .value_name = "flags"},
    {"launch_removes", FIELD_TEXT, AT(launch_removes), .value_name = "flags"},
    {0},
};

static void free_job(void *data)
{
    SweepJob *job = data;
    ini_free(job->varied);
    g_clear_pointer(&job->baseline, entry_free);
    g_free(job);
}

SweepJob *sweep_outcome_add_job(SweepOutcome *outcome)
{
    SweepJob *job = g_new0(SweepJob, 1);
    job->varied = ini_new(NULL);
    g_ptr_array_add(outcome->jobs, job);
    return job;
}

SweepOutcome *sweep_outcome_new(void)
{
    SweepOutcome *outcome = g_new0(SweepOutcome, 1);
    fields_init(outcome_fields, outcome);
    outcome->not_modelled = notes_new();
    outcome->jobs = g_ptr_array_new_with_free_func(free_job);
    return outcome;
}

void sweep_outcome_free(SweepOutcome *outcome)
{
    fields_clear(outcome_fields, outcome);
    g_clear_pointer(&outcome->ranking, ranking_free);
    g_clear_pointer(&outcome->baseline, entry_free);
    notes_free(outcome->not_modelled);
    g_ptr_array_unref(outcome->jobs);
    g_free(outcome);
}
