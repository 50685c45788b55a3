#include <math.h>
#include <string.h>

#include "network/files/topology_file.h"
#include "network/reach.h"
#include "network/slow_links.h"
#include "network/summary.h"
#include "target.h"

/* The last line also serves as a --slow-link. */
static void slow_a_link(Network *network, const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    char *last_end = strrchr(text, '\n');
    g_autoptr(GPtrArray) lists = g_ptr_array_new();
    g_ptr_array_add(lists, last_end ? last_end + 1 + (last_end[1] == '#') : text);
    slow_links_apply(network, lists, NULL, NULL);
    network_finish(network);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_SEARCHED_CABLES = 10000 };
    static const Cluster cluster = {.gpus_per_node = 2,
                                    .nics_per_node = 2,
                                    .nic_gbps = 400,
                                    .oversubscription = 2,
                                    .pod_oversubscription = 3,
                                    .sites = 1};
    g_autoptr(TextReader) reader = text_reader_new("input", data, size);
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(Network) network = topology_file_read(reader, &cluster, notes, &error);
    check_outcome(network != NULL, error);
    if (!network || network->cables->len > MOST_SEARCHED_CABLES)
        return 0;
    slow_a_link(network, data, size);
    if (network_check_reach(network, notes, NULL)) {
        g_autofree NetworkSummary *summary = network_summarise(network, cluster.gpus_per_node);
        g_assert(isfinite(summary->bisection_GBps));
    }
    return 0;
}
