#include "sweep/block_times.h"

/* The engine rounds to whole nanoseconds wherever a speed changes. */
#define ROUNDING_NS 8.0

typedef struct {
    Emitter *emitter;
    const StepOptions *options;
    double slowdown;
    BlockTimes *times;
} Timer;

static Transfer transfer_of(const Timer *timer, const Row *row, Phase phase, Start start)
{
    const Work *work = &row->work[phase];
    bool may_be_hidden = timer->options->pipeline.pairs_passes && work->comm.group == GROUP_EP;
    Op op;
    if (work->start != start || may_be_hidden ||
        !emitter_price(timer->emitter, work->comm, row->delay_ns, 0, &op))
        return (Transfer){0};
    double work_ns = (double)op.work_ns * (1 - (double)work->saved_share);
    return (Transfer){work_ns + (double)op.latency_ns, work_ns};
}

static double blocking_ns(const Timer *timer, Transfer transfer)
{
    timer->times->blocked_ns += transfer.all_ns;
    return transfer.all_ns;
}

static double side_by_side_ns(const Timer *timer, double compute_ns, Transfer transfer)
{
    double shared_ns = MIN(transfer.work_ns, compute_ns / MAX(1 - timer->slowdown, 1e-9));
    return MAX(MAX(transfer.all_ns, compute_ns),
               compute_ns + timer->slowdown * shared_ns - ROUNDING_NS);
}

/* What starts before a row's compute: either it blocks, or it is added to `beside`. */
static double early_ns(const Timer *timer, const Row *row, Phase phase, Transfer *beside)
{
    Transfer transfer = transfer_of(timer, row, phase, START_EARLY);
    bool is_cp = row->work[phase].comm.group == GROUP_CP;
    if (!(is_cp ? timer->options->overlap != 0 : step_overlaps(timer->options, OVERLAP_WG)))
        return blocking_ns(timer, transfer);
    /* A row's early collectives are on one stream. */
    beside->all_ns += transfer.all_ns;
    beside->work_ns += transfer.work_ns;
    return 0;
}

/* Compute, and the collective after it. `later_ns` is compute that may run beside that. */
static double work_ns(const Timer *timer, const Row *row, Phase phase, Transfer early,
                      double later_ns)
{
    const Work *work = &row->work[phase];
    double compute_ns = (double)work->compute_ns;
    Transfer after = transfer_of(timer, row, phase, START_AFTER);
    if (after.all_ns > 0 && early.all_ns <= 0 && work->comm.group == GROUP_TP &&
        step_overlaps(timer->options, OVERLAP_TP)) {
        /* The last piece follows all the compute, and the first piece a quarter of it. */
        double last_share = 1 - timer->emitter->workload->tp_hidden_share;
        return MAX(compute_ns + MAX(later_ns, last_share * after.all_ns),
                   compute_ns / 4 + after.all_ns) -
               ROUNDING_NS;
    }
    return side_by_side_ns(timer, compute_ns, early) +
           (later_ns > 0 ? side_by_side_ns(timer, later_ns, after) : blocking_ns(timer, after));
}

static double backward_ns(const Timer *timer, const Row *row)
{
    Transfer early = {0};
    double time_ns = early_ns(timer, row, PHASE_INPUT_GRAD, &early);
    time_ns += early_ns(timer, row, PHASE_WEIGHT_GRAD, &early);
    CollectiveKind kind = row->work[PHASE_INPUT_GRAD].comm.kind;
    bool is_beside = step_overlaps(timer->options, OVERLAP_WG) &&
                     (kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_REDUCE_SCATTER);
    double weight_ns = (double)row->work[PHASE_WEIGHT_GRAD].compute_ns;
    return time_ns + work_ns(timer, row, PHASE_INPUT_GRAD, early, is_beside ? weight_ns : 0) +
           (is_beside ? 0 : weight_ns);
}

static double split_backward_ns(const Timer *timer, const Row *row)
{
    Transfer early = {0};
    double time_ns = early_ns(timer, row, PHASE_INPUT_GRAD, &early);
    return time_ns + work_ns(timer, row, PHASE_INPUT_GRAD, early, 0) +
           transfer_of(timer, row, PHASE_WEIGHT_GRAD, START_EARLY).all_ns +
           (double)row->work[PHASE_WEIGHT_GRAD].compute_ns;
}

BlockTimes block_times_of(const Block *block, Emitter *emitter, const StepOptions *options)
{
    BlockTimes times = {0};
    const Timer timer = {emitter, options, comm_overlap_slowdown(emitter->comm), &times};
    for (uint32_t i = 0; i < block->row_count; i++) {
        const Row *row = &block->rows[i];
        Transfer early = {0};
        times.forward_ns += early_ns(&timer, row, PHASE_FORWARD, &early);
        times.forward_ns += work_ns(&timer, row, PHASE_FORWARD, early, 0);
        double whole_ns = backward_ns(&timer, row);
        times.backward_ns += schedules[options->schedule]->splits_backward
                                 ? MIN(whole_ns, split_backward_ns(&timer, row))
                                 : whole_ns;
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            times.compute_ns += (double)row->work[phase].compute_ns;
    }
    return times;
}
