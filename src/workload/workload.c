#include "workload/workload.h"

const char *const phase_names[PHASE_COUNT] = {"fwd", "ig", "wg"};

Workload *workload_new(const Layout *layout, uint32_t chunks, uint32_t micro_batches)
{
    Workload *workload = g_new(Workload, 1);
    *workload = (Workload){
        .layout = *layout,
        .chunks = chunks,
        .micro_batches = micro_batches,
        .variant_count = 1,
        .tp_hidden_share = 0.75,
        .stages = g_new0(Stage, layout->pp),
    };
    for (uint32_t i = 0; i < layout->pp; i++) {
        workload->stages[i].rows = g_array_new(FALSE, FALSE, sizeof(Row));
        workload->stages[i].chunks = g_array_new(FALSE, FALSE, sizeof(Span));
    }
    return workload;
}

void workload_free(Workload *workload)
{
    for (uint32_t i = 0; i < workload->layout.pp; i++) {
        g_array_unref(workload->stages[i].rows);
        g_array_unref(workload->stages[i].chunks);
    }
    g_clear_pointer(&workload->slow_ranks, g_array_unref);
    g_free(workload->stages);
    g_free(workload);
}

uint32_t workload_position_count(const Workload *workload)
{
    return workload->layout.pp * workload->chunks;
}

uint32_t workload_position(const Workload *workload, uint32_t stage, uint32_t chunk)
{
    return placement_position((Placement){workload->layout.pp, workload->is_folded}, stage, chunk);
}

uint32_t workload_stage_at(const Workload *workload, uint32_t position)
{
    return placement_stage_at((Placement){workload->layout.pp, workload->is_folded}, position);
}

uint32_t *workload_variant_runs(const Workload *workload)
{
    uint32_t *runs = g_new0(uint32_t, workload->variant_count);
    if (!workload->variant_of)
        runs[0] = workload->micro_batches;
    for (uint32_t i = 0; workload->variant_of && i < workload->micro_batches; i++)
        runs[workload->variant_of[i]]++;
    return runs;
}

static double compute_ns_of(const Stage *stage, Span rows)
{
    double time_ns = 0;
    for (uint32_t i = rows.first; i < span_end(rows); i++)
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            time_ns += (double)stage_row(stage, i)->work[phase].compute_ns;
    return time_ns;
}

double workload_busiest_compute_ns(const Workload *workload)
{
    g_autofree uint32_t *runs = workload_variant_runs(workload);
    double most_ns = 0;
    for (uint32_t i = 0; i < workload->layout.pp; i++) {
        const Stage *stage = &workload->stages[i];
        double time_ns = 0;
        for (uint32_t variant = 0; variant < workload->variant_count; variant++)
            for (uint32_t chunk = 0; chunk < workload->chunks; chunk++)
                time_ns += runs[variant] *
                           compute_ns_of(stage, workload_chunk(workload, stage, variant, chunk));
        most_ns = MAX(most_ns, time_ns);
    }
    return most_ns;
}

uint32_t workload_even_share(uint32_t layers, uint32_t parts, uint32_t part)
{
    uint32_t from_end = parts - 1 - part;
    uint32_t turn_to_be_short = from_end <= part ? 2 * from_end : 2 * part + 1;
    return layers / parts + (turn_to_be_short >= parts - layers % parts);
}
