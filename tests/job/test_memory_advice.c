#include <string.h>

#include "support/expect.h"
#include "support/program.h"

static char *advice_for(const char *job)
{
    return shell_output("stepsim run %s 2>&1 | grep -e 'over a GPU' -e 'is learned'", job);
}

Test(memory_advice, each_remedy_fits_at_its_cost_and_the_cheapest_leads)
{
    static const char *const jobs[] = {
        "--model llama3-70b --gpus 64 --tp 4 --pp 4 --global-batch 64 --seq 8192",
        "--model llama3-8b --gpus 8 --global-batch 8 --seq 32768 --zero 3 --stack transformers"};
    g_autoptr(GRegex) regex =
        g_regex_new(";( --[^;]*) fits in [0-9.]+ GiB \\(step ([-+0-9.]+)%\\)", 0, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autofree char *advice = advice_for(jobs[i]);
        g_autoptr(json_object) plain = shell_json("stepsim run %s --format json", jobs[i]);
        g_autoptr(GMatchInfo) match = NULL;
        expect(g_regex_match(regex, advice, 0, &match));
        for (double last_us = 0; g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_auto(GStrv) parts = g_match_info_fetch_all(match);
            g_autoptr(json_object) run =
                shell_json("stepsim run %s%s --format json", jobs[i], parts[1]);
            double step_us = json_number(run, "/step_us");
            expect_text(json_text(run, "/fits"), "true");
            expect_near(step_us / json_number(plain, "/step_us"),
                        1 + g_ascii_strtod(parts[2], NULL) / 100, 1e-3);
            expect(step_us >= last_us);
            last_us = step_us;
        }
        expect_lacks(advice, "is learned");
    }
}

Test(memory_advice, names_nothing_that_the_gpu_or_the_stack_lacks)
{
    g_autofree char *old =
        advice_for("--model llama2-7b --cluster dgx-v100 --gpus 16 --global-batch 16 --seq 4096");
    expect_contains(old, "--recompute selective --zero 3 fits");
    expect_lacks(old, "flash");
    g_autofree char *megatron = advice_for(
        "--model llama3-8b --gpus 8 --global-batch 8 --seq 131072 --zero 3 --recompute full");
    expect_lacks(megatron, "--loss-chunks");
    g_autofree char *plain = advice_for("--model llama3-8b --gpus 8 --global-batch 8 --seq 65536 "
                                        "--zero 3 --recompute full --stack transformers");
    expect_contains(plain, "; --loss-chunks 16 fits");
    expect_lacks(plain, "--tp");
}

Test(memory_advice, other_training_comes_last_and_apart)
{
    g_autofree char *advice = advice_for("--model llama3-70b --gpus 4 --global-batch 4 --seq 2048");
    expect_contains(advice, "still needs");
    expect_contains(strchr(advice, '\n'), "if what is learned may change: --lora-rank 16");
}
