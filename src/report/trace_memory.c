#include "report/trace_memory.h"

typedef struct {
    bool has_begun;
    double bytes;
} StageLevel;

struct TraceMemory {
    const JobOutcome *outcome;
    Chunk *chunks;
    StageLevel *stages;
};

TraceMemory *trace_memory_new(const JobOutcome *outcome)
{
    TraceMemory *memory = g_new(TraceMemory, 1);
    *memory = (TraceMemory){outcome, chunks_new(&outcome->plan->training, outcome->blocks),
                            g_new0(StageLevel, outcome->plan->training.layout.pp)};
    return memory;
}

void trace_memory_free(TraceMemory *memory)
{
    g_free(memory->chunks);
    g_free(memory->stages);
    g_free(memory);
}

static double change_bytes(const TraceMemory *memory, uint32_t stage, const Pass *pass)
{
    const JobOutcome *outcome = memory->outcome;
    const Load *load =
        &memory->chunks[training_position(&outcome->plan->training, stage, pass->chunk)].load;
    double kept_bytes = load->held_bytes + load->logit_bytes;
    if (pass->kind == PASS_FORWARD)
        return kept_bytes;
    return pass_frees_activations(pass->kind) ? -kept_bytes : 0;
}

static double most_kept_bytes(const TraceMemory *memory, uint32_t stage)
{
    const StepOptions *step = &memory->outcome->plan->settings.step;
    g_auto(PassCursor) cursor =
        pass_cursor_start(schedules[step->schedule], &step->pipeline, stage);
    double bytes = 0;
    double most_bytes = 0;
    /* The order repeats once a whole round has been freed. */
    uint32_t to_free = training_positions(&memory->outcome->plan->training) + 1;
    for (Pass pass; to_free > 0 && pass_cursor_next(&cursor, &pass);) {
        bytes += change_bytes(memory, stage, &pass);
        most_bytes = MAX(most_bytes, bytes);
        to_free -= pass_frees_activations(pass.kind);
    }
    return most_bytes;
}

void trace_memory_add_turn(TraceMemory *memory, const Slice *slice, TraceBatch *batch)
{
    const StageMemory *peak = &memory->outcome->memory.stages[slice->stage];
    StageLevel *level = &memory->stages[slice->stage];
    /* Some stacks peak in the optimizer, with buffers of its own and no activations. */
    bool peaks_in_optimizer = peak->bytes[MEMORY_ACTIVATIONS] + peak->bytes[MEMORY_LOGITS] <= 0;
    if (!level->has_begun) {
        double passing_bytes = peaks_in_optimizer ? peak->bytes[MEMORY_BUFFERS]
                                                  : most_kept_bytes(memory, slice->stage);
        *level = (StageLevel){true, peak->total_bytes - passing_bytes};
        trace_add_memory(batch, slice->stage, 0, level->bytes);
    }
    const Turn *turn = slice->turn;
    if (turn->part == PART_OF_OPTIMIZER && peaks_in_optimizer)
        trace_add_memory(batch, slice->stage, slice->start_ns, peak->total_bytes);
    for (uint32_t i = 0; turn->part == PART_OF_PASSES && i < turn->pass_count; i++) {
        const Pass *pass = &turn->passes[i];
        level->bytes += change_bytes(memory, slice->stage, pass);
        if (pass->kind != PASS_INPUT_GRAD)
            trace_add_memory(batch, slice->stage,
                             pass->kind == PASS_FORWARD ? slice->start_ns : slice->end_ns,
                             level->bytes);
    }
}
