#include "job/kernel_times.h"

#include "model/update.h"

static void divide_block_row(const Block *block, uint32_t row, uint32_t runs, LineParts *line)
{
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        const float *class_ns = block->class_ns[row][phase];
        double *shares = line->shares[phase];
        double sum_ns = 0;
        for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
            sum_ns += (double)class_ns[id];
        for (KernelClass id = 0; sum_ns > 0 && id < KERNEL_CLASS_COUNT; id++)
            shares[id] = (double)class_ns[id] / sum_ns / block->pace;
        shares[COMPUTE_SLOWEST_RANK] = sum_ns > 0 ? 1 - 1 / block->pace : 0;
        shares[COMPUTE_HOST] = sum_ns > 0 ? 0 : 1;
        line->alone_ns[phase] = (double)block->rows[row].work[phase].compute_ns * runs;
    }
}

/* The rows before the update itself are Muon's, whose work is matrix products. */
static void divide_optimizer(const JobOutcome *outcome, const Stage *stage, const Load *load,
                             LineParts *lines)
{
    for (uint32_t i = stage->optimizer.first; i < span_end(stage->optimizer); i++) {
        const Row *row = stage_row(stage, i);
        double *shares = lines[row->line].shares[PHASE_FORWARD];
        lines[row->line].alone_ns[PHASE_FORWARD] = (double)row->work[PHASE_FORWARD].compute_ns;
        if (i + 1 < span_end(stage->optimizer)) {
            shares[KERNEL_GEMM] = 1;
            continue;
        }
        UpdateTimes times =
            update_times(&outcome->plan->training, job_plan_cluster(outcome->plan), load);
        double sum_ns = MAX(times.optimizer_ns + times.buffer_ns + times.host_ns, 1);
        shares[KERNEL_OPTIMIZER] = times.optimizer_ns / sum_ns;
        shares[KERNEL_POINTWISE] = times.buffer_ns / sum_ns;
        shares[COMPUTE_HOST] = times.host_ns / sum_ns;
    }
}

static void divide_model(const JobOutcome *outcome, uint32_t index, LineParts *lines)
{
    const Training *training = &outcome->plan->training;
    const Workload *workload = outcome->workload;
    const Stage *stage = &workload->stages[index];
    g_autofree Chunk *chunks = chunks_new(training, outcome->blocks);
    for (uint32_t i = 0; i < training->chunks; i++) {
        const Chunk *chunk = &chunks[workload_position(workload, index, i)];
        uint32_t next = workload_chunk(workload, stage, 0, i).first;
        for (const Stretch *stretch = chunk->first; stretch < chunk->end; stretch++)
            for (uint32_t row = 0; row < stretch->copies * stretch->block->row_count; row++)
                divide_block_row(stretch->block, row % stretch->block->row_count,
                                 workload->micro_batches, &lines[stage_row(stage, next++)->line]);
    }
    const Load load = load_of_stage(training, chunks, index);
    divide_optimizer(outcome, stage, &load, lines);
}

LineParts *line_parts_new(const JobOutcome *outcome, uint32_t stage)
{
    const StageResult *result = &outcome->result->stages[stage];
    LineParts *lines = g_new0(LineParts, result->line_count);
    if (job_plan_is_model(outcome->plan)) {
        divide_model(outcome, stage, lines);
        return lines;
    }
    for (uint32_t i = 0; i < result->line_count; i++) {
        for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
            lines[i].shares[phase][KERNEL_OTHER] = 1;
            lines[i].alone_ns[phase] = (double)result->lines[i].cells[phase].tally.compute_ns;
        }
    }
    return lines;
}

KernelTimes kernel_times_of_stage(const JobOutcome *outcome, uint32_t stage)
{
    const StageResult *result = &outcome->result->stages[stage];
    g_autofree LineParts *lines = line_parts_new(outcome, stage);
    KernelTimes times = {0};
    for (uint32_t i = 0; i < result->line_count; i++) {
        for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
            const double *shares = lines[i].shares[phase];
            double time_ns = (double)result->lines[i].cells[phase].tally.compute_ns;
            for (size_t part = 0; part < COMPUTE_PART_COUNT; part++)
                times.part_ns[part] += shares[part] * time_ns;
            for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
                times.slowed_ns[id] += shares[id] * MAX(time_ns - lines[i].alone_ns[phase], 0);
        }
    }
    return times;
}
