#include <math.h>

#include "base/units.h"
#include "job/what_if.h"
#include "report/run_causes.h"
#include "report/share_table.h"

enum { LISTED_PARTS = 8, LISTED_SLOW_RANKS = 4 };

static void append_slow_ranks(GString *line, const JobOutcome *outcome)
{
    const GArray *ranks = outcome->workload->slow_ranks;
    g_string_append(line, "; as the slowest ranks see it:");
    for (guint i = 0; i < MIN(ranks->len, LISTED_SLOW_RANKS); i++) {
        const SlowRank *slow = &g_array_index(ranks, SlowRank, i);
        g_string_append_printf(line, "%s rank %u (stage %u)", i > 0 ? "," : "", slow->rank,
                               layout_seat(&outcome->result->layout, slow->rank).stage);
        if (slow->gpu_factor > 1 || slow->nic_factor <= 1)
            g_string_append_printf(line, " GPU x%g", slow->gpu_factor);
        if (slow->nic_factor > 1)
            g_string_append_printf(line, " NIC x%g", slow->nic_factor);
    }
    if (ranks->len > LISTED_SLOW_RANKS)
        g_string_append_printf(line, ", and %u more", ranks->len - LISTED_SLOW_RANKS);
}

void run_causes_write_conditions(FILE *out, const JobOutcome *outcome)
{
    const Conditions *conditions = &outcome->plan->settings.conditions;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *free_traffic = field_format_choices(traffic_names, conditions->free);
    if (conditions->free)
        g_string_append_printf(line, "; free %s", free_traffic);
    double load = job_plan_is_model(outcome->plan)
                      ? outcome->plan->training.expert_load
                      : conditions_expert_load(conditions, &outcome->result->layout, NULL);
    if (load > 1)
        g_string_append_printf(line, "; the busiest expert rank has %.4g times the mean load",
                               load);
    if (outcome->workload->slow_ranks)
        append_slow_ranks(line, outcome);
    if (line->len > 0)
        text_write_line(out, "%s", line->str + sizeof "; " - 1);
}

static void write_critical_path(FILE *out, const CriticalPath *path, int64_t step_ns, Style style)
{
    share_table_write_title(out, "Critical path", "the chain of work that the step is as long as",
                            style);
    share_table_write(out, &path->breakdown, step_ns, "", style);
    g_autoptr(TextTable) table = text_table_new("lllrr");
    text_table_add_all(
        table, (const char *const[]){"layer", "phase", "kind", "on the path", "of step", NULL});
    for (guint i = 0; i < MIN(path->parts->len, LISTED_PARTS); i++) {
        const PathPart *part = &g_array_index(path->parts, PathPart, i);
        share_table_add_name(table, part->name);
        text_table_add(table, "%s", phase_names[part->phase]);
        text_table_add(table, "%s", critical_path_kind_name(part->share));
        share_table_add_time(table, (double)part->time_ns, step_ns);
    }
    fputc('\n', out);
    text_table_write(table, out, "  ");
}

static void write_what_ifs(FILE *out, const JobOutcome *outcome, Style style)
{
    int64_t step_ns = outcome->result->step_ns;
    bool job_fits = !job_plan_is_model(outcome->plan) || memory_excess_bytes(&outcome->memory) <= 0;
    share_table_write_title(out, "What if", "one change at a time", style);
    g_autoptr(TextTable) table = text_table_new("lrrrl");
    g_autoptr(GString) idle = g_string_new(NULL);
    text_table_add_all(table, (const char *const[]){"", "step", "saves", "of step", "flag", NULL});
    for (guint i = 0; i < outcome->what_ifs->len; i++) {
        const WhatIf *what_if = &g_array_index(outcome->what_ifs, WhatIf, i);
        if (what_if->step_ns == step_ns) {
            g_string_append_printf(idle, "%s%s", idle->len > 0 ? ", " : "", what_if->label);
            continue;
        }
        text_table_add(table, "%s", what_if->label);
        text_table_add(table, "%s", units_format_time((double)what_if->step_ns).text);
        share_table_add_time(table, (double)(step_ns - what_if->step_ns), step_ns);
        text_table_add(table, "%s%s %s%s", *what_if->flag ? "--" : "", what_if->flag,
                       what_if->value, job_fits && !what_if->fits ? " (DOES NOT FIT)" : "");
    }
    text_table_write(table, out, "  ");
    if (idle->len > 0)
        text_write_line(out, "  No change: %s", idle->str);
}

static void write_campaign(FILE *out, const JobOutcome *outcome, Style style)
{
    const CampaignOptions *options = &outcome->plan->settings.campaign;
    Campaign campaign = job_plan_campaign(outcome->plan, outcome->result->step_ns);
    g_autofree char *aside = g_strdup_printf(
        "%s tokens in %s step%s", units_format_amount(options->tokens).text,
        units_format_amount(ceil(campaign.steps)).text, campaign.steps > 1 ? "s" : "");
    share_table_write_title(out, "The whole run", aside, style);
    fprintf(out, "  %.*f days, %s GPU hours",
            campaign.days < 1    ? 3
            : campaign.days < 10 ? 2
                                 : 1,
            campaign.days, units_format_amount(campaign.gpu_hours).text);
    if (options->gpu_hour_price > 0)
        fprintf(out, ", cost %s at %g a GPU hour", units_format_amount(campaign.cost).text,
                options->gpu_hour_price);
    if (campaign.job_mtbf_s <= 0) {
        fputs("; without failures or checkpoints\n", out);
        return;
    }
    fprintf(out, "\n  goodput %.1f%%, with a checkpoint every %s%s\n", 100 * campaign.goodput,
            units_format_duration(campaign.checkpoint_interval_s).text,
            options->checkpoint_interval_s > 0 ? "" : ", which is best");
    fprintf(out, "  a failure every %s, %s in all\n",
            units_format_duration(campaign.job_mtbf_s).text,
            units_format_amount(campaign.failures).text);
}

void run_causes_write_tables(FILE *out, const JobOutcome *outcome, Style style)
{
    if (outcome->critical_path)
        write_critical_path(out, outcome->critical_path, outcome->result->step_ns, style);
    if (outcome->what_ifs)
        write_what_ifs(out, outcome, style);
    if (campaign_is_asked(&outcome->plan->settings.campaign))
        write_campaign(out, outcome, style);
}
