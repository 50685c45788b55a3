#include "comm/communicator.h"

#include <math.h>

#include "network/loads.h"

struct Communicator {
    Siblings siblings;
    GMutex lock;
    Crossing *crossings[PATTERN_COUNT]; /* by stage */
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
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
        g_free(communicator->crossings[pattern]);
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
    uint32_t stage;
} Solver;

static void add_neighbours_flow(void *context, const Path *path, double weight)
{
    loads_add(((Solver *)context)->loads, path, weight);
}

static void add_own_flow(void *context, const Path *path, double weight)
{
    Solver *solver = context;
    loads_add(solver->loads, path, weight);
    for (const PipeId *pipe = path->pipes; pipe < path->pipes + path->count; pipe++) {
        if (solver->stages_seen[*pipe] <= solver->stage)
            g_array_append_vals(solver->uses, &(PipeUse){solver->stage, *pipe}, 1);
        solver->stages_seen[*pipe] = solver->stage + 1;
    }
}

/* A stage runs at its slowest flow, whose max-min fair rate is an even share of its fullest pipe.
 * What a stage leaves unused is not given to others, so a slower cable never helps any. */
static Crossing *solve(const Siblings *siblings, Pattern pattern)
{
    const Router *router = pattern_router(siblings, pattern);
    g_autoptr(Loads) loads = loads_new(router);
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(PipeUse));
    g_autofree uint32_t *stages_seen = g_new0(uint32_t, router_pipe_count(router));
    Solver solver = {loads, uses, stages_seen};
    Crossing *crossings = g_new0(Crossing, siblings->layout.pp);
    for (uint32_t stage = 0; stage < siblings->layout.pp; stage++) {
        solver.stage = stage;
        crossings[stage] =
            (Crossing){HUGE_VAL, .laid = pattern_lay(siblings, pattern, stage, 0,
                                                     (FlowSink){add_own_flow, &solver})};
        for (uint32_t copy = 1; copy < siblings->siting->copies; copy++)
            pattern_lay(siblings, pattern, stage, copy, (FlowSink){add_neighbours_flow, &solver});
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
        communicator->crossings[pattern] = solve(&communicator->siblings, pattern);
    return &communicator->crossings[pattern][stage];
}
