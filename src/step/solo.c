#include "step/solo.h"

#include "engine/shortcut.h"
#include "step/footprint.h"
#include "step/row_ops.h"

/* The engine rounds to whole nanoseconds wherever a speed changes. */
#define ROUNDING_NS 2.0

struct Solo {
    Stage stage;
    OpList ops;
    Tally tallies[PHASE_COUNT];
    Rank rank;
};

Solo *solo_new(void)
{
    Solo *solo = g_new0(Solo, 1);
    solo->stage.rows = g_array_new(FALSE, FALSE, sizeof(Row));
    solo->ops = op_list_new();
    solo->rank.tallies = solo->tallies;
    return solo;
}

void solo_free(Solo *solo)
{
    g_array_unref(solo->stage.rows);
    op_list_clear(&solo->ops);
    rank_clear(&solo->rank);
    g_free(solo);
}

/* Runs the ops that have been written, and drops them. */
static double run_ops(Solo *solo, double *blocked_ns)
{
    const Op *ops = solo->ops.at;
    uint32_t count = solo->ops.count;
    for (uint32_t i = 0; blocked_ns && i < count; i++)
        if (is_awaited_transfer(&ops[i], ops + count))
            *blocked_ns += op_time_ns(ops[i]);
    double time_ns = (double)shortcut_time_ns(&solo->rank, ops, count);
    solo->ops.count = 0;
    return MAX(time_ns - ROUNDING_NS * count, 0);
}

static void add_up_ops(const Solo *solo, const Comm *comm, SoloTimes *times)
{
    for (guint i = 0; i < solo->ops.count; i++) {
        const Op *op = &solo->ops.at[i];
        times->pairing_ns += op->kind == OP_COMPUTE ? op->paired_ns : 0;
        if (op->kind == OP_TRANSFER)
            times->link_ns[op->link] += (double)op->work_ns;
        if (op->kind != OP_TRANSFER || op->stream != GROUP_EP)
            continue;
        double loss = footprint_lone_loss(comm, op->footprint);
        times->exchange_ns += op_time_ns(*op);
        times->exchange_lost_ns += loss * (double)op->work_ns;
        times->exchange_loss = MAX(times->exchange_loss, loss);
    }
}

SoloTimes solo_run(Solo *solo, Emitter *emitter, const StepOptions *options, const Row *rows,
                   uint32_t row_count)
{
    SoloTimes times = {0};
    g_array_append_vals(g_array_set_size(solo->stage.rows, 0), rows, row_count);
    for (uint32_t i = 0; i < row_count; i++) {
        for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
            Work *work = &g_array_index(solo->stage.rows, Row, i).work[phase];
            times.compute_ns += (double)work->compute_ns;
            /* The other pass of a pair may hide all of it. */
            if (options->pipeline.pairs_passes && work->comm.group == GROUP_EP)
                work->comm = (Collective){0};
        }
    }
    emitter->ops = &solo->ops;
    solo->rank.most_loss = footprint_most_loss(emitter->comm);
    const RowOps ops = {emitter, options, &solo->stage};
    const Span all = {0, row_count};
    row_ops_forward(&ops, all, false);
    add_up_ops(solo, emitter->comm, &times);
    times.forward_ns = run_ops(solo, &times.blocked_ns);
    row_ops_backward(&ops, all, PASS_BACKWARD, false);
    add_up_ops(solo, emitter->comm, &times);
    times.backward_ns = times.whole_backward_ns = run_ops(solo, &times.blocked_ns);
    if (schedules[options->schedule]->splits_backward) {
        row_ops_backward(&ops, all, PASS_INPUT_GRAD, false);
        row_ops_backward(&ops, all, PASS_WEIGHT_GRAD, false);
        times.split_backward_ns = run_ops(solo, NULL);
        times.backward_ns = MIN(times.backward_ns, times.split_backward_ns);
    }
    return times;
}
