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
