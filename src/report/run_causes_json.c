#include <math.h>

#include "job/what_if.h"
#include "report/run_causes.h"

/* The rest are summed up in one more, which has no name. */
enum { LISTED_PARTS = 1000 };

static void add_stragglers(json_object *document, const JobOutcome *outcome)
{
    const GArray *ranks = outcome->workload->slow_ranks;
    json_object *list = json_add_array(document, "stragglers");
    for (guint i = 0; i < ranks->len; i++) {
        const SlowRank *slow = &g_array_index(ranks, SlowRank, i);
        json_object *item = json_append_object(list);
        json_add_count(item, "rank", slow->rank);
        json_add_count(item, "stage", layout_seat(&outcome->result->layout, slow->rank).stage);
        json_add_real(item, "gpu_factor", slow->gpu_factor);
        json_add_real(item, "nic_factor", slow->nic_factor);
    }
}

static void add_part(json_object *list, const PathPart *part)
{
    json_object *item = json_append_object(list);
    json_add_text(item, "name", part->name);
    json_add_text(item, "phase", part->name ? phase_names[part->phase] : NULL);
    json_add_text(item, "kind", part->name ? critical_path_kind_name(part->share) : NULL);
    json_add_us(item, "time_us", part->time_ns);
}

void run_causes_add_critical_path(json_object *document, const CriticalPath *path, uint32_t stages)
{
    json_object *parent = json_add_object(document, "critical_path");
    json_object *kinds = json_add_object(parent, "by_kind_us");
    for (uint32_t share = 0; share < SHARE_BUBBLE; share++)
        json_add_us(kinds, critical_path_kind_name(share), path->breakdown.share_ns[share]);
    json_object *layers = json_add_array(parent, "by_layer");
    PathPart rest = {0};
    for (guint i = 0; i < path->parts->len; i++) {
        const PathPart *part = &g_array_index(path->parts, PathPart, i);
        if (i < LISTED_PARTS)
            add_part(layers, part);
        else
            rest.time_ns += part->time_ns;
    }
    if (rest.time_ns > 0)
        add_part(layers, &rest);
    json_object *by_stage = json_add_array(parent, "by_stage");
    for (uint32_t i = 0; i < stages; i++) {
        json_object *item = json_append_object(by_stage);
        json_add_count(item, "stage", i);
        json_add_us(item, "time_us", path->stage_ns[i]);
    }
}

static void add_what_ifs(json_object *document, const JobOutcome *outcome)
{
    json_object *steps = json_add_object(document, "what_if_us");
    json_object *list = json_add_array(document, "what_if");
    for (guint i = 0; i < outcome->what_ifs->len; i++) {
        const WhatIf *what_if = &g_array_index(outcome->what_ifs, WhatIf, i);
        json_add_us(steps, what_if->key, what_if->step_ns);
        json_object *item = json_append_object(list);
        json_add_text(item, "key", what_if->key);
        json_add_text(item, "label", what_if->label);
        json_add_us(item, "step_us", what_if->step_ns);
        json_add_us(item, "gain_us", outcome->result->step_ns - what_if->step_ns);
        if (job_plan_is_model(outcome->plan))
            json_add_bool(item, "fits", what_if->fits);
        json_object *flags = json_add_array(item, "flags");
        if (!*what_if->flag)
            continue;
        g_autofree char *flag = g_strconcat("--", what_if->flag, NULL);
        json_object_array_add(flags, json_new_text(flag));
        json_object_array_add(flags, json_new_text(what_if->value));
    }
}

static void add_if_known(json_object *parent, const char *key, bool is_known, double value)
{
    if (is_known)
        json_add_real(parent, key, value);
    else
        json_add_text(parent, key, NULL);
}

static void add_campaign(json_object *document, const JobOutcome *outcome)
{
    const CampaignOptions *options = &outcome->plan->settings.campaign;
    Campaign campaign = job_plan_campaign(outcome->plan, outcome->result->step_ns);
    bool has_failures = campaign.job_mtbf_s > 0;
    json_object *training = json_add_object(document, "training");
    json_add_real(training, "tokens", options->tokens);
    json_add_real(training, "steps", ceil(campaign.steps));
    json_add_real(training, "days", campaign.days);
    json_add_real(training, "gpu_hours", campaign.gpu_hours);
    add_if_known(training, "cost", options->gpu_hour_price > 0, campaign.cost);
    json_add_real(training, "goodput", campaign.goodput);
    add_if_known(training, "checkpoint_interval_s", has_failures, campaign.checkpoint_interval_s);
    add_if_known(training, "job_mtbf_s", has_failures, campaign.job_mtbf_s);
    add_if_known(training, "failures", has_failures, campaign.failures);
}

void run_causes_add_json(json_object *document, const JobOutcome *outcome)
{
    if (outcome->workload->slow_ranks)
        add_stragglers(document, outcome);
    if (outcome->critical_path)
        run_causes_add_critical_path(document, outcome->critical_path, outcome->result->layout.pp);
    if (outcome->what_ifs)
        add_what_ifs(document, outcome);
    if (campaign_is_asked(&outcome->plan->settings.campaign))
        add_campaign(document, outcome);
}
