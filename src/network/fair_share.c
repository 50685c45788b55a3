/* Progressive filling. The pipe that offers its flows the least fixes their rates, and leaves the
 * other pipes what those flows do not take. */
#include "network/fair_share.h"

typedef struct {
    double GBps;
    /* During a solution: */
    double spare_GBps;
    uint32_t waiting; /* flows without a rate; 0 between solutions */
    Span users;
} Pipe;

typedef struct {
    double GBps; /* for each flow, when it was last looked at; it can only have risen since */
    PipeId pipe;
} Offer;

struct FairShare {
    Pipe *pipes;
    Offer *heap;
    GArray *routes;    /* of Span of `crossings`, by flow */
    GArray *crossings; /* of PipeId */
    GArray *users;     /* of places in the list of flows being solved, pipe by pipe */
};

FairShare *fair_share_new(const double *pipe_GBps, uint32_t pipe_count)
{
    FairShare *share = g_new(FairShare, 1);
    *share = (FairShare){
        g_new0(Pipe, pipe_count), g_new(Offer, pipe_count), g_array_new(FALSE, FALSE, sizeof(Span)),
        g_array_new(FALSE, FALSE, sizeof(PipeId)), g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    for (PipeId pipe = 0; pipe < pipe_count; pipe++)
        share->pipes[pipe].GBps = pipe_GBps[pipe];
    return share;
}

FairShare *fair_share_for_router(const Router *router)
{
    const uint32_t pipe_count = router_pipe_count(router);
    g_autofree double *pipe_GBps = g_new(double, pipe_count);
    for (PipeId pipe = 0; pipe < pipe_count; pipe++)
        pipe_GBps[pipe] = router_pipe_GBps(router, pipe);
    return fair_share_new(pipe_GBps, pipe_count);
}

void fair_share_free(FairShare *share)
{
    g_free(share->pipes);
    g_free(share->heap);
    g_array_unref(share->routes);
    g_array_unref(share->crossings);
    g_array_unref(share->users);
    g_free(share);
}

uint32_t fair_share_add_flow(FairShare *share, const PipeId *pipes, uint32_t count)
{
    g_assert(count > 0);
    const Span route = {share->crossings->len, count};
    g_array_append_vals(share->crossings, pipes, count);
    return g_array_append_val(share->routes, route)->len - 1;
}

uint32_t fair_share_flow_count(const FairShare *share)
{
    return share->routes->len;
}

static Span route_of(const FairShare *share, uint32_t flow)
{
    return g_array_index(share->routes, Span, flow);
}

static Pipe *pipe_at(const FairShare *share, uint32_t crossing)
{
    return &share->pipes[g_array_index(share->crossings, PipeId, crossing)];
}

static void sift_down(Offer *heap, uint32_t count, uint32_t at)
{
    const Offer moved = heap[at];
    for (uint32_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].GBps < heap[child].GBps;
        if (heap[child].GBps >= moved.GBps)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* Lists the users of each pipe, and heaps up the pipes that have any. Returns how many those are.
 */
static uint32_t open_pipes(FairShare *share, const uint32_t *flows, uint32_t count)
{
    uint32_t opened = 0, listed = 0;
    for (uint32_t i = 0; i < count; i++) {
        const Span route = route_of(share, flows[i]);
        for (uint32_t at = route.first; at < span_end(route); at++)
            if (pipe_at(share, at)->waiting++ == 0)
                share->heap[opened++].pipe = g_array_index(share->crossings, PipeId, at);
    }
    for (uint32_t i = 0; i < opened; i++) {
        Pipe *pipe = &share->pipes[share->heap[i].pipe];
        pipe->spare_GBps = pipe->GBps;
        pipe->users = (Span){listed, 0};
        listed += pipe->waiting;
        share->heap[i].GBps = pipe->GBps / pipe->waiting;
    }
    g_array_set_size(share->users, listed);
    for (uint32_t i = 0; i < count; i++) {
        const Span route = route_of(share, flows[i]);
        for (uint32_t at = route.first; at < span_end(route); at++) {
            Span *users = &pipe_at(share, at)->users;
            g_array_index(share->users, uint32_t, users->first + users->count++) = i;
        }
    }
    for (uint32_t i = opened / 2; i-- > 0;)
        sift_down(share->heap, opened, i);
    return opened;
}

void fair_share_solve(FairShare *share, const uint32_t *flows, uint32_t count, double *rates_GBps)
{
    for (uint32_t i = 0; i < count; i++)
        rates_GBps[i] = 0;
    uint32_t open = open_pipes(share, flows, count);
    for (uint32_t unfixed = count; unfixed > 0; sift_down(share->heap, open, 0)) {
        Offer *least = &share->heap[0];
        const Pipe *full = &share->pipes[least->pipe];
        if (full->waiting > 0 && full->spare_GBps / full->waiting > least->GBps) {
            least->GBps = full->spare_GBps / full->waiting;
            continue;
        }
        for (uint32_t i = full->users.first; full->waiting > 0; i++) {
            const uint32_t user = g_array_index(share->users, uint32_t, i);
            if (rates_GBps[user] > 0)
                continue;
            rates_GBps[user] = least->GBps;
            unfixed--;
            const Span route = route_of(share, flows[user]);
            for (uint32_t at = route.first; at < span_end(route); at++) {
                pipe_at(share, at)->spare_GBps -= least->GBps;
                pipe_at(share, at)->waiting--;
            }
        }
        *least = share->heap[--open];
    }
}
