#include "comm/communicator.h"

#include <math.h>

enum { MOST_KEPT_HOPS = 1 << 21 };

/* All that a stage and its neighbours put on one pipe. */
typedef struct {
    PipeId pipe;
    uint32_t stage;
    double weight;
} Hop;

struct Communicator {
    Siblings siblings;
    GMutex lock;
    Crossing *crossings[PATTERN_COUNT]; /* by stage */
    GArray *hops[PATTERN_COUNT]; /* of Hop, stage after stage; NULL where they are not kept */
};

Communicator *communicator_new(Siblings siblings)
{
    Communicator *communicator = g_new0(Communicator, 1);
    communicator->siblings = siblings;
    g_mutex_init(&communicator->lock);
    return communicator;
}

void communicator_free(Communicator *communicator)
{
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        g_free(communicator->crossings[pattern]);
        g_clear_pointer(&communicator->hops[pattern], g_array_unref);
    }
    g_mutex_clear(&communicator->lock);
    g_free(communicator);
}

const Siblings *communicator_siblings(const Communicator *communicator)
{
    return &communicator->siblings;
}

typedef struct {
    uint32_t stage;
    PipeId pipe;
} PipeUse;

typedef struct {
    Loads *loads;
    double flow_bytes;
} Loader;

static void load_flow(void *context, const Path *path, double weight)
{
    const Loader *loader = context;
    loads_add(loader->loads, path, weight * loader->flow_bytes);
}

typedef struct {
    Loads *of_stage;
    Loads *of_all;
    GArray *uses; /* of PipeUse, by the job itself */
    GArray **hops;
} Solver;

static void *append_room(GArray *array, guint count)
{
    const size_t taken_bytes = (size_t)array->len * g_array_get_element_size(array);
    return count > 0 ? g_array_set_size(array, array->len + count)->data + taken_bytes : NULL;
}

static Laid lay_stage(const Solver *solver, const Siblings *siblings, Pattern pattern,
                      uint32_t stage)
{
    Loads *loads = solver->of_stage;
    const FlowSink sink = {load_flow, &(Loader){loads, 1}};
    const Laid laid = pattern_lay(siblings, pattern, stage, 0, sink);
    const uint32_t own = loads_used_count(loads);
    for (uint32_t copy = 1; copy < siblings->siting->copies; copy++)
        pattern_lay(siblings, pattern, stage, copy, sink);
    const uint32_t used = loads_used_count(loads);
    if (*solver->hops && (*solver->hops)->len + used > MOST_KEPT_HOPS)
        g_clear_pointer(solver->hops, g_array_unref);
    PipeUse *uses = append_room(solver->uses, own);
    Hop *hops = *solver->hops ? append_room(*solver->hops, used) : NULL;
    for (uint32_t i = 0; i < used; i++) {
        const PipeId pipe = loads_used_pipe(loads, i);
        const double weight = loads_bytes(loads, pipe);
        loads_add_to_pipe(solver->of_all, pipe, weight);
        if (i < own)
            uses[i] = (PipeUse){stage, pipe};
        if (hops)
            hops[i] = (Hop){pipe, stage, weight};
    }
    loads_clear(loads);
    return laid;
}

/* A stage runs at its slowest flow, whose max-min fair rate is an even share of its fullest pipe.
 * What a stage leaves unused is not given to others, so a slower cable never helps any. */
static Crossing *solve(const Siblings *siblings, Pattern pattern, GArray **hops)
{
    if (siblings->siting->keeps_flows)
        *hops = g_array_new(FALSE, FALSE, sizeof(Hop));
    const Router *router = pattern_router(siblings, pattern);
    g_autoptr(Loads) loads = loads_new(router);
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(PipeUse));
    g_autoptr(Loads) of_stage = loads_new(router);
    const Solver solver = {of_stage, loads, uses, hops};
    Crossing *crossings = g_new0(Crossing, siblings->layout.pp);
    for (uint32_t stage = 0; stage < siblings->layout.pp; stage++)
        crossings[stage] =
            (Crossing){HUGE_VAL, .laid = lay_stage(&solver, siblings, pattern, stage)};
    for (guint i = 0; i < uses->len; i++) {
        const PipeUse use = g_array_index(uses, PipeUse, i);
        Crossing *crossing = &crossings[use.stage];
        double rank_GBps = router_pipe_GBps(router, use.pipe) / loads_bytes(loads, use.pipe);
        if (rank_GBps < crossing->rank_GBps)
            *crossing = (Crossing){rank_GBps, use.pipe, crossing->laid};
    }
    return crossings;
}

const Crossing *communicator_crossing(Communicator *communicator, Pattern pattern, uint32_t stage)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&communicator->lock);
    if (!communicator->crossings[pattern])
        communicator->crossings[pattern] =
            solve(&communicator->siblings, pattern, &communicator->hops[pattern]);
    return &communicator->crossings[pattern][stage];
}

void communicator_add_loads(Communicator *communicator, Pattern pattern, uint32_t stage,
                            double flow_bytes, Loads *loads)
{
    const Siblings *siblings = &communicator->siblings;
    Loader loader = {loads, flow_bytes};
    communicator_crossing(communicator, pattern, stage);
    const GArray *hops = communicator->hops[pattern];
    if (!hops) {
        for (uint32_t copy = 0; copy < siblings->siting->copies; copy++)
            pattern_lay(siblings, pattern, stage, copy, (FlowSink){load_flow, &loader});
        return;
    }
    guint first = 0;
    for (guint end = hops->len; first < end;) {
        guint middle = first + (end - first) / 2;
        if (g_array_index(hops, Hop, middle).stage < stage)
            first = middle + 1;
        else
            end = middle;
    }
    for (guint i = first; i < hops->len && g_array_index(hops, Hop, i).stage == stage; i++) {
        const Hop *hop = &g_array_index(hops, Hop, i);
        loads_add_to_pipe(loads, hop->pipe, hop->weight * flow_bytes);
    }
}
