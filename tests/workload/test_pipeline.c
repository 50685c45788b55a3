/* How one stage of rows becomes a pipeline. */
#include "support/expect.h"
#include "support/simulate.h"

#define ROW(name, ns) name " -1 " #ns " NONE 0 0 NONE 0 0 NONE 0 0\n"

static char *names_on(const Simulation *simulation, uint32_t stage_index, uint32_t chunk)
{
    expect_no_error(simulation->error);
    const Workload *workload = simulation->outcome->workload;
    const Stage *stage = &workload->stages[stage_index];
    Span rows = workload_chunk(workload, stage, 0, chunk);
    GString *names = g_string_new(NULL);
    for (uint32_t i = rows.first; i < span_end(rows); i++)
        g_string_append_printf(names, "%s ", stage_row(stage, i)->name);
    return g_string_free(names, FALSE);
}

static void expect_chunk(const Simulation *simulation, uint32_t stage, uint32_t chunk,
                         const char *expected)
{
    g_autofree char *names = names_on(simulation, stage, chunk);
    expect_text(names, expected);
}

Test(pipeline, rows_go_to_the_stages_that_their_names_say)
{
    g_autofree char *text = workload_text(
        "pp: 3 vpp: 2 ga: 3 pp_comm: 0", ROW("grad_gather", 1) ROW("embedding_grads", 1),
        ROW("embedding_layer", 1) ROW("a1", 1) ROW("b", 1) ROW("a2", 1) ROW("b", 1) ROW("c", 1)
            ROW("final_column", 1) ROW("embedding_norm", 1),
        3, ROW("cross_entropy1", 1) ROW("optimizer1", 1));
    g_autoptr(Simulation) simulation = simulate(text, "");
    expect_chunk(simulation, 0, 0, "embedding_layer a1 b embedding_norm ");
    expect_chunk(simulation, 1, 1, "a2 b c ");
    expect_chunk(simulation, 2, 1, "a2 b c final_column ");
    const Result *result = simulation->result;
    for (uint32_t stage = 0; stage < 3; stage++) {
        expect_equal(find_line(result, stage, "grad_gather")->count, 1);
        expect_equal(find_line(result, stage, "optimizer1")->count, 1);
        expect_equal(find_line(result, stage, "a1")->count, 3);
        expect_equal(find_line(result, stage, "embedding_grads") != NULL, stage == 0);
        expect_equal(find_line(result, stage, "cross_entropy1") != NULL, stage == 2);
    }
    expect_equal(find_line(result, 2, "cross_entropy1")->cells[0].tally.compute_ns, 1);
    expect_contains(simulation->notes, "vpp: 2 is the layer count");
}

Test(pipeline, a_repeated_micro_batch_is_held_once_and_an_odd_one_keeps_its_times)
{
    g_autofree char *text = workload_text("ga: 1000", ROW("embedding_layer", 500) ROW("a", 7),
                                          ROW("embedding_layer", 2) ROW("a", 7), 999, "");
    g_autoptr(Simulation) simulation = simulate(text, "");
    expect_equal(simulation->outcome->workload->stages[0].rows->len, 4);
    expect_equal(simulation->result->stages[0].line_count, 2);
    expect_equal(simulation->result->stages[0].lines[0].count, 1000);
    expect_equal(simulation->result->step_ns, 507 + 999 * 9);
}

Test(pipeline, loss_rows_inside_the_micro_batches_run_in_each)
{
    g_autofree char *text =
        workload_text("ga: 3", "", ROW("embedding_layer", 1) ROW("a", 1) ROW("cross_entropy", 1), 3,
                      ROW("optimizer", 1));
    g_autoptr(Simulation) simulation = simulate(text, "");
    expect_equal(simulation->outcome->workload->variant_count, 1);
    expect_equal(find_line(simulation->result, 0, "cross_entropy")->count, 3);
}

Test(pipeline, without_embeddings_only_repeating_names_are_folded)
{
    g_autofree char *repeating = workload_text("ga: 3", "", ROW("a", 1) ROW("b", 1), 3, "");
    g_autoptr(Simulation) folded = simulate(repeating, "");
    expect_equal(folded->result->micro_batches, 3);
    g_autofree char *different = workload_text("ga: 2", "", ROW("a", 1) ROW("b", 1), 1, "");
    g_autoptr(Simulation) trusted = simulate(different, "");
    expect_equal(trusted->result->micro_batches, 1);
    expect_contains(trusted->notes, "ga: 2, but the rows hold 1 micro-batch");
}

Test(pipeline, a_file_with_no_layers_runs_its_once_rows)
{
    g_autofree char *text =
        workload_text("pp: 2 vpp: 36 ga: 0", ROW("grad_norm", 5), "", 0, ROW("optimizer1", 6));
    g_autoptr(Simulation) simulation = simulate(text, "");
    expect_equal(simulation->result->step_ns, 11);
    expect_contains(simulation->notes, "ga is 0");
}

Test(pipeline, nameless_layers_are_cut_by_compute_time)
{
    g_autofree char *text = workload_text(
        "pp: 2 vpp: 2 ga: 2", "", ROW("a", 900) ROW("b", 300) ROW("c", 300) ROW("d", 300), 2, "");
    g_autoptr(Simulation) simulation = simulate(text, "");
    expect_chunk(simulation, 0, 0, "a ");
    expect_chunk(simulation, 0, 1, "b c d ");
}

Test(pipeline, the_last_and_first_parts_are_the_short_ones)
{
    static const uint32_t shares[][5] = {{3, 3, 3, 3, 2}, {2, 3, 3, 3, 2}, {2, 3, 3, 2, 2}};
    for (uint32_t i = 0; i < G_N_ELEMENTS(shares); i++)
        for (uint32_t part = 0; part < 5; part++)
            expect_equal(workload_even_share(14 - i, 5, part), shares[i][part]);
}

Test(pipeline, inference_is_one_forward_pass_through_the_whole_model)
{
    g_autofree char *text = workload_text("pp: 2 mode: 1 pp_comm: 50", "",
                                          "layer -1 100 NONE 0 7 NONE 0 7 ALLREDUCE 99 0\n", 5, "");
    g_autoptr(Simulation) simulation = simulate(text, "busbw=1");
    expect_equal(simulation->result->step_ns, 5 * 100 + 50);
    expect_equal(simulation->result->stages[0].breakdown.share_ns[SHARE_COMPUTE], 300);
}

Test(pipeline, a_checkpoint_replays_compute_and_forward_collectives)
{
    g_autofree char *text = workload_text(
        "model_parallel_NPU_group: 2 checkpoints: 2 0 1 checkpoint_initiates: 1 3", "",
        ROW("a", 1) "b -1 10 ALLREDUCE 5000 0 NONE 0 0 NONE 0 0\n" ROW("c", 100) ROW("d", 1000), 1,
        "");
    expect_equal(step_ns_of(text, "busbw=1"), 6111 + 5110);
}

Test(pipeline, each_policy_gives_its_columns_their_ranks)
{
    /* On 32 GPUs in nodes of 8. An all-reduce over n ranks takes 2 (n - 1) / n ns a byte. */
    static const struct {
        const char *header;
        int model_ranks;
        int data_ranks;
    } cases[] = {
        {"HYBRID_TRANSFORMER model_parallel_NPU_group: 2", 2, 16},
        {"DATA", 1, 32},
        {"MICRO", 1, 32},
        {"MODEL", 32, 1},
        {"HYBRID_DATA_MODEL", 8, 4},
        {"HYBRID_MODEL_DATA", 4, 8},
        {"HYBRID_DLRM 0", 32, 32},
        {"HYBRID_DLRM_ENHANCED 0", 32, 32},
        {"DISTRIBUTED_INFERENCE", 32, 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = workload_text(
            cases[i].header, "", "a -1 0 ALLREDUCE 32000 0 NONE 0 0 ALLREDUCE 3200000 0\n", 1, "");
        expect_equal(step_ns_of(text, "busbw=1 gpus=32"), 64000 - 64000 / cases[i].model_ranks +
                                                              6400000 -
                                                              6400000 / cases[i].data_ranks);
    }
    expect_equal(
        step_ns_of("HYBRID_CUSTOMIZED 1 a -1 0 NONE 0 0 NONE 0 0 ALLREDUCE 800 0 HYBRID_MODEL_DATA",
                   "busbw=1 gpus=32"),
        1400);
    expect_equal(step_ns_of("HYBRID_DLRM 0 2 a -1 0 BROADCAST 8 0 NONE 0 0 NONE 0 0 b -1 0 "
                            "BROADCAST 70 0 NONE 0 0 NONE 0 0",
                            "busbw=1"),
                 8);
}

Test(pipeline, expert_tokens_use_the_expert_groups)
{
    const char *text = "HYBRID_TRANSFORMER ep: 4 all_gpus: 8 1 "
                       "a -1 0 ALLTOALL_EP 400 0 NONE 0 0 REDUCESCATTER_DP_EP 8000 0";
    g_autoptr(Simulation) simulation = simulate(text, "busbw=1");
    const int64_t *share_ns = simulation->result->breakdown.share_ns;
    expect_equal(share_ns[SHARE_EXPOSED + TRAFFIC_EP], 300);
    expect_equal(share_ns[SHARE_EXPOSED + TRAFFIC_DP], 4000);
}

Test(pipeline, astra_sim_gathers_count_one_shard)
{
    const char *text = "MODEL 1 a -1 0 ALLGATHER 80 0 NONE 0 0 NONE 0 0";
    expect_equal(step_ns_of(text, "busbw=1"), 7 * 80);
    expect_equal(step_ns_of(text, "busbw=1 all-gather-size=whole"), 70);
}

Test(pipeline, what_a_file_leaves_out_gets_a_default_and_names_its_flag)
{
    g_autofree char *text = workload_text(
        "model_parallel_NPU_group: 4 pp: 2",
        "embedding_layer -1 9 ALLREDUCE 4096 0 NONE 0 0 NONE 0 0\n", ROW("a", 5), 1, "");
    g_autoptr(Simulation) simulation = simulate(text, "");
    expect_equal(simulation->result->layout.gpus, 64);
    expect_equal(simulation->outcome->workload->pp_bytes, 4096);
    expect_contains(simulation->notes, "--gpus");
    expect_contains(simulation->notes, "--vpp");
    expect_contains(simulation->notes, "--pp-bytes");
}
