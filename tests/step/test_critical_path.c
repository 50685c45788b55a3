#include "support/expect.h"
#include "support/simulate.h"

#define EMBEDDING "embedding_layer -1 0 NONE 0 0 NONE 0 0 NONE 0 0\n"

static CriticalPath *path_of(const Simulation *simulation)
{
    expect_no_error(simulation->error);
    Playback playback = job_outcome_playback(simulation->outcome);
    return critical_path_find(&playback, NULL, NULL);
}

Test(critical_path, goes_through_every_stage_and_dwells_on_the_slowest)
{
    /* Enough micro-batches that the common past is summed up on the way. */
    enum { BATCHES = 30000 };
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 1 pp: 3 vpp: 1 all_gpus: 3 pp_comm: 10", "",
                      EMBEDDING "layer -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 0\n", BATCHES, "");
    g_autoptr(Simulation) simulation = simulate(text, "busbw=1 overlap=pp slow-gpu=2=2");
    g_autoptr(CriticalPath) path = path_of(simulation);
    expect_equal(path->breakdown.share_ns[SHARE_COMPUTE], BATCHES * 6000 + 2 * 3000);
    expect_equal(path->breakdown.share_ns[SHARE_EXPOSED + TRAFFIC_PP], 4 * 10);
    expect_equal(path->stage_ns[0], 3000 + 10);
    expect_equal(path->stage_ns[2], BATCHES * 6000 + 10);
}

Test(critical_path, leaves_out_compute_that_a_queue_of_collectives_hides)
{
    /* Going backward, b's gradient takes 5000 ns on the wire, and a's queues behind it. */
    g_autofree char *text = workload_text("model_parallel_NPU_group: 1 pp: 1 all_gpus: 2", "",
                                          "a -1 100 NONE 0 1000 NONE 0 0 ALLREDUCE 300 0\n"
                                          "b -1 100 NONE 0 2000 NONE 0 0 ALLREDUCE 5000 0\n",
                                          1, "");
    g_autoptr(Simulation) simulation = simulate(text, "busbw=1");
    g_autoptr(CriticalPath) path = path_of(simulation);
    expect_equal(simulation->result->breakdown.share_ns[SHARE_COMPUTE], 3200);
    expect_equal(path->breakdown.share_ns[SHARE_COMPUTE], 2200);
    expect_equal(path->breakdown.share_ns[SHARE_EXPOSED + TRAFFIC_DP], 5300);
    const PathPart *longest = &g_array_index(path->parts, PathPart, 0);
    expect_text(longest->name, "b");
    expect_equal(longest->phase, PHASE_WEIGHT_GRAD);
    expect_equal(longest->time_ns, 5000);
}
