#include "gpt.h"

/* With all else made free, the operators' FLOPs must add up to the model's. */
Test(compute, a_perfect_gpu_has_an_mfu_of_one)
{
    static const char *const models[] = {"llama3-8b", "gpt3-175b", "mixtral-8x7b", "deepseek-v3"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autofree char *flags = g_strdup_printf(
            "model=%s seq=1024 global-batch=1 gpus=1 set=bf16_tflops=1 "
            "set=hbm_GBps=1e6 set=sm_GBps=0 set=gemm_efficiency=1 "
            "set=gemm_depth=0 set=wave_share=0 set=expert_us=0 set=sustained_clock=1 "
            "set=softmax_share=0 set=attention_backward_share=1 "
            "set=attention_efficiency=1 set=attention_ramp_tokens=0 "
            "set=attention_tail=0 set=megatron-core.attention_share=1",
            models[i]);
        g_autoptr(Simulation) simulation = simulate(NULL, flags);
        expect_no_error(simulation->error);
        /* Flash attention computes its scores again, which MFU does not count. */
        expect_near(job_outcome_mfu(simulation->outcome), 0.995, 0.005);
    }
}

static double b200_step_ns(const char *keys)
{
    g_autofree char *flags = g_strconcat(
        "model=llama3-8b seq=4096 global-batch=1 gpus=1 cluster=dgx-b200 cuda-graphs=full "
        "set=bf16_tflops=100 set=kernel_us=0 ",
        keys, NULL);
    g_autoptr(Simulation) simulation = simulate(NULL, flags);
    expect_no_error(simulation->error);
    return (double)simulation->result->step_ns;
}

Test(compute, memory_bound_kernels_leave_power_to_arithmetic)
{
    double burst_ns = b200_step_ns("set=sustained_clock=1 set=spare_power_share=0");
    expect_near(b200_step_ns("set=sustained_clock=1 set=spare_power_share=1"), burst_ns, 1);
    /* Where arithmetic loses far more than there is to spare, all that is spare is used. */
    double throttled_ns = b200_step_ns("set=sustained_clock=0.5 set=spare_power_share=0");
    double half_ns = b200_step_ns("set=sustained_clock=0.5 set=spare_power_share=0.5");
    double whole_ns = b200_step_ns("set=sustained_clock=0.5 set=spare_power_share=1");
    expect(half_ns < throttled_ns);
    expect_near((throttled_ns - whole_ns) / (throttled_ns - half_ns), 2, 0.02);
    /* Where it loses far less, it wins nearly all of it back, and no more. */
    double lost_ns = b200_step_ns("set=sustained_clock=0.999 set=spare_power_share=0") - burst_ns;
    double left_ns = b200_step_ns("set=sustained_clock=0.999 set=spare_power_share=1") - burst_ns;
    expect_near(left_ns / lost_ns, 0.01, 0.01);
}
