/* At busbw=1, over the two ranks of TP, an all-reduce takes 1 ns a byte and a gather half that. */
#include "support/expect.h"
#include "support/simulate.h"

static void check(const char *rows, int64_t written_ns, int64_t repaired_ns, const char *note)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 2 pp: 1 all_gpus: 8", "", rows, 1, "");
    g_autoptr(Simulation) written = simulate(text, "busbw=1 overlap=none");
    expect_equal(written->result->step_ns, written_ns);
    expect_contains(written->notes, note);
    expect_equal(step_ns_of(text, "busbw=1 overlap=none repair=yes"), repaired_ns);
}

Test(faults, layernorm_carrying_the_weights_is_dropped)
{
    check("layernorm -1 0 NONE 0 0 ALLREDUCE 2e9 0 NONE 0 0\n", 2000000000, 0,
          "--repair removes 2.000 s");
}

Test(faults, missing_backward_traffic_is_added)
{
    check("mlp_layer -1 0 ALLREDUCE 1000 0 NONE 0 0 NONE 0 0\n", 1000, 2000,
          "--repair adds 1.000 us");
    check("mlp_column -1 0 ALLGATHER 1000 0 REDUCESCATTER 0 0 NONE 0 0\n"
          "mlp_row -1 0 REDUCESCATTER 1000 0 NONE 1000 0 NONE 0 0\n",
          1000, 2000, "backward TP traffic is missing");
}

Test(faults, the_parameter_gather_moves_to_dp)
{
    check("grad_norm -1 0 ALLGATHER 4000 0 NONE 0 0 NONE 0 0\n", 2000, 3000,
          "--repair adds 1.000 us");
}

Test(faults, placeholder_times_are_pointed_out)
{
    check("a -1 1 ALLREDUCE 997 1 NONE 0 1 NONE 0 0\n", 1000, 1000,
          "these 1.000 us are communication alone");
}

Test(faults, a_sound_file_has_none)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 2 pp: 1 all_gpus: 8",
                      "grad_param_comm -1 0 NONE 0 0 NONE 0 0 REDUCESCATTER 4e9 0\n"
                      "layernorm -1 0 NONE 0 0 ALLREDUCE 65536 0 NONE 0 0\n",
                      "mlp_column -1 5 NONE 0 5 ALLREDUCE 1000 5 NONE 0 0\n"
                      "mlp_row -1 5 ALLREDUCE 1000 5 NONE 0 5 NONE 0 0\n",
                      2, "");
    g_autoptr(Simulation) simulation = simulate(text, "repair=yes");
    expect_text(simulation->notes, "");
}
