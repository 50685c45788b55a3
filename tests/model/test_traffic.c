#include "gpt.h"

#define TP GPT "global-batch=2 tp=8 gpus=8"

Test(traffic, tp_reduces_four_times_a_layer_and_six_with_recompute)
{
    const double tensor = 2 * s * b * h;
    const double loss = 3 * 4 * s * b;
    /* The embedding and the head add one each. */
    expect_equal(traffic_bytes(TP " no-sequence-parallel=yes", "", GROUP_TP, COLLECTIVE_ALL_REDUCE),
                 (4 * layers + 2) * tensor + loss);
    expect_equal(traffic_bytes(TP " no-sequence-parallel=yes recompute=full", "", GROUP_TP,
                               COLLECTIVE_ALL_REDUCE),
                 (6 * layers + 2) * tensor + loss);
}

Test(traffic, sequence_parallelism_gathers_again_for_the_weight_gradient)
{
    const double tensor = 2 * s * b * h;
    expect_equal(traffic_bytes(TP, "mlp", GROUP_TP, COLLECTIVE_REDUCE_SCATTER),
                 2 * layers * tensor);
    expect_equal(traffic_bytes(TP, "mlp", GROUP_TP, COLLECTIVE_ALL_GATHER), 3 * layers * tensor);
}

#define LLAMA "model=llama3-8b seq=4096 gpus=16 global-batch=48"

Test(traffic, dp_moves_each_weight_once_a_step_or_once_a_pass)
{
    const double weights = 8030261248;
    const double passes = 3;
    expect_near(traffic_bytes(LLAMA " zero=0", "", GROUP_DP, COLLECTIVE_ALL_REDUCE) / weights, 4,
                1e-4);
    expect_near(traffic_bytes(LLAMA " gradients=16-bit", "", GROUP_DP, COLLECTIVE_REDUCE_SCATTER) /
                    weights,
                2, 1e-4);
    expect_near(traffic_bytes(LLAMA, "", GROUP_DP, COLLECTIVE_ALL_GATHER) / weights, 2, 1e-4);
    expect_near(traffic_bytes(LLAMA " zero=3", "", GROUP_DP, COLLECTIVE_REDUCE_SCATTER) / weights,
                2 * passes, 1e-4);
    expect_near(traffic_bytes(LLAMA " zero=3 stack=torch-compile", "", GROUP_DP,
                              COLLECTIVE_REDUCE_SCATTER) /
                    weights,
                4 * passes, 1e-4);
    expect_near(traffic_bytes(LLAMA " zero=3", "", GROUP_DP, COLLECTIVE_ALL_GATHER) / weights,
                2 * 2 * passes, 1e-4);
}

Test(traffic, cp_passes_keys_and_values_or_exchanges_heads)
{
    const double calls = 32 * 12;
    const double keys_and_values = 2 * 4096 * 2 * 1024;
    expect_equal(traffic_bytes(LLAMA " cp=4", "", GROUP_CP, COLLECTIVE_ALL_GATHER),
                 2 * calls * keys_and_values);
    expect_equal(traffic_bytes(LLAMA " cp=4", "", GROUP_CP, COLLECTIVE_REDUCE_SCATTER),
                 calls * keys_and_values);
    expect_equal(traffic_bytes(LLAMA " cp=4 cp-comm=alltoall", "", GROUP_CP, COLLECTIVE_ALLTOALL),
                 2 * calls * 2 * 1024 * (2 * 4096 + 2 * 1024));
}

Test(traffic, experts_exchange_each_routed_token_four_times)
{
    const char *flags = "model=mixtral-8x7b seq=4096 gpus=16 global-batch=16 ep=8";
    expect_equal(traffic_bytes(flags, "", GROUP_EP, COLLECTIVE_ALLTOALL),
                 32.0 * 4 * 2 * 4096 * 2 * 4096);
    expect_equal(traffic_bytes(flags, "", GROUP_DP_EP, COLLECTIVE_REDUCE_SCATTER),
                 4.0 * 32 * 3 * 4096 * 14336);
}

Test(traffic, stages_send_their_share_of_the_stream)
{
    g_autoptr(Simulation) simulation = simulate(NULL, GPT "global-batch=16 tp=8 pp=4 gpus=32");
    expect_equal(simulation->outcome->workload->pp_bytes, 2 * s * b * h / 8);
}
