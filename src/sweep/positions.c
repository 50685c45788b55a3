#include "sweep/positions.h"

#include <string.h>

#include "model/to_workload.h"
#include "step/footprint.h"
#include "step/solo.h"

/* A bucket's bytes come from a share in single precision, so they are known only this well. */
#define BUCKET_DOUBT 1e-5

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

enum { BUCKET_PRICES = 256 };

typedef struct {
    CommCall call;
    Transfer least;
} BucketPrice;

struct Bounder {
    Workload frame; /* no rows: only what the emitter reads */
    Emitter emitter;
    const Blocks *blocks; /* borrowed */
    Solo *solo;
    StageTimes *stages;
    GPtrArray *timings;
    BucketPrice buckets[BUCKET_PRICES];
    int passes; /* that `stages` are timed for */
};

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

bool has_whole_passes(const JobPlan *plan)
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

const Blocks *bounder_blocks(const Bounder *bounder)
{
    return bounder->blocks;
}

/* A cost may jump either way at some size, so the size and both its sides are priced. */
static Transfer price_bucket(Emitter *emitter, Collective collective)
{
    double bytes = (double)collective.bytes;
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
        least.most_loss = MAX(least.most_loss, loss);
        work_ns = MIN(work_ns, (double)op.work_ns);
        links |= 1U << op.link;
    }
    for (unsigned link = 0; link < ENGINE_LINKS; link++)
        least.link_ns[link] = links == 1U << link ? work_ns : 0;
    return least;
}

void add_links(double *sum_ns, const double *link_ns, double count)
{
    for (unsigned link = 0; link < ENGINE_LINKS; link++)
        sum_ns[link] += count * link_ns[link];
}

static void add_buckets(Bounder *bounder, Collective collective, double count, Transfer *sum)
{
    Emitter *emitter = &bounder->emitter;
    if (collective.bytes == 0)
        return;
    GroupShape *shape = &emitter->shapes[collective.group];
    if (shape->ranks == 0)
        *shape = comm_group_shape(emitter->comm, &bounder->frame.layout, collective.group,
                                  emitter->stage);
    uint64_t key = (collective.bytes * 31 + shape->ranks) * 31 + collective.kind;
    BucketPrice *price =
        &bounder->buckets[(key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % BUCKET_PRICES];
    if (!collective_equal(price->call.collective, collective) ||
        memcmp(&price->call.shape, shape, sizeof *shape) != 0)
        *price = (BucketPrice){{collective, *shape}, price_bucket(emitter, collective)};
    sum->all_ns += count * price->least.all_ns;
    sum->lost_ns += count * price->least.lost_ns;
    sum->most_loss = MAX(sum->most_loss, price->least.most_loss);
    add_links(sum->link_ns, price->least.link_ns, count);
}

/* The parameter traffic of `chunk` that goes with a kind of pass, on the busier of its two streams;
 * its load on the links is that of both. */
static Transfer flow_of(Bounder *bounder, const JobPlan *plan, const Chunk *chunk, PassKind pass,
                        bool is_whole)
{
    const Training *training = &plan->training;
    Flow flow = pass == PASS_FORWARD ? FLOW_GATHER : FLOW_REDUCE;
    Transfer most = {0};
    double link_ns[ENGINE_LINKS] = {0};
    for (WeightSet set = 0; set < WEIGHTS_COUNT; set++) {
        Transfer sum = {0};
        Collective whole = weights_collective(training, &chunk->load.weights[set], set, flow);
        if (is_whole)
            add_buckets(bounder, whole, 1, &sum);
        if (is_whole && flow == FLOW_REDUCE)
            add_buckets(bounder, weights_among_replicas(training, whole, set), 1, &sum);
        for (const Stretch *stretch = chunk->first; !is_whole && stretch < chunk->end; stretch++) {
            Collective full = weights_collective(training, &stretch->weights[set], set, flow);
            Collective rest = full;
            uint32_t blocks = model_bucket_blocks(training, stretch);
            uint32_t full_buckets = stretch->copies / blocks;
            full.bytes *= blocks;
            rest.bytes *= stretch->copies % blocks;
            add_buckets(bounder, full, full_buckets, &sum);
            add_buckets(bounder, rest, 1, &sum);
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

Position *positions_of(Bounder *bounder, const JobPlan *plan, const Chunk *chunks, uint32_t synced)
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
