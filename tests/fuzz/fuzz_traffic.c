#include <math.h>

#include "network/traffic.h"
#include "target.h"

enum { NICS = 16, LEAVES = 4 };

static Network *small_network(void)
{
    Network *network = network_new();
    network_add_host(network, NULL, NICS);
    const uint32_t spine = network_add_switch(network, NULL);
    for (uint32_t i = 0; i < LEAVES; i++)
        network_add_cable(network, (Cable){{network_add_switch(network, NULL), spine}, 25, 500});
    for (uint32_t nic = 0; nic < NICS; nic++)
        network_add_cable(network, (Cable){{nic, spine + 1 + nic % LEAVES}, 12.5, 500});
    network_finish(network);
    return network;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(TrafficFile) traffic = traffic_file_read(reader, &error);
    check_outcome(traffic != NULL, error);
    if (!traffic)
        return 0;
    g_autoptr(Network) network = small_network();
    g_autoptr(TrafficResult) result = traffic_run(
        traffic, network, size % 2 ? ROUTING_ECMP : ROUTING_ADAPTIVE, 1, NULL, NULL, &error);
    check_outcome(result != NULL, error);
    g_assert(!result || (result->first_end_ns > 0 && isfinite(result->utilisation)));
    return 0;
}
