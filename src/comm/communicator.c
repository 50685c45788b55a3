#include "comm/communicator.h"

#include <math.h>

enum { MOST_KEPT_HOPS = 1 << 20 };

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
    GArray *uses;          /* of PipeUse, by the job itself */
    uint32_t *stages_seen; /* of each pipe: 1 more than the last stage that used it */
    GArray **hops;
    uint32_t stage;
} Solver;

static void add_flow(void *context, const Path *path, double weight)
{
    Solver *solver = context;
    loads_add(solver->loads, path, weight);
    if (*solver->hops && (*solver->hops)->len > MOST_KEPT_HOPS)
        g_clear_pointer(solver->hops, g_array_unref);
    if (!*solver->hops)
        return;
    Hop hops[MOST_PATH_PIPES];
    for (uint32_t i = 0; i < path->count; i++)
        hops[i] = (Hop){path->pipes[i], solver->stage, weight};
    g_array_append_vals(*solver->hops, hops, path->count);
}

static void add_own_flow(void *context, const Path *path, double weight)
{
    Solver *solver = context;
    add_flow(solver, path, weight);
    for (const PipeId *pipe = path->pipes; pipe < path->pipes + path->count; pipe++) {
        if (solver->stages_seen[*pipe] <= solver->stage)
            g_array_append_vals(solver->uses, &(PipeUse){solver->stage, *pipe}, 1);
        solver->stages_seen[*pipe] = solver->stage + 1;
    }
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
    g_autofree uint32_t *stages_seen = g_new0(uint32_t, router_pipe_count(router));
    Solver solver = {loads, uses, stages_seen, hops};
    Crossing *crossings = g_new0(Crossing, siblings->layout.pp);
    for (uint32_t stage = 0; stage < siblings->layout.pp; stage++) {
        solver.stage = stage;
        crossings[stage] =
            (Crossing){HUGE_VAL, .laid = pattern_lay(siblings, pattern, stage, 0,
                                                     (FlowSink){add_own_flow, &solver})};
        for (uint32_t copy = 1; copy < siblings->siting->copies; copy++)
            pattern_lay(siblings, pattern, stage, copy, (FlowSink){add_flow, &solver});
    }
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

typedef struct {
    Loads *loads;
    double flow_bytes;
} Loader;

static void load_flow(void *context, const Path *path, double weight)
{
    const Loader *loader = context;
    loads_add(loader->loads, path, weight * loader->flow_bytes);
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
    Path path = {.count = 1};
    for (guint i = first; i < hops->len && g_array_index(hops, Hop, i).stage == stage; i++) {
        path.pipes[0] = g_array_index(hops, Hop, i).pipe;
        load_flow(&loader, &path, g_array_index(hops, Hop, i).weight);
    }
}
