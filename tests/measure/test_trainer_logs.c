#include "support/expect.h"
#include "support/program.h"

#define TRAINER "$ROOT/tests/fuzz/seeds/measured/hf-trainer.log"
#define DEEPSPEED "$ROOT/tests/fuzz/seeds/measured/deepspeed.log"
#define COMPARE "stepsim compare --format json "
#define JOB "--model llama3.2-1b --seq 1024 "

Test(trainer_logs, reports_give_the_step_and_the_dump_gives_the_job)
{
    json_object *found = shell_json(COMPARE TRAINER);
    expect_text(json_text(found, "/source"), "hf-trainer");
    /* 2.5 s and 327,680 tokens for five steps of 64 sequences */
    expect_near(json_number(found, "/step/measured_us"), 5e5, 1);
    expect_equal(json_number(found, "/settings/seq"), 1024);
    expect_equal(json_number(found, "/settings/gpus"), 8);
    expect_equal(json_number(found, "/settings/zero"), 2);
    expect_text(json_text(found, "/settings/recompute"), "full");
    json_object_put(found);
}

Test(trainer_logs, only_the_bar_of_training_counts)
{
    g_autoptr(GString) log =
        g_string_new("Loading shards: 100%|##| 2/2 [00:18<00:00,  9.00s/it]\n");
    for (int step = 0; step <= 30; step++) {
        g_string_append_printf(log, "\r 10%%|# | %d/300 [00:10<01:00, %s]", step,
                               step < 8 ? "7.00s/it" : "4.00it/s");
        if (step % 10 == 5)
            g_string_append(log, "{'loss': 2.0, 'epoch': 0.1}\n");
        for (int batch = 0; step == 20 && batch <= 90; batch++)
            g_string_append_printf(log, "\r 10%%|# | %d/90 [00:01<00:01, 50.00it/s]", batch);
    }
    scratch_write("log", log->str);
    json_object *found = shell_json(COMPARE "log");
    expect_near(json_number(found, "/step/measured_us"), 25e4, 1);
    json_object_put(found);
}

Test(trainer_logs, deepspeed_has_its_own_reports)
{
    json_object *found = shell_json(COMPARE JOB DEEPSPEED);
    expect_text(json_text(found, "/source"), "deepspeed");
    expect_near(json_number(found, "/step/measured_us"), 64 / 32.0 * 1e6, 1);
    expect_equal(json_number(found, "/settings/gpus"), 8);
    expect_text(json_text(found, "/settings/offload"), "optimizer");
    expect_equal(json_length(found, "/not_modelled"), 0);
    json_object_put(found);
}

Test(trainer_logs, deepspeed_under_the_trainer_is_one_run)
{
    json_object *found = shell_json(
        "{ sed '/Running training/,$d; s/^fsdp=.*/fsdp=[],/' " TRAINER "; grep -v timer " DEEPSPEED
        "; sed -n '/Running training/,$p' " TRAINER "; } | " COMPARE "-");
    expect_text(json_text(found, "/source"), "hf-trainer");
    expect_near(json_number(found, "/step/measured_us"), 5e5, 1);
    expect_text(json_text(found, "/settings/offload"), "optimizer");
    json_object_put(found);
}

Test(trainer_logs, two_runs_are_two_rows)
{
    const char *const logs[] = {TRAINER, DEEPSPEED};
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        json_object *found =
            shell_json("sed 's/ 64/ 128/' %s | cat %s - | " COMPARE JOB "-", logs[i], logs[i]);
        expect_equal(json_length(found, "/runs"), 2);
        json_object_put(found);
    }
}

Test(trainer_logs, a_job_that_died_before_its_first_step_is_predicted)
{
    json_object *found = shell_json("sed '/0\\/1000/,$d' " TRAINER " | " COMPARE "--seq 1024 -");
    json_object *whole = shell_json(COMPARE TRAINER);
    expect_near(json_number(found, "/step/predicted_us"), json_number(whole, "/step/predicted_us"),
                0);
    json_object_put(found);
    json_object_put(whole);
}

Test(trainer_logs, a_real_log_gives_its_median_step)
{
    g_autofree char *path = shared_path("corpus/newer-logs/hf-trainer-2025-llama3.2-1b-fsdp.log");
    json_object *found = shell_json(COMPARE "%s", path);
    expect_near(json_number(found, "/step/measured_us"), 3.537e6, 0.02 * 3.537e6);
    expect_equal(json_number(found, "/settings/gpus"), 24);
    expect_equal(json_number(found, "/settings/seq"), 8192);
    expect_equal(json_length(found, "/not_modelled"), 0);
    json_object_put(found);
}

Test(trainer_logs, a_launch_file_gives_the_sharding_that_the_log_does_not_show)
{
    g_free(shell_output("sed 's/^fsdp=.*/fsdp=[],/' " TRAINER " >log"));
    scratch_write("accelerate.yaml", "distributed_type: FSDP\nmixed_precision: bf16\n");
    json_object *alone = shell_json(COMPARE "log");
    json_object *both = shell_json(COMPARE "log --launch accelerate.yaml");
    expect_equal(json_number(alone, "/settings/zero"), 0);
    expect_equal(json_number(both, "/settings/zero"), 3);
    json_object_put(alone);
    json_object_put(both);
}

Test(trainer_logs, deepspeeds_early_reports_give_their_mean_rate)
{
    g_autoptr(GString) log =
        g_string_new("[INFO] [config.py:9:print] DeepSpeedEngine configuration:\n"
                     "[INFO] [config.py:9:print]   train_batch_size ..... 64\n");
    for (int passes = 40; passes <= 160; passes += 40)
        g_string_append_printf(log,
                               "[INFO] [timer.py:198:stop] 0/%d, RunningAvgSamplesPerSec=32.0, "
                               "CurrSamplesPerSec=20.0, MemAllocated=3.1GB\n",
                               passes);
    scratch_write("log", log->str);
    g_autoptr(json_object) found = shell_json(COMPARE "log");
    expect_near(json_number(found, "/step/measured_us"), 64 / 32.0 * 1e6, 1);
}
