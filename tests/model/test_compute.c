#include "gpt.h"
#include "model/kernels.h"

/* Nothing is lost but to tiles and waves. */
static const Gpu ideal = {.bf16_tflops = 1000,
                          .fp8_tflops = 2000,
                          .fp8_share = 1,
                          .hbm_GBps = 1e12,
                          .hbm_efficiency = 1,
                          .sms = 128,
                          .gemm_efficiency = 1,
                          .wave_share = 1,
                          .misaligned_share = 0.25,
                          .attention_efficiency = 1};

static double product_ns(const Gpu *gpu, Product product)
{
    return kernels_product_ns(&(Kernels){gpu}, product);
}

Test(compute, a_product_of_whole_waves_runs_at_the_peak)
{
    const double peak_ns = 2.0 * 2048 * 2048 * 4096 / 1e6;
    expect_near(product_ns(&ideal, (Product){2048, 2048, 4096, 1}), peak_ns, 1e-3);
    expect_near(product_ns(&ideal, (Product){2048, 2048, 4096, 1, true}), peak_ns / 2, 1e-3);
    expect_near(product_ns(&ideal, (Product){2048, 2048, 4095, 1}), 4 * peak_ns * 4095 / 4096,
                1e-3);
    /* One more row makes 272 small tiles, and so three half-size waves. */
    expect_near(product_ns(&ideal, (Product){2049, 2048, 4096, 1}), 1.5 * peak_ns / 0.92, 1e-3);
}

Test(compute, a_thin_product_is_bound_by_memory)
{
    Gpu gpu = ideal;
    gpu.hbm_GBps = 1;
    expect_near(product_ns(&gpu, (Product){8, 4096, 4096, 1, false, 2}) / (2 * 4096 * (4096 + 16)),
                1, 1e-6);
}

Test(compute, flash_attention_computes_half_the_square)
{
    const Kernels kernels = {&ideal, &(Stack){.attention_share = 1}, true};
    const AttentionShape shape = {.heads = a,
                                  .queries = s,
                                  .context = s,
                                  .piece = s,
                                  .qk_dim = 128,
                                  .v_dim = 128,
                                  .keys = s / 2};
    expect_near(kernels_flash_ns(&kernels, shape, false), 2 * s * s * h / 1e6, 1e-3);
    expect_near(kernels_flash_ns(&kernels, shape, true), 5 * s * s * h / 1e6, 1e-3);
}

/* With all else made free, the operators' FLOPs must add up to the model's. */
Test(compute, a_perfect_gpu_has_an_mfu_of_one)
{
    static const char *const models[] = {"llama3-8b", "gpt3-175b", "mixtral-8x7b", "deepseek-v3"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autofree char *flags =
            g_strdup_printf("model=%s seq=1024 global-batch=1 gpus=1 set=bf16_tflops=1 "
                            "set=hbm_GBps=1e6 set=gemm_efficiency=1 "
                            "set=gemm_depth=0 set=wave_share=0 set=expert_rows=0 "
                            "set=attention_efficiency=1 set=attention_ramp_tokens=0 "
                            "set=attention_tail=0 set=megatron-core.attention_share=1",
                            models[i]);
        g_autoptr(Simulation) simulation = simulate(NULL, flags);
        expect_no_error(simulation->error);
        /* Flash attention computes its scores again, which MFU does not count. */
        expect_near(job_outcome_mfu(simulation->outcome), 0.995, 0.005);
    }
}
