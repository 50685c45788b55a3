#include "job/fault_notes.h"

#include <math.h>

#include "base/units.h"

static double traffic_ns(const JobOutcome *outcome, const Row *row)
{
    double time_ns = 0;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        Collective collective = row->work[phase].comm;
        CommCall call = {collective,
                         comm_group_shape(job_plan_comm(outcome->plan), &outcome->workload->layout,
                                          collective.group, 0)};
        CommCost cost = comm_cost(job_plan_comm(outcome->plan), &call, NULL);
        time_ns += cost.latency_ns + cost.transfer_ns;
    }
    return time_ns;
}

static double added_by_repair_ns(const JobOutcome *outcome, const FilePlan *plan,
                                 TrafficFault fault, Span rows)
{
    FilePlan as_written = *plan;
    as_written.repairs = 0;
    double added_ns = 0;
    for (uint32_t i = rows.first; i < span_end(rows); i++) {
        Row before = translate_row(outcome->plan->source->file, &as_written, i);
        Row after = before;
        if (faults_repair(&plan->faults, 1U << fault,
                          workload_file_row(outcome->plan->source->file, i), &after))
            added_ns += traffic_ns(outcome, &after) - traffic_ns(outcome, &before);
    }
    return added_ns;
}

/* How much longer the collectives of all the file's rows take, each by itself, once repaired. */
static double time_at_stake_ns(const JobOutcome *outcome, const FilePlan *plan, TrafficFault fault)
{
    const Folding *folding = outcome->plan->source->folding;
    uint32_t body_end = span_end(folding->body);
    double added_ns =
        added_by_repair_ns(outcome, plan, fault, (Span){0, folding->body.first}) +
        added_by_repair_ns(outcome, plan, fault,
                           (Span){body_end, outcome->plan->source->file->order->len - body_end});
    g_autofree uint32_t *runs = workload_variant_runs(outcome->workload);
    for (guint i = 0; i < folding->variants->len; i++)
        added_ns += runs[i] * added_by_repair_ns(outcome, plan, fault,
                                                 g_array_index(folding->variants, Span, i));
    return added_ns;
}

void fault_notes_add(const JobOutcome *outcome, Notes *notes)
{
    const FilePlan *plan = &outcome->plan->file_plan;
    const Faults *faults = &plan->faults;
    if (faults->has_placeholder_times)
        notes_add(notes,
                  "compute times are 1 ns placeholders (AICB without a GPU profile), so these %s "
                  "are communication alone, not a step time",
                  units_format_time((double)outcome->result->step_ns).text);
    if (faults->has_sample_profile)
        notes_add(
            notes, "the %s of compute come from AICB's sample profile, whatever the model and GPU",
            units_format_time((double)outcome->result->breakdown.share_ns[SHARE_COMPUTE]).text);
    if (faults->leftover_ns > 0 && !plan->is_forward_only)
        notes_add(notes,
                  "embedding_layer's weight-gradient time, up to %s, is a leftover of AICB's "
                  "generator; it is taken as written",
                  units_format_time((double)faults->leftover_ns).text);
    for (TrafficFault fault = 0; fault < FAULT_COUNT; fault++) {
        if (!(faults->traffic & 1U << fault))
            continue;
        double added_ns = time_at_stake_ns(outcome, plan, fault);
        notes_add(notes, "%s (a fault of AICB); %s %s %s of collectives a stage",
                  fault_description(fault), plan->repairs ? "the repair" : "--repair",
                  added_ns < 0 ? "removes" : "adds", units_format_time(fabs(added_ns)).text);
    }
}
