#include <string.h>

#include "comm/comm.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/simulate.h"

#define GIB_PER_GB 1.073741824

static BusbwTable table_of(const char *text, GError **error)
{
    BusbwTable table = {0};
    g_autoptr(TextReader) reader = text_reader_new("b.yaml", text, strlen(text));
    busbw_table_read(reader, &table, error);
    return table;
}

Test(busbw, reads_simais_own_layout_and_real_yaml_alike)
{
    static const char *const texts[] = {
        "test\nTP:\nallreduce,: 300\nalltoall,: null\nPP:\nbusbw: 47.5",
        "---\n# ours\ntp:\n  \"all_reduce\": '300'  # measured\n  alltoall: ~\n\nPP :\n  busbw: "
        "4.75e1\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        BusbwTable table = table_of(texts[i], NULL);
        expect_near(table.rate_GBps[BUSBW_TP][COLLECTIVE_ALL_REDUCE], 300 * GIB_PER_GB, 1e-9);
        expect_near(table.rate_GBps[BUSBW_TP][COLLECTIVE_ALLTOALL], 0, 0);
        expect_near(table.rate_GBps[BUSBW_PP][COLLECTIVE_SENDRECV], 47.5 * GIB_PER_GB, 1e-9);
    }
}

Test(busbw, a_bad_file_is_refused_at_its_line)
{
    static const char *const cases[][2] = {
        {"TP:\nallreduce: fast\n", "b.yaml:2: allreduce: 'fast' is not a number"},
        {"TP:\nallreduce: 0\n", "b.yaml:2: allreduce: '0' is out of range"},
        {"TP:\nallreduce: 47,5\n", "has a comma"},
        {"TP:\nallreduc: 1\n", "did you mean 'allreduce'?"},
        {"TP:\nallreduce: 1\nallreduce: 2\n", "b.yaml:3: allreduce has two values under TP"},
        {"allreduce: 1\n", "b.yaml:1: allreduce stands before any section"},
        {"test\n", "holds no bandwidth"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        table_of(cases[i][0], &error);
        expect_contains(error ? error->message : NULL, cases[i][1]);
    }
}

Test(busbw, each_group_takes_its_section_and_the_default_model_fills_gaps)
{
    scratch_write("b.yaml", "TP:\nallreduce: 1\nEP:\nreducescatter: 2\nDP:\nreducescatter: 9\n");
    const char *text =
        "HYBRID_TRANSFORMER model_parallel_NPU_group: 2 ep: 2 pp: 1 all_gpus: 8 1 "
        "a -1 0 ALLREDUCE 1073741824 0 ALLGATHER 8 0 REDUCESCATTER_DP_EP 1073741824 0";
    g_autoptr(Simulation) simulation = simulate(text, "busbw=b.yaml");
    const Cell *cells = simulation->result->stages[0].lines[0].cells;
    expect_equal(cells[PHASE_FORWARD].tally.comm_ns, 1000000000);
    expect_equal(cells[PHASE_WEIGHT_GRAD].tally.comm_ns, 250000000);
    expect(cells[PHASE_INPUT_GRAD].tally.comm_ns > 0);
    expect_contains(simulation->notes, "no figure for all_gather on the tp group");
}
