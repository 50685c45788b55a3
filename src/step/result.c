#include "step/result.h"

#include "step/emitter.h"

const char *const share_names[SHARE_COUNT] = {"compute",      "exposed_tp", "exposed_cp",
                                              "exposed_ep",   "exposed_dp", "exposed_pp",
                                              "exposed_host", "bubble"};

static void count_rows(const Stage *stage, Span rows, uint64_t runs, Line *lines)
{
    for (uint32_t i = rows.first; i < span_end(rows); i++) {
        const Row *row = stage_row(stage, i);
        Line *line = &lines[row->line];
        line->name = row->name;
        line->count += runs;
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            line->cells[phase].comm = row->work[phase].comm;
    }
}

static void describe_stage(const Workload *workload, const Stage *stage,
                           const uint32_t *variant_runs, StageResult *result)
{
    result->lines = g_new0(Line, stage->line_count + PP_LINES);
    result->line_count = stage->line_count + (workload->layout.pp > 1 ? PP_LINES : 0);
    count_rows(stage, stage->frame, 1, result->lines);
    count_rows(stage, stage->loss, 1, result->lines);
    count_rows(stage, stage->optimizer, 1, result->lines);
    for (uint32_t variant = 0; variant < workload->variant_count; variant++)
        for (uint32_t chunk = 0; chunk < workload->chunks; chunk++)
            count_rows(stage, workload_chunk(workload, stage, variant, chunk),
                       variant_runs[variant], result->lines);
    for (uint32_t i = 0; i < PP_LINES; i++) {
        Line *line = &result->lines[stage->line_count + i];
        line->name = i == LINE_PP_SEND ? "pp_send" : "pp_recv";
        line->cells[PHASE_FORWARD].comm = line->cells[PHASE_INPUT_GRAD].comm =
            (Collective){COLLECTIVE_SENDRECV, GROUP_PP, workload->pp_bytes};
    }
}

Result *result_new(const Workload *workload)
{
    Result *result = g_new(Result, 1);
    *result = (Result){
        .layout = workload->layout,
        .chunks = workload->chunks,
        .micro_batches = workload->micro_batches,
        .stages = g_new0(StageResult, workload->layout.pp),
    };
    g_autofree uint32_t *variant_runs = workload_variant_runs(workload);
    for (uint32_t i = 0; i < workload->layout.pp; i++)
        describe_stage(workload, &workload->stages[i], variant_runs, &result->stages[i]);
    return result;
}

void result_free(Result *result)
{
    for (uint32_t i = 0; i < result->layout.pp; i++)
        g_free(result->stages[i].lines);
    g_free(result->stages);
    g_free(result);
}

void result_fill_stage(Result *result, uint32_t stage, const Tally *tallies, int64_t bubble_ns)
{
    StageResult *filled = &result->stages[stage];
    int64_t *share_ns = filled->breakdown.share_ns;
    share_ns[SHARE_BUBBLE] = bubble_ns;
    for (uint32_t i = 0; i < filled->line_count; i++) {
        Line *line = &filled->lines[i];
        for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
            Cell *cell = &line->cells[phase];
            cell->tally = *tallies++;
            share_ns[SHARE_COMPUTE] += cell->tally.compute_ns;
            share_ns[SHARE_EXPOSED + group_traffic(cell->comm.group)] += cell->tally.exposed_ns;
            if ((int)group_traffic(cell->comm.group) < SLOWING_TRAFFIC_COUNT)
                filled->breakdown.slowed_ns[group_traffic(cell->comm.group)] +=
                    cell->tally.slowed_ns;
            /* Only the run has counted a stage's messages, and how often sharded weights move. */
            if (cell->comm.group == GROUP_PP || group_traffic(cell->comm.group) == TRAFFIC_DP)
                line->count = MAX(line->count, (uint64_t)cell->tally.calls);
            if (cell->comm.group == GROUP_PP && cell->tally.calls == 0)
                cell->comm = (Collective){0};
        }
    }
}

void result_finish(Result *result, int64_t step_ns)
{
    result->step_ns = step_ns;
    int64_t stages = result->layout.pp;
    g_assert(stages > 0);
    /* Remainders carry from share to share, so that the means add up to the step exactly. */
    int64_t remainder = 0;
    for (size_t share = 0; share < SHARE_COUNT; share++) {
        int64_t mean_ns = 0;
        for (int64_t i = 0; i < stages; i++) {
            int64_t time_ns = result->stages[i].breakdown.share_ns[share];
            mean_ns += time_ns / stages;
            remainder += time_ns % stages;
        }
        result->breakdown.share_ns[share] = mean_ns + remainder / stages;
        remainder %= stages;
    }
    for (size_t traffic = 0; traffic < SLOWING_TRAFFIC_COUNT; traffic++) {
        double sum_ns = 0;
        for (int64_t i = 0; i < stages; i++)
            sum_ns += (double)result->stages[i].breakdown.slowed_ns[traffic];
        result->breakdown.slowed_ns[traffic] = (int64_t)(sum_ns / (double)stages);
    }
}

bool cell_bandwidths(const Cell *cell, const Layout *layout, double *algbw_GBps, double *busbw_GBps)
{
    if (cell->tally.comm_ns == 0)
        return false;
    *algbw_GBps =
        (double)cell->comm.bytes * (double)cell->tally.calls / (double)cell->tally.comm_ns;
    *busbw_GBps = *algbw_GBps * collective_bus_factor(cell->comm.kind,
                                                      layout_group_ranks(layout, cell->comm.group));
    return true;
}
