/* Fits the constants of GPUs and stacks that only whole runs show. */
#include "study.h"
#include "training_runs.h"

/* Only two runs are of an older GPU. */
static bool is_ampere_or_later(const Gpu *gpu)
{
    return gpu->compute_capability >= 8;
}

/* No attention kernel of theirs was timed. */
static bool is_amd(const Gpu *gpu)
{
    return gpu->vendor == VENDOR_AMD;
}

/* No collective was timed on it, and its error would otherwise pass for that of the GPU. */
static bool is_on_omnipath(const Run *run)
{
    return g_str_equal(run->platform.allocation.cluster.fabric.family, "omnipath");
}

/* Stacks share a constant where they share the software behind it: PyTorch's dispatcher, NCCL, or
 * Transformer Engine. They must start from the same value. */
#define UNCOMPILED "megatron-legacy", "torch-eager", "transformers", "torch-te"

static const RunConstant constants[] = {
    {{"sustained_clock", 0.3, 1.3, 5, "architecture"}, .is_for = is_ampere_or_later},
    {{"attention_fa2_efficiency", 0.05, 0.6, 0.3, "gpu_family"}, .is_for = is_amd},
    {{"sustained_fp4", 0.5, 2.5, 0.5}},
    {{"sm_GBps", 10, 300, 0.5}},
    {{"sink_keys", 10, 20000, 0.2}},
    {{"router_spread", 0.02, 1, 0.5}},
    {{"megatron-core.launch_us", 3, 400, 2}, {UNCOMPILED}},
    {{"megatron-core.step_overhead_ms", 0.5, 300, 0.5}, {UNCOMPILED, "torch-compile"}},
    {{"megatron-core.collective_wait_us", 1, 500, 0.5}, {UNCOMPILED, "torch-compile"}},
    {{"megatron-core.memory_passes", 1, 8, 1}, {"torch-te"}},
    {{"megatron-core.attention_share", 0.3, 1.5, 2}, {"torch-te"}},
    {{"megatron-legacy.memory_passes", 1, 8, 1}},
    {{"torch-eager.memory_passes", 1, 8, 1}},
    {{"torch-eager.attention_share", 0.3, 1.5, 2}},
    {{"torch-eager.fp8_cast_bytes", 1, 30, 1}, {"torch-compile", "transformers"}},
    {{"transformers.memory_passes", 1, 8, 0.5}},
    {{0}},
};

const RunFitPlan run_fit_of_presets = {constants, .pull = 0.2, .is_doubtful = is_on_omnipath};

void fit_training(void)
{
    g_autoptr(PublishedRuns) published = published_runs_unfitted();
    g_autoptr(RunFit) fit = run_fit_new(published->runs, &run_fit_of_presets);
    GError *error = NULL;
    g_autoptr(GArray) values = run_fit_solve(fit, NULL, NULL, &error);
    check(error);
    for (guint i = 0; i < values->len; i++) {
        const FittedValue *value = &g_array_index(values, FittedValue, i);
        if (value->is_at_bound)
            g_set_error(&error, STEPSIM_ERROR, ERROR_INPUT,
                        "%s ends on its bound, so the model lacks something", value->key);
        check(error);
    }
    g_autoptr(Ini) fitted = fitted_as_ini(values);
    save_fitted(TRAINING_FITTED_PATH,
                "# Written by ./dev fit from the runs in results/measured/. A constant that is\n"
                "# not here has its starting value, since those runs cannot decide it.\n",
                fitted);
}
