#include "page/run_page.h"

#include "model/layer_pattern.h"
#include "page/exposed.h"
#include "page/page.h"
#include "page/timeline.h"
#include "report/run_causes.h"

enum { MOST_REPEATED_FLAGS = 100 };

static void add_job(json_object *summary, const JobOutcome *outcome)
{
    const Layout *layout = &outcome->result->layout;
    json_object *facts = json_add_object(summary, "job");
    json_add_text(facts, "name",
                  outcome->plan->source->file ? outcome->plan->source->file->name
                                              : outcome->plan->training.shape.name);
    json_add_count(facts, "gpus", layout->gpus);
    json_add_count(facts, "chunks", outcome->result->chunks);
    json_add_bool(facts, "is_forward_only", outcome->workload->is_forward_only);
    if (outcome->plan->source->file &&
        !policy_is_transformer(outcome->plan->source->file->header.policy))
        json_add_text(facts, "policy", policy_names[outcome->plan->source->file->header.policy]);
    if (!job_plan_is_model(outcome->plan))
        return;
    g_autofree char *layers = layer_pattern_describe(&outcome->plan->training.shape);
    json_add_text(facts, "layers", layers);
    json_add_amount(facts, "reserve_bytes", outcome->memory.reserve_bytes);
    json_add_amount(facts, "capacity_bytes", outcome->memory.capacity_bytes);
    json_add_count(facts, "fullest_stage", outcome->memory.fullest);
}

/* The page has it unasked. */
static bool add_critical_path(json_object *summary, const JobOutcome *outcome, Progress *progress,
                              GError **error)
{
    const Playback playback = job_outcome_playback(outcome);
    if (outcome->critical_path || !critical_path_is_quick(&playback))
        return true;
    g_autoptr(CriticalPath) path = critical_path_find(&playback, progress, error);
    if (path)
        run_causes_add_critical_path(summary, path, outcome->result->layout.pp);
    return path != NULL;
}

bool run_page_write(FILE *out, const JobOutcome *outcome, json_object *summary, Progress *progress,
                    GError **error)
{
    add_job(summary, outcome);
    g_auto(Labels) labels = labels_start(summary);
    exposed_add_json(summary, outcome->result, &labels);
    json_object_object_del(summary, "most_exposed");
    json_object_object_del(summary, "layer_split");
    page_keep_first(summary, "stragglers", MOST_REPEATED_FLAGS);
    static const char *const repeatable[] = {"set", "slow_gpu", "slow_nic", "slow_link"};
    for (size_t i = 0; i < G_N_ELEMENTS(repeatable); i++)
        page_keep_first(json_object_object_get(summary, "settings"), repeatable[i],
                        MOST_REPEATED_FLAGS);
    if (!add_critical_path(summary, outcome, progress, error) ||
        !timeline_add_json(summary, outcome, &labels, progress, error))
        return false;
    page_write(out, "run", summary);
    return true;
}
