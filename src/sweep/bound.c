#include "sweep/bound.h"

#include "base/bounds.h"
#include "model/to_workload.h"
#include "model/update.h"
#include "sweep/lone_stage.h"

/* For the engine's rounding where traffic changes the speed of compute. */
#define ROUNDED_SHARE 1e-3
/* For costs that ripple with the size, and the rounding of sums. */
#define SAFE_SHARE (1 - 1e-5)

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

/* The stage that a bound rests on. */
typedef struct {
    double all_ns;
    uint32_t stage;
    double way_ns; /* of that, before its first pass and after its last */
} Busiest;

static void consider_stage(Busiest *busiest, uint32_t stage, double way_ns, double work_ns)
{
    if (way_ns + work_ns > busiest->all_ns)
        *busiest = (Busiest){way_ns + work_ns, stage, way_ns};
}

/* For any schedule: the way to a stage, and then all its work. */
static Busiest busiest_by_work(const JobPlan *plan, const Position *positions)
{
    const Training *training = &plan->training;
    Busiest busiest = {0};
    double way_ns = 0;
    for (uint32_t stage = 0; stage < training->layout.pp; stage++) {
        double work_ns = 0;
        for (uint32_t chunk = 0; chunk < training->chunks; chunk++) {
            const double *pass_ns = positions[training_position(training, stage, chunk)].pass_ns;
            work_ns += pass_ns[PASS_FORWARD] + pass_ns[PASS_BACKWARD];
        }
        consider_stage(&busiest, stage, way_ns, training->micro_batches * work_ns);
        way_ns += positions[stage].pass_ns[PASS_FORWARD];
    }
    return busiest;
}

static Busiest busiest_by_whole_passes(const JobPlan *plan, const Position *positions)
{
    const Training *training = &plan->training;
    bool pairs = plan->settings.step.pipeline.pairs_passes;
    bool sends_block = !step_overlaps(&plan->settings.step, OVERLAP_PP);
    Busiest busiest = {0};
    double way_ns =
        sync_excess_ns(positions, PASS_FORWARD) + sync_excess_ns(positions, PASS_BACKWARD);
    for (uint32_t stage = 0; stage < training->layout.pp; stage++) {
        double work_ns = 0;
        for (uint32_t i = stage; i < training_positions(training); i += training->layout.pp)
            for (PassKind pass = 0; pass <= PASS_BACKWARD; pass++)
                work_ns +=
                    positions[i].pass_ns[pass] + (sends_block ? positions[i].send_ns[pass] : 0);
        consider_stage(&busiest, stage, way_ns,
                       pairs ? stage_in_pairs_ns(plan, positions, stage)
                             : training->micro_batches * work_ns);
        for (PassKind pass = 0; pass <= PASS_BACKWARD; pass++)
            way_ns += positions[stage].pass_ns[pass] + positions[stage].send_ns[pass];
    }
    busiest.all_ns = MAX(busiest.all_ns, busiest_link_ns(plan, positions, 0));
    if (!pairs)
        busiest.all_ns = MAX(busiest.all_ns, stage_with_traffic_ns(plan, positions, 0));
    return busiest;
}

static Busiest busiest_stage(Bounder *bounder, const JobPlan *plan, const Chunk *chunks)
{
    bool is_whole = has_whole_passes(plan);
    g_autofree Position *positions = positions_of(bounder, plan, chunks, is_whole);
    return is_whole ? busiest_by_whole_passes(plan, positions) : busiest_by_work(plan, positions);
}

int64_t bound_by_stages(Bounder *bounder, const JobPlan *plan)
{
    g_autofree Chunk *chunks = chunks_new(&plan->training, bounder_blocks(bounder));
    return with_optimizer(plan, chunks, busiest_stage(bounder, plan, chunks).all_ns);
}

/* Sums of blocks cannot tell what a pair hides, so this takes the busiest stage's real ops. */
static int64_t bound_by_ops(Bounder *bounder, const JobPlan *plan)
{
    const Training *training = &plan->training;
    g_autofree Chunk *chunks = chunks_new(training, bounder_blocks(bounder));
    Busiest busiest = busiest_stage(bounder, plan, chunks);
    g_autoptr(Workload) workload =
        workload_from_model(training, bounder_blocks(bounder), job_plan_cluster(plan));
    /* The first stage's way is parameter traffic, which may run beside its passes. */
    double way_ns = busiest.stage == 0 ? 0 : busiest.way_ns;
    double passes_ns =
        lone_stage_ns(workload, job_plan_comm(plan), &plan->settings.step, busiest.stage);
    return with_optimizer(plan, chunks, MAX(busiest.all_ns, way_ns + passes_ns));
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
    /* With more, the other bound is close already, and the engine jumps over most of them. */
    enum { MOST_PASSES = 1 << 17 };
    const Training *training = &plan->training;
    size_t slots = (size_t)training_positions(training) * PASS_DIRECTIONS;
    if (slots * training->micro_batches > MOST_PASSES)
        return bound_by_stages(bounder, plan);
    if (!has_whole_passes(plan) || plan->settings.step.pipeline.pairs_passes)
        return bound_by_ops(bounder, plan);
    g_autofree Chunk *chunks = chunks_new(training, bounder_blocks(bounder));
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
