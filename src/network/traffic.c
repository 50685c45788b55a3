#include "network/traffic.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"
#include "network/loads.h"
#include "network/transfers.h"

/* InfiniBand and RoCE carry at most 4 KiB a packet. RoCE's headers and checksums take 62 bytes of
 * it, and htsim's 64. An acknowledgement is a bare header. */
#define PAYLOAD_BYTES 4096.0
#define HEADER_BYTES 64.0

typedef struct {
    const TrafficFile *traffic;
    const Network *network;
    Router *router;
    FairShare *share;
    Loads *loads;
    Transfer *transfers;
    double *times_ns; /* by flow: first its round trip, and then its end */
    bool has_latency;
} Run;

static GArray *list_nics(const Network *network)
{
    GArray *nics = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t host = 0; host < network->hosts->len; host++) {
        const Span span = network_host(network, host)->nics;
        for (uint32_t nic = span.first; nic < span_end(span); nic++)
            g_array_append_val(nics, nic);
    }
    return nics;
}

static bool lay_flows(Run *run, uint32_t seed, GError **error)
{
    const TrafficFile *traffic = run->traffic;
    g_autoptr(GArray) nics = list_nics(run->network);
    if (traffic->endpoints > nics->len)
        return fail_at(error, ((Place){traffic->source}),
                       "Nodes is %u; expected at most the %u NICs of the network",
                       traffic->endpoints, nics->len);
    for (uint32_t i = 0; i < traffic->flows->len; i++) {
        const TrafficFlow *flow = &g_array_index(traffic->flows, TrafficFlow, i);
        const uint32_t from = g_array_index(nics, uint32_t, flow->from);
        const uint32_t to = g_array_index(nics, uint32_t, flow->to);
        Path path;
        if (!router_find(run->router, from, to, (uint64_t)seed << 32 | i, &path)) {
            g_autofree char *sender = network_vertex_name(run->network, from);
            g_autofree char *receiver = network_vertex_name(run->network, to);
            return fail_at(error, ((Place){traffic->source, flow->line}),
                           "there is no way from %s to %s; expected NICs that switches join",
                           sender, receiver);
        }
        const double bytes = (double)flow->bytes;
        run->transfers[i] =
            (Transfer){flow->start_ns, bytes + HEADER_BYTES * ceil(bytes / PAYLOAD_BYTES)};
        run->times_ns[i] = 2 * path.latency_ns + path.forwarding_ns_per_byte *
                                                     (MIN(bytes, PAYLOAD_BYTES) + 2 * HEADER_BYTES);
        run->has_latency |= path.latency_ns > 0;
        fair_share_add_flow(run->share, path.pipes, path.count);
        loads_add(run->loads, &path, run->transfers[i].bytes);
    }
    return true;
}

static TrafficResult *finish_flows(Run *run, Progress *progress, Notes *notes, GError **error)
{
    const uint32_t count = run->traffic->flows->len;
    progress_begin(progress, "running flows", count);
    const double held_share =
        transfers_finish(run->share, run->transfers, USUAL_TRANSFER_EFFORT, progress);
    if (!progress_check(progress, error))
        return NULL;
    double bytes = 0, first_start_ns = HUGE_VAL, last_start_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        run->times_ns[i] += run->transfers[i].end_ns;
        bytes += (double)g_array_index(run->traffic->flows, TrafficFlow, i).bytes;
        first_start_ns = MIN(first_start_ns, run->transfers[i].start_ns);
        last_start_ns = MAX(last_start_ns, run->transfers[i].start_ns);
    }
    qsort(run->times_ns, count, sizeof(double), order_doubles);
    const double *ends_ns = run->times_ns;
    if (ends_ns[count - 1] > (double)LIMIT_TIME_NS) {
        error_set_at(error, (Place){run->traffic->source},
                     "the flows take too long; expected at most %d days", LIMIT_TIME_DAYS);
        return NULL;
    }
    if (held_share > 0)
        notes_add(notes,
                  "with this many flows, rates are held for up to %.2g%% of a typical flow's "
                  "duration, so a flow may end about that much late",
                  100 * held_share);
    if (last_start_ns > 0)
        notes_add(notes, "the start times of %s are read as picoseconds", run->traffic->source);
    if (!run->has_latency)
        notes_add(notes, "the cables on these paths have no stated latency, so none is counted");
    const Bottleneck busiest = loads_bottleneck(run->loads);
    TrafficResult *result = g_new(TrafficResult, 1);
    *result = (TrafficResult){
        .flows = count,
        .bytes = bytes,
        .first_end_ns = ends_ns[0],
        .median_end_ns = ends_ns[(count - 1) / 2],
        .p99_end_ns = ends_ns[count - 1 - count / 100],
        .last_end_ns = ends_ns[count - 1],
        .busiest_link = router_pipe_name(run->router, busiest.pipe),
        .utilisation = MIN(1, busiest.drain_ns / (ends_ns[count - 1] - first_start_ns)),
    };
    return result;
}

TrafficResult *traffic_run(const TrafficFile *traffic, const Network *network, Routing routing,
                           uint32_t seed, Progress *progress, Notes *notes, GError **error)
{
    g_autoptr(Router) router = router_new(network, routing);
    g_autoptr(FairShare) share = fair_share_for_router(router);
    g_autoptr(Loads) loads = loads_new(router);
    g_autofree Transfer *transfers = g_new0(Transfer, traffic->flows->len);
    g_autofree double *times_ns = g_new0(double, traffic->flows->len);
    Run run = {traffic, network, router, share, loads, transfers, times_ns};
    TrafficResult *result =
        lay_flows(&run, seed, error) ? finish_flows(&run, progress, notes, error) : NULL;
    if (result)
        result->routing = routing;
    if (result && routing == ROUTING_ECMP)
        notes_add(notes,
                  "which flows collide under ECMP is chance; --network-seed hashes them anew");
    return result;
}

void traffic_result_free(TrafficResult *result)
{
    g_free(result->busiest_link);
    g_free(result);
}
