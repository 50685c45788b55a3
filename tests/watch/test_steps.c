#include "support/expect.h"
#include "support/program.h"

#define SAMPLES "$ROOT/tests/fuzz/seeds/measured/"
#define WATCH "stepsim watch --sysfs . --interval 0.01 "
#define ONCE WATCH "--count 1 --format json "

Test(watch_steps, each_training_log_gives_what_compare_gives)
{
    static const char *const calls[] = {
        "megatron.log", "nemo.log --recompute full", "megatron-bridge.log --cluster dgx-b200",
        "torchtitan.log --model llama3-8b --gpus 8 --global-batch 8 --seq 8192"};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autoptr(json_object) row = shell_json(ONCE "--follow " SAMPLES "%s", calls[i]);
        g_autoptr(json_object) whole =
            shell_json("stepsim compare --format json " SAMPLES "%s", calls[i]);
        expect_text(json_text(row, "/kind"), "step");
        expect_near(json_number(row, "/step_us"), json_number(whole, "/step/measured_us"), 1e-3);
        expect_near(json_number(row, "/predicted_step_us"),
                    json_number(whole, "/step/predicted_us"), 1e-3);
    }
}

/* The writer goes on only once the row of the step before has been printed. */
Test(watch_steps, a_row_comes_with_each_new_step)
{
    g_autofree char *rows = shell_output(
        "grep -v Epoch " SAMPLES "nemo.log >log; : >out; " WATCH "--follow log >>out 2>err & "
        "await() { for i in $(seq 3000); do [ $(wc -l <out) -ge $1 ] && break; sleep 0.01; done; };"
        "await 2; grep Epoch " SAMPLES "nemo.log >new; cat new >>log; await 3; kill $!; wait; "
        "rev out | cut -d, -f5-7 | rev");
    expect_text(rows, "steps,step_us,latest_step_us\n0,,\n3,4200000,4300000\n");
}

Test(watch_steps, the_latest_run_counts_and_a_pipe_will_do)
{
    g_autofree char *table = shell_output(
        "{ cat " SAMPLES "nemo.log; sed 's/s=4/s=8/' " SAMPLES "nemo.log; } >log; mkfifo pipe; "
        "exec 3<>pipe; cat log >&3; " WATCH "--count 1 --format table --follow pipe");
    expect_contains(table, "Step 8.200 s, predicted ");
    expect_contains(table, "median of 3; the latest 8.300 s");
    expect_contains(table, "A NIC should carry");
    expect_lacks(table, "CollTrace");
}

Test(watch_steps, what_the_job_lacks_is_asked_for)
{
    g_autoptr(json_object) row =
        shell_json("grep -v Padded " SAMPLES "nemo.log >log; " ONCE "--follow log");
    expect_near(json_number(row, "/step_us"), 4200e3, 1e-3);
    expect_contains(json_notes(row), "the step is not predicted: add --vocab");
    g_autoptr(json_object) whole = shell_json(ONCE "--follow log --vocab 128256");
    expect(json_number(whole, "/predicted_step_us") > 0);
}
