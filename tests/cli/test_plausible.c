/* A physical figure that no real machine has is named. */
#include "support/expect.h"
#include "support/program.h"

Test(plausible, a_slip_of_unit_or_mark_is_named)
{
    scratch_write("c.ini", "base = dgx-h100\nhbm_GBps = 4.800\n");
    const char *const cases[][2] = {
        {"run --model llama3-8b --global-batch 8 --seq 4096 --cluster c.ini", "hbm_GBps is 4.8,"},
        {"show c.ini", "hbm_GBps is 4.8,"},
        {"coll all_reduce --set nic_gbps=1.600", "nic_gbps is 1.6,"},
        {"show p5 --set memory_gib=81559", "memory_gib is 81559,"},
        {"show p5 --set compute_capability=90", "compute_capability is 90,"},
        {"sweep $ROOT/workloads/dense.txt --set nvlink_GBps=450,1.8", "nvlink_GBps is 1.8,"},
        {"run $ROOT/workloads/dense.txt --busbw 200000", "--busbw, in GB/s, is 200000,"},
        {"simai -w $ROOT/workloads/dense.txt -nv 0.36", "-nv is 0.36,"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Outcome) outcome = shell("stepsim %s", cases[i][0]);
        expect_equal(outcome->status, 0);
        expect_contains(outcome->err, cases[i][1]);
    }
}

Test(plausible, every_preset_is)
{
    g_autofree char *notes = shell_output(
        "stepsim list --format csv | while IFS=, read -r kind name rest; do case $kind in "
        "cluster) stepsim show $name;; gpu) stepsim show dgx-h100 --set gpu=$name;; "
        "fabric) stepsim show dgx-h100 --set fabric=$name;; esac; done 2>&1 >/dev/null");
    expect_lacks(notes, "plausible");
}
