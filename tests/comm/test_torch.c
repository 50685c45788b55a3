#include "comm/comm.h"
#include "reference.h"
#include "support/expect.h"

Test(torch, gives_inductors_own_times)
{
    g_autoptr(Table) table = reference_load("torch-reference.csv");
    for (ReferenceRow row = {table}; row.index < table_row_count(table); row.index++) {
        Cluster cluster = {
            .intra_node_bw_GiBps = reference_real(row, "intra_node_bw"),
            .inter_node_bw_GiBps = reference_real(row, "inter_node_bw"),
            .gpu.compute_capability = g_str_equal(reference_text(row, "gpu"), "V100") ? 7 : 9,
        };
        uint32_t ranks = (uint32_t)reference_whole(row, "ranks");
        uint32_t nodes = (ranks - 1) / (uint32_t)reference_whole(row, "gpus_per_node") + 1;
        CommCall call = {{reference_kind(row), GROUP_DP, reference_whole(row, "bytes")},
                         {ranks, nodes, nodes}};
        CommCost cost = comm_cost(&(Comm){.cluster = &cluster, .model = COMM_TORCH}, &call, NULL);
        reference_expect_near(row, "latency_ms", cost.latency_ns / 1e6, 1e-9);
        reference_expect_near(row, "time_ms", (cost.latency_ns + cost.transfer_ns) / 1e6, 1e-9);
    }
}
