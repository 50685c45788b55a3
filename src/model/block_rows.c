#include "model/block_rows.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "model/operator_time.h"
#include "model/piece.h"
#include "model/power.h"

/* The host runs ahead of the GPU, so it shows only where it is about as slow, or slower. */
#define HOST_OVERLAP 4.0
/* The host waits for the router's token counts, and so loses its lead. The GPU then idles until
 * the dispatch, the sort and the first experts are launched. */
#define CALLS_AFTER_COUNTS 4.0

/* The part of a row's forward work that runs again. */
typedef struct {
    const char *name;
    Work work;
    double spared_ns;
    float class_ns[KERNEL_CLASS_COUNT];
    double host_calls;
    bool is_any;
} Replayed;

typedef struct {
    Block *block;
    const Training *training;
    const Comm *comm;
    Kernels kernels;
    Replay replay;
    double pace; /* of the slowest rank, beside a typical one */
    RowTools *tools;
    double forward_calls;
    double backward_calls;
    bool waits_for_counts;
    bool last_matrix_trains;
    Replayed replayed[BLOCK_ROWS];
} RowMaker;

static Row *add_row(RowMaker *maker, const char *name)
{
    g_assert(maker->block->row_count < BLOCK_ROWS);
    memset(maker->block->class_ns[maker->block->row_count], 0, sizeof *maker->block->class_ns);
    Row *row = &maker->block->rows[maker->block->row_count++];
    *row = (Row){
        name, .delay_ns = operators_whole_ns(maker->kernels.stack->collective_wait_us * NS_PER_US)};
    return row;
}

static void add_time(Work *work, double time_ns)
{
    work->compute_ns = operators_whole_ns((double)work->compute_ns + time_ns);
}

/* The host launches nothing that a CUDA graph has captured. */
static double host_calls_of(const RowMaker *maker, const Operator *op, double calls)
{
    CudaGraphs graphs = (CudaGraphs)maker->training->recipe.cuda_graphs;
    return graphs == GRAPHS_FULL || (graphs == GRAPHS_PARTIAL && !op->scope.is_routed) ? 0 : calls;
}

static Work work_of(const RowMaker *maker, const Operator *op)
{
    Work work = op->collective.work;
    if (op->collective.least_ns <= 0)
        return work;
    const CommCall call = {work.comm, layout_group_shape(&maker->training->layout,
                                                         maker->comm->cluster, work.comm.group, 0)};
    double whole_ns = MAX(comm_cost(maker->comm, &call, NULL).transfer_ns, 1);
    work.saved_share = MIN(work.saved_share, (float)(1 - op->collective.least_ns / whole_ns));
    return work;
}

static void add_collective(RowMaker *maker, const Operator *op, uint32_t row)
{
    Phase phase = op->collective.phase;
    /* Only a weight gradient needs its input gathered again. */
    bool is_needless = phase == PHASE_WEIGHT_GRAD && op->collective.work.comm.group == GROUP_TP &&
                       !maker->last_matrix_trains;
    if (is_needless || (phase != PHASE_FORWARD && op->scope.is_forward_only))
        return;
    double calls = host_calls_of(maker, op, 1);
    /* Ranks arrive apart because their hosts do. */
    if (calls <= 0)
        maker->block->rows[row].delay_ns = 0;
    Work *work = &maker->block->rows[row].work[phase];
    int64_t compute_ns = work->compute_ns;
    *work = work_of(maker, op);
    work->compute_ns = compute_ns;
    *(phase == PHASE_FORWARD ? &maker->forward_calls : &maker->backward_calls) += calls;
    if (phase != PHASE_FORWARD)
        return;
    Replayed *replayed = &maker->replayed[row];
    if (replay_share(maker->replay, op) > 0) {
        replayed->is_any = true;
        replayed->host_calls += calls;
        compute_ns = replayed->work.compute_ns;
        replayed->work = *work;
        replayed->work.compute_ns = compute_ns;
    }
}

static void add_kernels(RowMaker *maker, const Operator *op, uint32_t row)
{
    if (op->kind == OPERATOR_MATRIX)
        maker->last_matrix_trains = operator_trainable_weights(op) > 0;
    maker->waits_for_counts |= op->scope.is_routed && host_calls_of(maker, op, 1) > 0;
    Launches launches;
    operator_launches(op, maker->training, &maker->kernels, &launches);
    double share = replay_share(maker->replay, op);
    /* A policy that keeps a product's output still goes through its call, and its casts. */
    bool is_replayed = share > 0 || (maker->replay.by_policy && op->kind == OPERATOR_MATRIX &&
                                     !op->scope.is_forward_only);
    Replayed *replayed = &maker->replayed[row];
    for (const Launch *launch = launches.list; launch < launches.list + launches.count; launch++) {
        double time_ns = launch->time_ns * maker->pace;
        bool is_forward = launch->phase == PHASE_FORWARD;
        add_time(&maker->block->rows[row].work[launch->phase], time_ns);
        maker->block->class_ns[row][launch->phase][launch->class] += (float)time_ns;
        *(is_forward ? &maker->forward_calls : &maker->backward_calls) +=
            host_calls_of(maker, op, launch->host_calls);
        if (is_forward && is_replayed) {
            replayed->is_any = true;
            add_time(&replayed->work, time_ns);
            double spared_ns = launch->is_product ? time_ns * (1 - share) : 0;
            replayed->spared_ns += spared_ns;
            replayed->class_ns[launch->class] += (float)(time_ns - spared_ns);
            replayed->host_calls += host_calls_of(maker, op, launch->host_calls);
        }
    }
}

/* Rows with backward work alone, at the layer's end, so that they run first going backward. */
static void add_replay(RowMaker *maker)
{
    for (uint32_t i = maker->block->row_count - maker->replay.stops_early; i-- > 0;) {
        Replayed *replayed = &maker->replayed[i];
        if (!replayed->is_any)
            continue;
        add_time(&replayed->work, -replayed->spared_ns);
        Row *row = add_row(maker, replayed->name);
        row->work[PHASE_INPUT_GRAD] = replayed->work;
        memcpy(maker->block->class_ns[maker->block->row_count - 1][PHASE_INPUT_GRAD],
               replayed->class_ns, sizeof replayed->class_ns);
        row->delay_ns = maker->block->rows[i].delay_ns;
        maker->backward_calls += replayed->host_calls;
    }
}

/* Only what stays exposed of a collective gives the host time to catch up. */
static SoloTimes gpu_times(const RowMaker *maker, bool pairs_passes)
{
    RowTools *tools = maker->tools;
    /* Under zero bubble the backward pass is timed both whole and split. */
    bool needs_split = tools->times_split && piece_is_layer(maker->block->piece) && !pairs_passes;
    const StepOptions options = {needs_split ? SCHEDULE_ZERO_BUBBLE : SCHEDULE_1F1B,
                                 maker->training->overlap, .pipeline.pairs_passes = pairs_passes};
    return solo_run(tools->solo, &tools->emitter, &options, maker->block->rows,
                    maker->block->row_count);
}

static int64_t wait_for_host_ns(double gpu_ns, double host_ns)
{
    double longer_ns = MAX(MAX(gpu_ns, host_ns), 1);
    double both_ns = longer_ns * pow(pow(gpu_ns / longer_ns, HOST_OVERLAP) +
                                         pow(host_ns / longer_ns, HOST_OVERLAP),
                                     1 / HOST_OVERLAP);
    return operators_whole_ns(MAX(both_ns - gpu_ns, 0));
}

static void add_launch_wait(RowMaker *maker)
{
    Block *block = maker->block;
    SoloTimes gpu = gpu_times(maker, false);
    block->time_ns = gpu.forward_ns + gpu.whole_backward_ns;
    /* The host is far ahead by the time that the model's ends come. */
    if (!piece_is_layer(block->piece))
        return;
    double launch_ns = maker->kernels.stack->launch_us * NS_PER_US;
    double forward_ns = maker->forward_calls * launch_ns;
    double backward_ns = maker->backward_calls * launch_ns;
    bool may_pair = maker->tools->times_pairs && maker->training->layout.ep > 1;
    SoloTimes paired = may_pair ? gpu_times(maker, true) : gpu;
    Row *row = add_row(maker, "launch_wait");
    Work *work = row->work;
    work[PHASE_FORWARD].compute_ns = wait_for_host_ns(gpu.forward_ns, forward_ns);
    work[PHASE_INPUT_GRAD].compute_ns = wait_for_host_ns(gpu.whole_backward_ns, backward_ns);
    row->when_split_ns =
        wait_for_host_ns(gpu.split_backward_ns, backward_ns) - work[PHASE_INPUT_GRAD].compute_ns;
    row->when_paired_ns[PHASE_FORWARD] =
        wait_for_host_ns(paired.forward_ns, forward_ns) - work[PHASE_FORWARD].compute_ns;
    row->when_paired_ns[PHASE_INPUT_GRAD] =
        wait_for_host_ns(paired.whole_backward_ns, backward_ns) - work[PHASE_INPUT_GRAD].compute_ns;
    if (maker->waits_for_counts)
        add_time(&work[PHASE_FORWARD], CALLS_AFTER_COUNTS * launch_ns);
    block->time_ns += (double)(work[PHASE_FORWARD].compute_ns + work[PHASE_INPUT_GRAD].compute_ns);
}

/* A layer's activations leave behind its forward pass, and return a layer ahead of its backward
 * one. */
static void add_offload(RowMaker *maker)
{
    uint64_t bytes = operators_whole_bytes(maker->block->offloaded_bytes);
    Row *row = add_row(maker, "offload");
    row->delay_ns = 0;
    row->work[PHASE_FORWARD] =
        (Work){.comm = {COLLECTIVE_SENDRECV, GROUP_TO_HOST, bytes}, .start = START_BEHIND};
    row->work[PHASE_INPUT_GRAD] =
        (Work){.comm = {COLLECTIVE_SENDRECV, GROUP_FROM_HOST, bytes}, .start = START_BEHIND};
}

void row_tools_init(RowTools *tools, const Training *training, const Comm *comm)
{
    const Stack *stack = &comm->cluster->stacks[training->recipe.stack];
    *tools = (RowTools){{training->layout, .tp_hidden_share = stack->tp_hidden_share},
                        {&tools->frame, comm},
                        solo_new(),
                        .times_split = true,
                        .times_pairs = training->overlap & 1 << OVERLAP_EP};
    emitter_begin_stage(&tools->emitter, 0, 0);
}

void row_tools_clear(RowTools *tools)
{
    g_clear_pointer(&tools->solo, solo_free);
}

void block_add_rows(Block *block, const Operators *ops, Replay replay, RowTools *tools,
                    double *clock)
{
    const Comm *comm = tools->emitter.comm;
    const Training *training = ops->training;
    const Cluster *cluster = comm->cluster;
    Gpu gpu = cluster->gpu;
    RowMaker maker = {
        block,
        training,
        comm,
        {&gpu, &cluster->stacks[training->recipe.stack],
         training_has(training, TRAIT_BEST_ATTENTION)},
        replay,
        /* The slowest of n lies about this many deviations out. */
        1 + cluster->gpu.speed_spread * sqrt(2 * log(training->layout.gpus)),
        tools,
    };
    block->pace = maker.pace;
    if (*clock <= 0)
        *clock = power_mixed_clock(ops, &maker.kernels);
    gpu.sustained_clock = *clock;
    for (const Operator *op = ops->list; op < ops->list + ops->count; op++) {
        if (op->kind == OPERATOR_ROW) {
            maker.replayed[block->row_count].name = op->row.replay_name;
            add_row(&maker, op->row.name);
        } else if (op->kind == OPERATOR_COLLECTIVE) {
            add_collective(&maker, op, block->row_count - 1);
        } else {
            add_kernels(&maker, op, block->row_count - 1);
        }
    }
    add_replay(&maker);
    /* A graph of one layer is itself a call. */
    if (training->recipe.cuda_graphs == GRAPHS_PARTIAL) {
        maker.forward_calls++;
        maker.backward_calls++;
    }
    add_launch_wait(&maker);
    if (block->offloaded_bytes > 0)
        add_offload(&maker);
}
