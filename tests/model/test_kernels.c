#include <math.h>

#include "cluster/cluster_file.h"
#include "model/kernels.h"
#include "support/expect.h"
#include "support/program.h"

/* Nothing is lost but to tiles and waves. A nanosecond is a million FLOPs. */
static const Gpu ideal = {.bf16_tflops = 1000,
                          .fp8_tflops = 2000,
                          .fp4_tflops = 4000,
                          .fp8_share = 1,
                          .fp4_share = 1,
                          .hbm_GBps = 1e12,
                          .hbm_efficiency = 1,
                          .sms = 128,
                          .sustained_clock = 1,
                          .sustained_fp4 = 1,
                          .gemm_efficiency = 1,
                          .wave_share = 1,
                          .attention_efficiency = 1,
                          .attention_backward_share = 1};
static const Stack plain = {.attention_share = 1};
static const Product square = {2048, 2048, 4096, 1};
static const double square_ns = 2.0 * 2048 * 2048 * 4096 / 1e6;

static double product_ns(const Gpu *gpu, Product product)
{
    return kernels_product_ns(&(Kernels){gpu}, product);
}

static double flash_ns(const Gpu *gpu, AttentionShape shape, bool is_backward)
{
    return kernels_flash_ns(&(Kernels){gpu, &plain, true}, shape, is_backward);
}

static AttentionShape causal(double heads, double seq, double width)
{
    return (AttentionShape){.heads = heads,
                            .queries = seq,
                            .context = seq,
                            .keys = seq / 2,
                            .piece = seq,
                            .qk_dim = width,
                            .v_dim = width};
}

static Gpu shipped(const char *name)
{
    g_autoptr(Ini) overrides = ini_new(NULL);
    ini_set(overrides, "gpu", name, 0);
    Cluster cluster;
    expect(cluster_load("dgx-h100", overrides, NULL, &cluster, NULL));
    return cluster.gpu;
}

Test(kernels, a_product_of_whole_waves_runs_at_the_peak_of_its_type)
{
    expect_near(product_ns(&ideal, square), square_ns, 1e-3);
    expect_near(product_ns(&ideal, (Product){2048, 2048, 4096, 1, OPERANDS_FP8}), square_ns / 2,
                1e-3);
    expect_near(product_ns(&ideal, (Product){2048, 2048, 4096, 1, OPERANDS_FP4}), square_ns / 4,
                1e-3);
    /* One more row makes 272 small tiles, and so three half-size waves. */
    expect_near(product_ns(&ideal, (Product){2049, 2048, 4096, 1}), 1.5 * square_ns / 0.92, 1e-3);
}

Test(kernels, small_experts_are_bound_by_their_weights_and_their_kernels)
{
    Gpu gpu = ideal;
    gpu.hbm_GBps = 1;
    gpu.expert_us = 5;
    Product experts = {8, 4096, 4096, 16, .output_bytes = 2};
    double fused_ns = product_ns(&gpu, experts);
    expect_near(fused_ns / (16 * 2 * 4096 * (4096 + 16)), 1, 1e-6);
    experts.is_kernel_each = true;
    expect_near(product_ns(&gpu, experts) - fused_ns, 15 * 5000, 1e-3);
}

Test(kernels, an_odd_vocabulary_costs_only_its_copies)
{
    double step_us[2];
    for (int odd = 0; odd < 2; odd++) {
        g_autoptr(json_object) result = shell_json(
            "stepsim show llama3-8b | sed 's/^vocab = [0-9]*/vocab = %d/' >m.ini && stepsim run "
            "--model m.ini "
            "--gpus 8 --zero 3 --stack torch-compile --global-batch 8 --seq 8192 --format json",
            128256 + odd);
        step_us[odd] = json_number(result, "/step_us");
    }
    /* The logits and the head are read and written once going forward, and once going back. */
    double copies_us = 2 * 4.0 * 128257 * (8192 + 4096) / 3350e3;
    expect(step_us[1] - step_us[0] > copies_us);
    expect(step_us[1] < 1.02 * step_us[0]);
}

Test(kernels, a_power_limit_slows_arithmetic_and_not_memory)
{
    Gpu gpu = ideal;
    gpu.rated_watts = 640;
    gpu.power_watts = 20;
    gpu.sustained_clock = 0.5;
    expect_near(product_ns(&gpu, square), 2 * 8 * square_ns, 1e-3);
    expect_near(kernels_memory_ns(&(Kernels){&gpu}, 3e12), 3, 1e-9);
    gpu.power_watts = 1e5;
    expect_near(product_ns(&gpu, square), square_ns, 1e-3);
}

Test(kernels, flash_attention_computes_the_keys_that_it_sees)
{
    AttentionShape shape = causal(32, 4096, 128);
    const double key_ns = 4.0 * 32 * 4096 * 128 / 1e6;
    expect_near(flash_ns(&ideal, shape, false), 2048 * key_ns, 1e-3);
    expect_near(flash_ns(&ideal, shape, true), 2.5 * 2048 * key_ns, 1e-3);
    shape.keys = 4096;
    expect_near(flash_ns(&ideal, shape, false), 4096 * key_ns, 1e-3);
    /* A window wastes a tile at its far end, but never costs more than none. */
    shape.keys = 512;
    expect_near(flash_ns(&ideal, shape, false), (512 + 128) * key_ns, 1e-3);
    shape.keys = 2040;
    expect_near(flash_ns(&ideal, shape, false), 2048 * key_ns, 1e-3);
}

Test(kernels, the_softmax_gains_nothing_from_narrow_heads_or_fp8)
{
    Gpu gpu = ideal;
    gpu.softmax_share = 0.6;
    AttentionShape usual = causal(32, 4096, 128);
    double usual_ns = flash_ns(&gpu, usual, false);
    expect_near(usual_ns, flash_ns(&ideal, usual, false), 1e-3);
    expect_near(flash_ns(&gpu, causal(32, 4096, 64), false), hypot(0.4, 0.6) * usual_ns, 1e-3);
    usual.is_fp8 = true;
    expect_near(flash_ns(&gpu, usual, false), hypot(0.4, 0.6) * usual_ns, 1e-3);
}

/* Published timings, one of each kind; results/measured/README.md has their sources. */
Test(kernels, the_shipped_constants_are_near_measurements)
{
    Gpu gpu = shipped("h200");
    gpu.sustained_clock = 1;
    const Kernels kernels = {&gpu};
    expect_near(product_ns(&gpu, (Product){4096, 4096, 4096, 1, .output_bytes = 2}) / 175.5e3, 1,
                0.1);
    expect_near(flash_ns(&gpu, causal(40, 16384, 128), false) / 4.199e6, 1, 0.15);
    const ScanShape scan = {SCAN_DELTA_RULE, 8192, 47.24e9};
    expect_near(kernels_scan_ns(&kernels, scan, false) / 0.472e6, 1, 0.15);
    expect_near(kernels_scan_ns(&kernels, scan, true) / 1.444e6, 1, 0.15);
}

Test(kernels, traffic_is_bound_by_the_sms_as_well_as_by_hbm)
{
    Gpu gpu = ideal;
    gpu.hbm_GBps = 4000;
    expect_near(kernels_memory_ns(&(Kernels){&gpu}, 12e6), 3000, 1e-6);
    gpu.sm_GBps = 3000.0 / 128;
    expect_near(kernels_memory_ns(&(Kernels){&gpu}, 12e6), 5000, 1e-6);
}

Test(kernels, a_sink_costs_a_query_the_same_in_any_context)
{
    Gpu gpu = ideal;
    gpu.sink_keys = 1000;
    for (unsigned seq = 1024; seq <= 65536; seq *= 8) {
        AttentionShape shape = causal(8, seq, 128);
        double without_ns = flash_ns(&gpu, shape, false);
        shape.has_sinks = true;
        expect_near(flash_ns(&gpu, shape, false) - without_ns, 4.0 * 128 * 1000 * 8 * seq / 1e6,
                    1e-3);
    }
}

/* The best over a search of shapes, in Stas Bekman's Machine Learning Engineering. */
Test(kernels, a_node_sustains_no_more_than_the_best_measured_product)
{
    static const struct {
        const char *gpu;
        Operands operands;
        double tflops;
    } best[] = {
        {"a100-80g", OPERANDS_16_BIT, 271.2}, {"h100", OPERANDS_16_BIT, 794.5},
        {"h100", OPERANDS_FP8, 1402.6},       {"b200", OPERANDS_16_BIT, 1745},
        {"b200", OPERANDS_FP8, 3432.5},       {"gb200", OPERANDS_FP8, 3615.6},
        {"b300", OPERANDS_16_BIT, 1769},      {"mi300x", OPERANDS_16_BIT, 668.4},
        {"mi325x", OPERANDS_16_BIT, 785},     {"mi355x", OPERANDS_16_BIT, 1565},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(best); i++) {
        Gpu gpu = shipped(best[i].gpu);
        Product large = {16384, 16384, 16384, 1, best[i].operands, 2};
        double share = 2 * pow(16384, 3) / product_ns(&gpu, large) / 1e3 / best[i].tflops;
        double slowest_of_eight = 1 + gpu.speed_spread * sqrt(2 * log(8));
        expect_near(share / slowest_of_eight, 0.85, 0.15);
    }
}

Test(kernels, the_keys_of_the_first_release_say_what_became_of_them)
{
    g_autoptr(json_object) shown = shell_json(
        "stepsim show dgx-h100 --set expert_rows=100 --set gemm_efficiency=0.6 --format json");
    expect_contains(json_text(shown, "/notes/0"), "expert_rows no longer acts");
    expect_contains(json_text(shown, "/notes/1"), "steps run at sustained_clock");
    expect_near(json_number(shown, "/keys/gemm_efficiency"), 0.6, 0);
}
