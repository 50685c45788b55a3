/* Closed forms. One GiB at B GiB/s takes 1/B seconds, times k (n - 1) / n. */
#include "support/expect.h"
#include "support/program.h"

#define GIB "1073741824"
#define TP(size) "model_parallel_NPU_group: " #size " "
#define ONE_STAGE "pp: 1 vpp: 1 ga: 1"
#define FORWARD(token, bytes) "layer -1 0 " token " " bytes " 0 NONE 0 0 NONE 0 100"
#define WEIGHTS(token, bytes) "layer -1 0 NONE 0 0 NONE 0 0 " token " " bytes " 100"
#define COMPUTE_6_MS "layer -1 1000000 NONE 0 2000000 NONE 0 3000000 NONE 0 100"
#define MANUAL " -g_p_s 8 -busbw busbw.yaml"
#define AUTOMATIC " -g_p_s 8 -nv 200 -nic 25 -n_p_s 8"

/* With NULL for `note` there must be none. */
static void expect_total(double total_s, const char *note, const char *keys, const char *row,
                         const char *flags)
{
    scratch_write("busbw.yaml", "title\nTP:\nallreduce,: 100\nallgather,: 50\nreducescatter,: 70\n"
                                "DP:\nallreduce,: null\nallgather,: 20\n"
                                "EP:\nallgather,: 10\nalltoall,: 40\nPP:\nbusbw: 8\n");
    g_autofree char *text =
        g_strdup_printf("HYBRID_TRANSFORMER_FWD_IN_BCKWD %s\n1\n%s\n", keys, row);
    scratch_write("w.txt", text);
    g_autoptr(json_object) result = shell_json("stepsim simai -w w.txt --format json %s", flags);
    expect_near_at(row, json_number(result, "/total_us"), total_s * 1e6, 0.002);
    if (note)
        expect_contains(json_text(result, "/notes"), note);
    else
        expect_equal_at(json_text(result, "/notes"), (int64_t)json_length(result, "/notes"), 0);
}

Test(simai_arithmetic, manual_rates_come_from_the_file)
{
    expect_total(1.5 / 100, NULL, TP(4) ONE_STAGE, FORWARD("ALLREDUCE", GIB), "-g 16" MANUAL);
    expect_total(0.75 / 20, NULL, TP(4) ONE_STAGE, WEIGHTS("ALLGATHER", GIB), "-g 16" MANUAL);
    expect_total(0.5 / 10, NULL, TP(4) "ep: 2 " ONE_STAGE, WEIGHTS("ALLGATHER_DP_EP", GIB),
                 "-g 16" MANUAL);
    expect_total(0.5 / 40, NULL, TP(4) "ep: 2 " ONE_STAGE, FORWARD("ALLTOALL_EP", GIB),
                 "-g 16" MANUAL);
}

Test(simai_arithmetic, manual_quirks_are_matched_and_said)
{
    expect_total(0.75 / 50, "TP reducescatter runs at the bandwidth of TP allgather",
                 TP(4) ONE_STAGE, FORWARD("REDUCESCATTER", GIB), "-g 16" MANUAL);
    expect_total(0, "TP is above -g_p_s", TP(16) "ep: 2 " ONE_STAGE, FORWARD("ALLTOALL_EP", GIB),
                 "-g 32" MANUAL);
    expect_total(0, "on one server", TP(2) ONE_STAGE, WEIGHTS("ALLGATHER", GIB), "-g 8" MANUAL);
    expect_total(0, "BROADCAST costs nothing", TP(4) ONE_STAGE, FORWARD("BROADCAST", GIB),
                 "-g 16" MANUAL);
    expect_total(4096 / 1073741824.0 / 100, "raised", TP(2) ONE_STAGE, FORWARD("ALLREDUCE", "4"),
                 "-g 16" MANUAL);
}

Test(simai_arithmetic, a_null_all_reduce_takes_the_all_gather_rate)
{
    expect_total(1.5 / 20, "taking its allgather", TP(4) ONE_STAGE, WEIGHTS("ALLREDUCE", GIB),
                 "-g 16" MANUAL);
}

Test(simai_arithmetic, automatic_rates_follow_the_shape)
{
    expect_total(1.5 / 200, NULL, TP(4) ONE_STAGE, FORWARD("ALLREDUCE", GIB), "-g 16" AUTOMATIC);
    expect_total(0.75 / (2 * 25), NULL, TP(4) ONE_STAGE, WEIGHTS("ALLGATHER", GIB),
                 "-g 16" AUTOMATIC);
    expect_total(1.5 / 240, NULL, TP(4) ONE_STAGE, FORWARD("ALLREDUCE", GIB),
                 "-g 16 -g_p_s 8 -n_p_s 8 -g_type A100");
}

Test(simai_arithmetic, small_messages_take_a_fixed_time_or_none)
{
    expect_total(12e-6, NULL, TP(4) ONE_STAGE, FORWARD("ALLREDUCE", "8192"), "-g 4" AUTOMATIC);
    expect_total(0, "costs nothing on 6 ranks", TP(6) ONE_STAGE, FORWARD("ALLREDUCE", "8192"),
                 "-g 6" AUTOMATIC);
}

Test(simai_arithmetic, a_group_with_less_than_one_nic_takes_its_share)
{
    expect_total(0.5 / (25.0 / 4), "fewer NICs than groups", TP(8) ONE_STAGE,
                 WEIGHTS("ALLGATHER", GIB), "-g 16" AUTOMATIC " -n_p_s 2");
}

Test(simai_arithmetic, a_size_past_the_efficiency_table_runs_at_peak)
{
    expect_total(32 * 0.75 / 200, "end at 16 GiB", TP(4) ONE_STAGE,
                 FORWARD("ALLGATHER", "34359738368"), "-g 4" AUTOMATIC);
}

Test(simai_arithmetic, a_group_of_one_is_free)
{
    expect_total(0, "TP is 1", TP(1) ONE_STAGE, FORWARD("ALLREDUCE", GIB), "-g 4" AUTOMATIC);
}

Test(simai_arithmetic, overlap_scales_the_exposed_time)
{
    expect_total(1.5 / 100 * 0.25, NULL, TP(4) ONE_STAGE, FORWARD("ALLREDUCE", GIB),
                 "-g 16 --tp-overlap-ratio 0.75 -dp_o 1 -ep_o 1" MANUAL);
}

Test(simai_arithmetic, the_pipeline_adds_a_bubble_and_transfers)
{
    const char *keys = TP(1) "pp: 4 vpp: 2 ga: 3 pp_comm: " GIB;
    double stage_s = 6e-3 * (1 + 3.0 / (2 * 3));
    expect_total(stage_s, NULL, keys, COMPUTE_6_MS, "-g 4" MANUAL);
    expect_total(stage_s + 12.0 / 8 * 0.5, "leaves out", keys, COMPUTE_6_MS,
                 "-g 4 -pp_o 0.5" MANUAL);
    expect_total(stage_s + 12.0 / 25, "one NIC", keys, COMPUTE_6_MS, "-g 4 -pp_o 0" AUTOMATIC);
}

Test(simai_arithmetic, gaps_in_the_header_are_filled)
{
    expect_total(6e-3, "no pp", TP(8), COMPUTE_6_MS, "-g 8" AUTOMATIC);
    expect_total(9e-3, "no vpp", TP(1) "pp: 2 ga: 2", COMPUTE_6_MS, "-g 8" AUTOMATIC);
    expect_total(9e-3, "ga: 0", TP(1) "pp: 2 vpp: 2 ga: 0", COMPUTE_6_MS, "-g 8" AUTOMATIC);
    expect_total(0.75 / 20, "header's 16 GPUs", TP(4) "all_gpus: 16 " ONE_STAGE,
                 WEIGHTS("ALLGATHER", GIB), MANUAL);
}
