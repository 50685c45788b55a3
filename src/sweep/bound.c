#include "sweep/bound.h"

#include <string.h>

#include "base/bounds.h"

#include "model/to_workload.h"
#include "model/update.h"
#include "step/footprint.h"
#include "step/solo.h"

/* A bucket's bytes come from a share in single precision, so they are known only this well. */
#define BUCKET_DOUBT 1e-5
/* For the engine's rounding where traffic changes the speed of compute. */
#define ROUNDED_SHARE 1e-3
/* For costs that ripple with the size, and the rounding of sums. */
#define SAFE_SHARE (1 - 1e-5)

/* Of a collective, or of several in a row. */
typedef struct {
    double all_ns;
    double lost_ns;   /* by compute, if that runs beside all of it */
    double most_loss; /* of compute's speed, at any time */
    double link_ns[ENGINE_LINKS];
} Transfer;

typedef struct {
    SoloTimes alone;
    SoloTimes paired; /* without its exchanges; only where passes may run either way */
} BlockTimes;

typedef struct {
    const BlockTimes *blocks;
    double send_ns[PASS_DIRECTIONS]; /* to the next stage, and to the one before, round the ring */
} StageTimes;

static const Group timed_groups[] = {GROUP_TP,      GROUP_CP, GROUP_CP_HEADS,
                                     GROUP_CP_RING, GROUP_EP, GROUP_ETP};

/* The blocks on every stage whose groups lie this way. */
typedef struct {
    GroupShape shapes[G_N_ELEMENTS(timed_groups)];
    int passes; /* see passes_key() */
    BlockTimes of[];
} Timing;

struct Bounder {
    Workload frame; /* no rows: only what the emitter reads */
    Emitter emitter;
    const Blocks *blocks; /* borrowed */
    Solo *solo;
    StageTimes *stages;
    GPtrArray *timings;
    int passes; /* that `stages` are timed for */
};

/* One chunk, for one micro-batch. */
typedef struct {
    double pass_ns[PASS_DIRECTIONS];
    double send_ns[PASS_DIRECTIONS];
    double compute_ns;
    double blocked_ns;
    /* Its parameters' gathers before the first forward pass, and reductions after the last backward
     * one. */
    double sync_ns[PASS_DIRECTIONS];
    Transfer every_pass_sync; /* beside the passes, under ZeRO-2 and 3 */
    double last_block_ns; /* a bucket may leave while the last collective of its block still runs */
    bool is_one_bucket;   /* and so its traffic overlaps none of its own pass */
    /* Of both its passes, where they run in pairs. */
    double paired_ns;
    double paired_compute_ns;
    double paired_blocked_ns;
    Transfer exchanges;
    double link_ns[ENGINE_LINKS]; /* that the transfers of both its passes need */
} Position;

Bounder *bounder_new(void)
{
    Bounder *bounder = g_new0(Bounder, 1);
    bounder->solo = solo_new();
    bounder->timings = g_ptr_array_new_with_free_func(g_free);
    return bounder;
}

void bounder_free(Bounder *bounder)
{
    solo_free(bounder->solo);
    g_ptr_array_unref(bounder->timings);
    g_free(bounder->stages);
    g_free(bounder);
}

/* The closer bounds need whole passes, on chunks that go round the ring. */
static bool has_whole_passes(const JobPlan *plan)
{
    const Schedule *schedule = schedules[plan->settings.step.schedule];
    return !schedule->splits_backward && !schedule->is_folded;
}

static BlockTimes time_block(Bounder *bounder, const JobPlan *plan, const Block *block)
{
    StepOptions step = plan->settings.step;
    BlockTimes times = {
        solo_run(bounder->solo, &bounder->emitter, &step, block->rows, block->row_count)};
    if (!step.pipeline.pairs_passes || !has_whole_passes(plan))
        return times;
    times.paired = times.alone;
    step.pipeline.pairs_passes = false;
    times.alone = solo_run(bounder->solo, &bounder->emitter, &step, block->rows, block->row_count);
    return times;
}

/* What, beside the blocks themselves, their times depend on. */
static int passes_key(const StepOptions *step)
{
    return 4 * step_is_folded(step) + 2 * schedules[step->schedule]->splits_backward +
           step->pipeline.pairs_passes;
}

/* On the stage that the emitter is at. */
static const BlockTimes *time_blocks(Bounder *bounder, const JobPlan *plan)
{
    const Blocks *blocks = bounder->blocks;
    Timing key = {.passes = bounder->passes};
    for (size_t i = 0; i < G_N_ELEMENTS(timed_groups); i++)
        if (layout_group_ranks(&plan->layout, timed_groups[i]) > 1)
            key.shapes[i] = comm_group_shape(job_plan_comm(plan), &plan->layout, timed_groups[i],
                                             bounder->emitter.stage);
    for (guint i = bounder->timings->len; i-- > 0;) {
        const Timing *known = bounder->timings->pdata[i];
        if (known->passes == key.passes &&
            memcmp(known->shapes, key.shapes, sizeof key.shapes) == 0)
            return known->of;
    }
    Timing *timing = g_malloc(sizeof *timing + blocks->count * sizeof(BlockTimes));
    *timing = key;
    for (uint32_t i = 0; i < blocks->count; i++)
        if (blocks->of[i].row_count > 0)
            timing->of[i] = time_block(bounder, plan, &blocks->of[i]);
    g_ptr_array_add(bounder->timings, timing);
    return timing->of;
}

static void time_stages(Bounder *bounder, const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Stack *stack = &job_plan_cluster(plan)->stacks[training->recipe.stack];
    uint32_t count = training->layout.pp;
    Emitter *emitter = &bounder->emitter;
    bounder->frame = (Workload){training->layout, .pp_bytes = model_pp_bytes(training),
                                .tp_hidden_share = stack->tp_hidden_share};
    bounder->passes = passes_key(&plan->settings.step);
    bounder->stages = g_renew(StageTimes, bounder->stages, count);
    for (uint32_t i = 0; i < count; i++) {
        StageTimes *stage = &bounder->stages[i];
        emitter_begin_stage(emitter, i, 0);
        stage->blocks = time_blocks(bounder, plan);
        stage->send_ns[PASS_FORWARD] =
            count > 1 ? op_time_ns(emitter_price_send(emitter, (i + 1) % count, 0)) : 0;
        stage->send_ns[PASS_BACKWARD] =
            count > 1 ? op_time_ns(emitter_price_send(emitter, (i + count - 1) % count, 0)) : 0;
    }
}

void bounder_take_blocks(Bounder *bounder, const JobPlan *plan, const Blocks *blocks)
{
    bounder->blocks = blocks;
    bounder->emitter.workload = &bounder->frame;
    bounder->emitter.comm = job_plan_comm(plan);
    g_ptr_array_set_size(bounder->timings, 0);
    time_stages(bounder, plan);
}

/* A cost may jump either way at some size, so the size and both its sides are priced. */
static void add_buckets(Emitter *emitter, Collective collective, double count, Transfer *sum)
{
    double bytes = (double)collective.bytes;
    if (collective.bytes == 0)
        return;
    Transfer least = {G_MAXDOUBLE, G_MAXDOUBLE};
    double work_ns = G_MAXDOUBLE;
    unsigned links = 0;
    for (int side = -1; side <= 1; side++) {
        collective.bytes = operators_whole_bytes(bytes * (1 + side * BUCKET_DOUBT));
        Op op = {0};
        emitter_price(emitter, collective, 0, 0, &op);
        double loss = footprint_lone_loss(emitter->comm, op.footprint);
        least.all_ns = MIN(least.all_ns, op_time_ns(op));
        least.lost_ns = MIN(least.lost_ns, loss * (double)op.work_ns);
        sum->most_loss = MAX(sum->most_loss, loss);
        work_ns = MIN(work_ns, (double)op.work_ns);
        links |= 1U << op.link;
    }
    for (unsigned link = 0; link < ENGINE_LINKS; link++)
        sum->link_ns[link] += links == 1U << link ? count * work_ns : 0;
    sum->all_ns += count * least.all_ns;
    sum->lost_ns += count * least.lost_ns;
}

static void add_links(double *sum_ns, const double *link_ns, double count)
{
    for (unsigned link = 0; link < ENGINE_LINKS; link++)
        sum_ns[link] += count * link_ns[link];
}

/* The parameter traffic of `chunk` that goes with a kind of pass, on the busier of its two streams;
 * its load on the links is that of both. */
static Transfer flow_of(Bounder *bounder, const JobPlan *plan, const Chunk *chunk, PassKind pass,
                        bool is_whole)
{
    const Training *training = &plan->training;
    Emitter *emitter = &bounder->emitter;
    Flow flow = pass == PASS_FORWARD ? FLOW_GATHER : FLOW_REDUCE;
    Transfer most = {0};
    double link_ns[ENGINE_LINKS] = {0};
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++) {
        Transfer sum = {0};
        Collective whole = weights_collective(training, &chunk->load.weights[set], set, flow);
        if (is_whole)
            add_buckets(emitter, whole, 1, &sum);
        if (is_whole && flow == FLOW_REDUCE)
            add_buckets(emitter, weights_among_replicas(training, whole, set), 1, &sum);
        for (const Stretch *stretch = chunk->first; !is_whole && stretch < chunk->end; stretch++) {
            Collective full = weights_collective(training, &stretch->weights[set], set, flow);
            Collective rest = full;
            uint32_t blocks = model_bucket_blocks(training, stretch);
            uint32_t full_buckets = stretch->copies / blocks;
            full.bytes *= blocks;
            rest.bytes *= stretch->copies % blocks;
            add_buckets(emitter, full, full_buckets, &sum);
            add_buckets(emitter, rest, 1, &sum);
        }
        most = sum.all_ns > most.all_ns ? sum : most;
        add_links(link_ns, sum.link_ns, 1);
    }
    memcpy(most.link_ns, link_ns, sizeof link_ns);
    return most;
}

/* ZeRO-2 and 3. */
static void add_sync_of_every_pass(Bounder *bounder, const JobPlan *plan, const Chunk *chunk,
                                   Position *position)
{
    Transfer first_gather = flow_of(bounder, plan, chunk, PASS_FORWARD, false);
    Transfer last_reduce = flow_of(bounder, plan, chunk, PASS_BACKWARD, false);
    Transfer gather = training_shards_weights(&plan->training) ? first_gather : (Transfer){0};
    Transfer regather = plan->training.recipe.zero == 3 ? gather : (Transfer){0};
    Transfer reduce = training_reduces_every_pass(&plan->training) ? last_reduce : (Transfer){0};
    double *pass_ns = position->pass_ns;
    add_links(position->link_ns, gather.link_ns, 1);
    add_links(position->link_ns, regather.link_ns, 1);
    add_links(position->link_ns, reduce.link_ns, 1);
    if (!step_overlaps(&plan->settings.step, OVERLAP_DP)) {
        pass_ns[PASS_FORWARD] += gather.all_ns;
        pass_ns[PASS_BACKWARD] += regather.all_ns + reduce.all_ns;
        return;
    }
    pass_ns[PASS_FORWARD] = MAX(pass_ns[PASS_FORWARD], gather.all_ns);
    pass_ns[PASS_BACKWARD] = MAX(pass_ns[PASS_BACKWARD], regather.all_ns);
    position->sync_ns[PASS_FORWARD] = first_gather.all_ns;
    position->sync_ns[PASS_BACKWARD] = last_reduce.all_ns;
    /* With experts, the busier stream may differ between flows and between chunks. */
    if (plan->training.shape.experts == 0)
        position->every_pass_sync = (Transfer){gather.all_ns + regather.all_ns + reduce.all_ns,
                                               gather.lost_ns + regather.lost_ns + reduce.lost_ns,
                                               MAX(gather.most_loss, reduce.most_loss)};
    else if (plan->training.chunks == 1)
        position->every_pass_sync = reduce;
}

static void add_sync(Bounder *bounder, const JobPlan *plan, const Chunk *chunks, uint32_t index,
                     Position *position)
{
    const Training *training = &plan->training;
    Emitter *emitter = &bounder->emitter;
    bool overlaps = step_overlaps(&plan->settings.step, OVERLAP_DP);
    emitter_begin_stage(emitter, index % training->layout.pp, 0);
    if (training->recipe.zero >= 2) {
        add_sync_of_every_pass(bounder, plan, &chunks[index], position);
        return;
    }
    /* Without overlap a stage's traffic goes whole, round the passes of its first chunk. */
    if (!overlaps && index >= training->layout.pp)
        return;
    Chunk chunk =
        overlaps ? chunks[index] : (Chunk){.load = load_of_stage(training, chunks, index)};
    position->is_one_bucket = !overlaps || model_chunk_is_one_bucket(training, index);
    for (PassKind pass = 0; pass <= PASS_BACKWARD; pass++)
        position->sync_ns[pass] =
            flow_of(bounder, plan, &chunk, pass, position->is_one_bucket).all_ns;
}

static void add_paired(Position *position, const BlockTimes *times, double copies)
{
    const SoloTimes *paired = &times->paired;
    position->paired_ns += copies * (paired->forward_ns + paired->backward_ns + paired->pairing_ns);
    position->paired_compute_ns += copies * (paired->compute_ns + paired->pairing_ns);
    position->paired_blocked_ns += copies * paired->blocked_ns;
    position->exchanges.all_ns += copies * times->alone.exchange_ns;
    position->exchanges.lost_ns += copies * times->alone.exchange_lost_ns;
    position->exchanges.most_loss = MAX(position->exchanges.most_loss, times->alone.exchange_loss);
}

/* Only the first `synced` get their parameter traffic. The caller frees them. */
static Position *positions_of(Bounder *bounder, const JobPlan *plan, const Chunk *chunks,
                              uint32_t synced)
{
    uint32_t count = training_positions(&plan->training);
    Position *positions = g_new0(Position, count);
    if (bounder->frame.layout.pp != plan->layout.pp ||
        bounder->passes != passes_key(&plan->settings.step))
        time_stages(bounder, plan);
    /* The shard group may have changed since the blocks were taken. */
    bounder->frame.layout = plan->training.layout;
    for (uint32_t i = 0; i < count; i++) {
        const StageTimes *stage = &bounder->stages[training_stage_at(&plan->training, i)];
        Position *position = &positions[i];
        for (const Stretch *stretch = chunks[i].first; stretch < chunks[i].end; stretch++) {
            const BlockTimes *both = &stage->blocks[stretch->block - bounder->blocks->of];
            const SoloTimes *times = &both->alone;
            if (plan->settings.step.pipeline.pairs_passes)
                add_paired(position, both, stretch->copies);
            position->pass_ns[PASS_FORWARD] += stretch->copies * times->forward_ns;
            position->pass_ns[PASS_BACKWARD] += stretch->copies * times->backward_ns;
            add_links(position->link_ns, times->link_ns, stretch->copies);
            position->compute_ns += stretch->copies * times->compute_ns;
            position->blocked_ns += stretch->copies * times->blocked_ns;
            position->last_block_ns = MAX(position->last_block_ns, times->backward_ns);
        }
        position->send_ns[PASS_FORWARD] = i + 1 < count ? stage->send_ns[PASS_FORWARD] : 0;
        position->send_ns[PASS_BACKWARD] = i > 0 ? stage->send_ns[PASS_BACKWARD] : 0;
        if (i < synced)
            add_sync(bounder, plan, chunks, i, position);
    }
    return positions;
}

static int64_t with_optimizer(const JobPlan *plan, const Chunk *chunks, double barrier_ns)
{
    const Training *training = &plan->training;
    Load first = load_of_stage(training, chunks, 0);
    Row rows[MOST_UPDATE_ROWS];
    uint32_t count = update_rows(training, job_plan_cluster(plan), &first, rows);
    double time_ns = barrier_ns * SAFE_SHARE;
    for (const Row *row = rows; row < rows + count; row++)
        time_ns += (double)row->work[PHASE_FORWARD].compute_ns +
                   (comm_is_free(job_plan_comm(plan), GROUP_FROM_HOST) ? 0 : (double)row->delay_ns);
    return (int64_t)MIN(time_ns, (double)LIMIT_TIME_NS);
}

/* What the first chunk's parameter traffic adds before its first pass ends, or after its last. */
static double sync_excess_ns(const Position *first, PassKind pass)
{
    return MAX(first->sync_ns[pass] - (first->is_one_bucket ? 0 : first->pass_ns[pass]), 0);
}

/* Traffic either slows compute, or passes while compute waits for something. */
static double stage_with_traffic_ns(const JobPlan *plan, const Position *positions, uint32_t stage)
{
    const Training *training = &plan->training;
    double traffic_ns = 0;
    double own_ns = 0;
    double blocked_ns = 0;
    double most_loss = 0;
    for (uint32_t i = stage; i < training_positions(training); i += training->layout.pp) {
        traffic_ns += positions[i].every_pass_sync.all_ns;
        own_ns += positions[i].compute_ns + positions[i].every_pass_sync.lost_ns;
        blocked_ns += positions[i].blocked_ns;
        most_loss = MAX(most_loss, positions[i].every_pass_sync.most_loss);
    }
    own_ns += (1 - most_loss) * blocked_ns;
    return training->micro_batches * MAX(traffic_ns, own_ns - ROUNDED_SHARE * traffic_ns);
}

/* Transfers that share a link take no less than they would in turn. */
static double busiest_link_ns(const JobPlan *plan, const Position *positions, uint32_t stage)
{
    const Training *training = &plan->training;
    double link_ns[ENGINE_LINKS] = {0};
    for (uint32_t i = stage; i < training_positions(training); i += training->layout.pp)
        add_links(link_ns, positions[i].link_ns, training->micro_batches);
    double most_ns = 0;
    for (unsigned link = 0; link < ENGINE_LINKS; link++)
        most_ns = MAX(most_ns, link_ns[link]);
    return (1 - ROUNDED_SHARE) * most_ns;
}

/* The forward passes before the first pair run alone, and so do as many backward passes of the same
 * chunks after the last. In between, exchanges either slow compute, or pass while it waits. */
static double stage_in_pairs_ns(const JobPlan *plan, const Position *positions, uint32_t stage)
{
    const Training *training = &plan->training;
    const StepOptions *step = &plan->settings.step;
    g_autofree uint32_t *alone = g_new0(uint32_t, training->chunks);
    PassCounts taken = {0};
    for (Pass pass; schedules[step->schedule]->next_pass(&step->pipeline, stage, &taken, &pass) &&
                    pass.kind == PASS_FORWARD && !pass.joins_next;
         taken.all = ++taken.forward)
        alone[pass.chunk]++;
    double alone_ns = 0;
    double paired_ns = 0;
    double slowed_ns = 0;
    double blocked_ns = 0;
    Transfer exchanges = {0};
    for (uint32_t chunk = 0; chunk < training->chunks; chunk++) {
        const Position *own = &positions[training_position(training, stage, chunk)];
        double pairs = training->micro_batches - alone[chunk];
        alone_ns += alone[chunk] * (own->pass_ns[PASS_FORWARD] + own->pass_ns[PASS_BACKWARD]);
        paired_ns += pairs * own->paired_ns;
        slowed_ns += pairs * (own->paired_compute_ns + own->exchanges.lost_ns);
        blocked_ns += pairs * own->paired_blocked_ns;
        exchanges.all_ns += pairs * own->exchanges.all_ns;
        exchanges.most_loss = MAX(exchanges.most_loss, own->exchanges.most_loss);
    }
    /* A bucket that leaves needs the weight gradients that were put off, which may then hide a
     * collective of TP. */
    if (training_reduces_every_pass(training))
        paired_ns = blocked_ns = 0;
    slowed_ns += (1 - exchanges.most_loss) * blocked_ns - ROUNDED_SHARE * exchanges.all_ns;
    return alone_ns + MAX(MAX(paired_ns, slowed_ns), exchanges.all_ns);
}

/* For any schedule: the way to a stage, and then all its work. */
static int64_t bound_by_work(Bounder *bounder, const JobPlan *plan)
{
    const Training *training = &plan->training;
    g_autofree Chunk *chunks = chunks_new(training, bounder->blocks);
    g_autofree Position *positions = positions_of(bounder, plan, chunks, 0);
    double way_ns = 0;
    double most_ns = 0;
    for (uint32_t stage = 0; stage < training->layout.pp; stage++) {
        double work_ns = 0;
        for (uint32_t chunk = 0; chunk < training->chunks; chunk++) {
            const double *pass_ns = positions[training_position(training, stage, chunk)].pass_ns;
            work_ns += pass_ns[PASS_FORWARD] + pass_ns[PASS_BACKWARD];
        }
        most_ns = MAX(most_ns, way_ns + training->micro_batches * work_ns);
        way_ns += positions[stage].pass_ns[PASS_FORWARD];
    }
    return with_optimizer(plan, chunks, most_ns);
}

int64_t bound_by_stages(Bounder *bounder, const JobPlan *plan)
{
    const Training *training = &plan->training;
    if (!has_whole_passes(plan))
        return bound_by_work(bounder, plan);
    bool pairs = plan->settings.step.pipeline.pairs_passes;
    g_autofree Chunk *chunks = chunks_new(training, bounder->blocks);
    g_autofree Position *positions = positions_of(bounder, plan, chunks, 1);
    bool sends_block = !step_overlaps(&plan->settings.step, OVERLAP_PP);
    /* From the start to a stage, and from there to the end. */
    double way_ns =
        sync_excess_ns(positions, PASS_FORWARD) + sync_excess_ns(positions, PASS_BACKWARD);
    double most_ns = busiest_link_ns(plan, positions, 0);
    if (!pairs)
        most_ns = MAX(most_ns, stage_with_traffic_ns(plan, positions, 0));
    for (uint32_t stage = 0; stage < training->layout.pp; stage++) {
        double work_ns = 0;
        for (uint32_t i = stage; i < training_positions(training); i += training->layout.pp)
            for (PassKind pass = 0; pass <= PASS_BACKWARD; pass++)
                work_ns +=
                    positions[i].pass_ns[pass] + (sends_block ? positions[i].send_ns[pass] : 0);
        most_ns = MAX(most_ns, way_ns + (pairs ? stage_in_pairs_ns(plan, positions, stage)
                                               : training->micro_batches * work_ns));
        for (PassKind pass = 0; pass <= PASS_BACKWARD; pass++)
            way_ns += positions[stage].pass_ns[pass] + positions[stage].send_ns[pass];
    }
    return with_optimizer(plan, chunks, most_ns);
}

typedef struct {
    PassCounts taken;
    double clock_ns;
    double synced_ns[PASS_DIRECTIONS]; /* when the gathers, or the reductions, are through */
} Walker;

typedef struct {
    const JobPlan *plan;
    const Position *positions;
    uint32_t *done;     /* passes, by position and kind */
    double *arrival_ns; /* of their messages, by that and micro-batch */
} Walk;

/* False where the stage must wait for another one, or has ended. */
static bool take_pass(const Walk *walk, uint32_t stage, Walker *walker)
{
    const Training *training = &walk->plan->training;
    const StepOptions *step = &walk->plan->settings.step;
    const Pipeline pipeline = step->pipeline;
    Pass pass;
    if (!schedules[step->schedule]->next_pass(&pipeline, stage, &walker->taken, &pass))
        return false;
    uint32_t index = pass.chunk * pipeline.stages + stage;
    uint32_t source = pass.kind == PASS_FORWARD ? index - 1 : index + 1;
    size_t slot = (size_t)index * PASS_DIRECTIONS + pass.kind;
    uint32_t batch = walk->done[slot];
    double start_ns = walker->clock_ns;
    if (source < training_positions(training)) {
        size_t source_slot = (size_t)source * PASS_DIRECTIONS + pass.kind;
        if (walk->done[source_slot] <= batch)
            return false;
        start_ns = MAX(start_ns, walk->arrival_ns[source_slot * pipeline.micro_batches + batch]);
    }
    const Position *position = &walk->positions[index];
    double pass_ns = position->pass_ns[pass.kind];
    double end_ns = start_ns + pass_ns;
    double *synced_ns = &walker->synced_ns[pass.kind];
    /* With two streams, only one chunk's traffic is known to be in sequence. */
    double earlier_ns = training->shape.experts > 0 ? 0 : *synced_ns;
    if (pass.kind == PASS_FORWARD && batch == 0) {
        *synced_ns = earlier_ns + position->sync_ns[PASS_FORWARD];
        end_ns = MAX(end_ns, *synced_ns + (position->is_one_bucket ? pass_ns : 0));
    } else if (pass.kind == PASS_BACKWARD && batch + 1 == pipeline.micro_batches) {
        double ready_ns = position->is_one_bucket ? end_ns - position->last_block_ns : start_ns;
        *synced_ns = MAX(*synced_ns, MAX(earlier_ns, ready_ns) + position->sync_ns[PASS_BACKWARD]);
    }
    double arrival_ns = end_ns + position->send_ns[pass.kind];
    walk->arrival_ns[slot * pipeline.micro_batches + batch] = arrival_ns;
    walker->clock_ns = step_overlaps(step, OVERLAP_PP) ? end_ns : arrival_ns;
    walk->done[slot]++;
    walker->taken.all++;
    ++*(pass.kind == PASS_FORWARD ? &walker->taken.forward : &walker->taken.backward);
    return true;
}

int64_t bound_by_passes(Bounder *bounder, const JobPlan *plan)
{
    enum { MOST_PASSES = 1 << 22 };
    const Training *training = &plan->training;
    size_t slots = (size_t)training_positions(training) * PASS_DIRECTIONS;
    if (slots * training->micro_batches > MOST_PASSES || !has_whole_passes(plan) ||
        plan->settings.step.pipeline.pairs_passes)
        return bound_by_stages(bounder, plan);
    g_autofree Chunk *chunks = chunks_new(training, bounder->blocks);
    g_autofree Position *positions = positions_of(bounder, plan, chunks, UINT32_MAX);
    g_autofree uint32_t *done = g_new0(uint32_t, slots);
    g_autofree double *arrival_ns = g_new(double, slots * training->micro_batches);
    g_autofree Walker *walkers = g_new0(Walker, training->layout.pp);
    const Walk walk = {plan, positions, done, arrival_ns};
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (uint32_t stage = 0; stage < training->layout.pp; stage++)
            while (take_pass(&walk, stage, &walkers[stage]))
                has_moved = true;
    }
    double most_ns = 0;
    for (uint32_t stage = 0; stage < training->layout.pp; stage++)
        most_ns = MAX(MAX(most_ns, stage_with_traffic_ns(plan, positions, stage)),
                      MAX(walkers[stage].clock_ns, walkers[stage].synced_ns[PASS_BACKWARD]));
    return with_optimizer(plan, chunks, most_ns);
}
