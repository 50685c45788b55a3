#include <math.h>

#include "model/census.h"
#include "model/layer_pattern.h"
#include "model/shape_keys.h"
#include "report/exposure.h"
#include "report/run_causes.h"
#include "report/run_network.h"
#include "report/run_report.h"
#include "trust/trust.h"

enum { LISTED_EXPOSURES = 20 };

static void add_breakdown(json_object *parent, const Breakdown *breakdown)
{
    json_object *shares = json_add_object(parent, "breakdown_us");
    for (size_t i = 0; i < SHARE_COUNT; i++)
        json_add_us(shares, share_names[i], breakdown->share_ns[i]);
    json_object *slowed = json_add_object(parent, "slowed_us");
    for (size_t i = 0; i < SLOWING_TRAFFIC_COUNT; i++)
        json_add_us(slowed, traffic_names[i], breakdown->slowed_ns[i]);
}

static void add_exposures(json_object *document, const Result *result)
{
    json_object *list = json_add_array(document, "most_exposed");
    g_autoptr(GPtrArray) exposures = exposures_rank(result);
    for (guint i = 0; i < MIN(exposures->len, LISTED_EXPOSURES); i++) {
        const Exposure *exposure = exposures->pdata[i];
        json_object *item = json_append_object(list);
        json_add_text(item, "name", exposure->name);
        json_add_text(item, "phase", phase_names[exposure->phase]);
        json_add_text(item, "collective", collective_names[exposure->kind]);
        json_add_text(item, "group", group_name(exposure->group));
        json_add_us(item, "comm_us", llround(exposure->comm_ns));
        json_add_us(item, "exposed_us", llround(exposure->exposed_ns));
    }
}

static void add_memory(json_object *parent, const StageMemory *memory)
{
    json_add_amount(parent, "peak_memory_bytes", memory->total_bytes);
    json_add_amount(parent, "host_memory_bytes", memory->host_bytes);
    json_object *kinds = json_add_object(parent, "memory_bytes");
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        json_add_amount(kinds, memory_kind_names[kind], memory->bytes[kind]);
}

static void add_trust(json_object *document, const JobOutcome *outcome)
{
    Range range = trust_range(outcome->plan);
    json_object *ends = json_add_object(document, "step_range_us");
    json_add_us(ends, "low", llround(range.low * (double)outcome->result->step_ns));
    json_add_us(ends, "high", llround(range.high * (double)outcome->result->step_ns));
    g_autoptr(GPtrArray) phrases = trust_beyond_evidence(outcome->plan);
    json_add_texts(document, "beyond_evidence", phrases);
    g_autofree char *caveat = trust_caveat_of(phrases);
    json_add_text(document, "range_caveat", caveat);
}

static void add_model(json_object *document, const JobOutcome *outcome)
{
    const Training *training = &outcome->plan->training;
    Census census = census_of(&training->shape, &training->recipe);
    json_add_amount(document, "parameters", census.parameters);
    json_add_amount(document, "active_parameters", census.active_parameters);
    json_add_amount(document, "trainable_parameters", census.trainable_parameters);
    json_add_amount(document, "vision_parameters", census.vision_parameters);
    g_autofree char *pattern = layer_pattern_spell_out(&training->shape);
    json_add_text(document, "layer_pattern", pattern);
    json_add_real(document, "flops_per_token", census.flops_per_token);
    json_add_real(document, "tokens_per_s", job_outcome_tokens_per_s(outcome));
    json_add_real(document, "mfu", job_outcome_mfu(outcome));
    add_memory(document, &outcome->memory.stages[outcome->memory.fullest]);
    json_add_bool(document, "fits", memory_excess_bytes(&outcome->memory) <= 0);
    json_add_amount(document, "excess_memory_bytes", MAX(memory_excess_bytes(&outcome->memory), 0));
    json_object *split = json_add_array(document, "layer_split");
    for (uint32_t i = 0; i < training_positions(training); i++)
        json_object_array_add(split, json_object_new_uint64(training->split[i]));
    g_autofree Field *keys = shape_fields_in_use(&training->shape);
    json_add_fields(json_add_object(document, "model"), keys, &training->shape);
}

void run_report_add_json(json_object *document, const JobOutcome *outcome)
{
    const Result *result = outcome->result;
    json_add_us(document, "step_us", result->step_ns);
    if (job_plan_is_model(outcome->plan))
        add_trust(document, outcome);
    add_breakdown(document, &result->breakdown);
    if (job_plan_is_model(outcome->plan))
        add_model(document, outcome);
    json_add_count(document, "dp", layout_dp(&result->layout));
    json_add_count(document, "micro_batches", result->micro_batches);
    json_add_lines(document, "not_modelled", outcome->plan->not_modelled);
    add_exposures(document, result);
    run_network_add_json(document, outcome);
    run_causes_add_json(document, outcome);
    json_object *stages = json_add_array(document, "stages");
    for (uint32_t i = 0; i < result->layout.pp; i++) {
        json_object *stage = json_append_object(stages);
        json_add_count(stage, "stage", i);
        add_breakdown(stage, &result->stages[i].breakdown);
        if (job_plan_is_model(outcome->plan))
            add_memory(stage, &outcome->memory.stages[i]);
    }
}
