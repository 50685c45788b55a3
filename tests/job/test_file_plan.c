/* Flags that a workload file cannot follow, or not fully. */
#include "support/expect.h"
#include "support/simulate.h"

#define LAYER "layer -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 0\n"
#define TWO_STAGES "model_parallel_NPU_group: 2 pp: 2 vpp: 1 all_gpus: 8 pp_comm: 0"

static Simulation *simulate_two_layers(const char *keys, const char *flags)
{
    g_autofree char *text = workload_text(keys, "", LAYER LAYER, 1, "");
    return simulate(text, flags);
}

Test(file_plan, a_flag_with_little_effect_gets_a_note)
{
    static const char *const cases[][3] = {
        {TWO_STAGES, "tp=4", "--tp 4 replaces the file's 2, but the rows keep"},
        {"DATA " TWO_STAGES, "busbw=1", "the header's TP and PP are ignored"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Simulation) simulation = simulate_two_layers(cases[i][0], cases[i][1]);
        expect_no_error(simulation->error);
        expect_contains(simulation->notes, cases[i][2]);
    }
}

Test(file_plan, what_cannot_be_followed_is_refused_at_the_header)
{
    static const char *const cases[][3] = {
        {"DATA", "tp=2", "w.txt:1: DATA fixes its own groups"},
        {TWO_STAGES, "vpp=3", "w.txt:1: 2 layer rows cannot be cut into 3 parts"},
        {TWO_STAGES " schedule: gpip", "busbw=1", "w.txt:1: unknown schedule 'gpip'; did you mean"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Simulation) simulation = simulate_two_layers(cases[i][0], cases[i][1]);
        expect_contains(simulation->error ? simulation->error->message : "", cases[i][2]);
    }
}
