#include "network/loads.h"

#define ANY_TIER UINT32_MAX

struct Loads {
    const Router *router;
    double *bytes; /* by pipe */
    PipeId *used;
    uint32_t used_count;
};

Loads *loads_new(const Router *router)
{
    const uint32_t pipes = router_pipe_count(router);
    Loads *loads = g_new(Loads, 1);
    *loads = (Loads){router, g_new0(double, pipes), g_new(PipeId, pipes + 1)};
    return loads;
}

void loads_free(Loads *loads)
{
    g_free(loads->bytes);
    g_free(loads->used);
    g_free(loads);
}

void loads_clear(Loads *loads)
{
    while (loads->used_count > 0)
        loads->bytes[loads->used[--loads->used_count]] = 0;
}

void loads_add_to_pipe(Loads *loads, PipeId pipe, double bytes)
{
    if (bytes <= 0)
        return;
    /* Without a branch on the load, so that the pipes of a path are fetched side by side. */
    loads->used[loads->used_count] = pipe;
    loads->used_count += loads->bytes[pipe] <= 0;
    loads->bytes[pipe] += bytes;
}

void loads_add(Loads *loads, const Path *path, double bytes)
{
    for (uint32_t i = 0; i < path->count; i++)
        loads_add_to_pipe(loads, path->pipes[i], bytes);
}

uint32_t loads_used_count(const Loads *loads)
{
    return loads->used_count;
}

PipeId loads_used_pipe(const Loads *loads, uint32_t index)
{
    return loads->used[index];
}

double loads_bytes(const Loads *loads, PipeId pipe)
{
    return loads->bytes[pipe];
}

Bottleneck loads_tier_bottleneck(const Loads *loads, uint32_t tier)
{
    const PipeId *pipes = loads->used;
    Bottleneck fullest = {0};
    for (uint32_t i = 0; i < loads->used_count; i++) {
        const double bytes = loads->bytes[pipes[i]];
        const double drain_ns = bytes / router_pipe_GBps(loads->router, pipes[i]);
        if (drain_ns > fullest.drain_ns &&
            (tier == ANY_TIER || router_pipe_tier(loads->router, pipes[i]) == tier))
            fullest = (Bottleneck){pipes[i], bytes, drain_ns};
    }
    return fullest;
}

Bottleneck loads_bottleneck(const Loads *loads)
{
    return loads_tier_bottleneck(loads, ANY_TIER);
}
