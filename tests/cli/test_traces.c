/* What `compare` and `calibrate` make of a trace's kernels. */
#include "support/expect.h"
#include "support/program.h"
#include "workload/kernel_class.h"

#define EVENT(cat, name, ts, dur, id)                                                              \
    "{'ph':'X','cat':'" cat "','name':'" name "','ts':" #ts ",'dur':" #dur                         \
    ",'args':{'correlation':" #id "}},\n"
#define STEP(number, ts, dur) EVENT("user_annotation", "ProfilerStep#" #number, ts, dur, 0)
#define KERNEL(id, launch_ts, name, ts, dur)                                                       \
    EVENT("cuda_runtime", "launch", launch_ts, 1, id) EVENT("kernel", name, ts, dur, id)

#define DENSE "--model llama3-8b --seq 4096 --tp 2 "
#define SMALL DENSE "--gpus 8 --global-batch 8 "
#define EXPERTS "--model qwen3-30b-a3b --seq 4096 --ep 8 "

static json_object *compare_events(const char *events)
{
    g_autofree char *text = g_strconcat("{'traceEvents':[", events, "{}]}", NULL);
    scratch_write("t.json", g_strdelimit(text, "'", '"'));
    return shell_json("stepsim compare t.json --format json");
}

static double class_us(json_object *trace, const char *name)
{
    return json_number(trace, "/kernels_us/%s", name);
}

static void expect_parts_add_up(json_object *trace)
{
    double compute_us = 0;
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
        compute_us += class_us(trace, kernel_class_names[id]);
    expect_near(compute_us, json_number(trace, "/compute_us"), 0);
    expect(json_number(trace, "/idle_us") >= json_number(trace, "/memcpy_us"));
    expect_near(compute_us + json_number(trace, "/exposed_comm_us") +
                    json_number(trace, "/idle_us"),
                json_number(trace, "/total_us"), 0);
}

Test(traces, kernels_that_overlap_count_once_and_deepep_is_communication)
{
    g_autoptr(json_object) result = compare_events(
        STEP(1, 0, 100) KERNEL(1, 1, "nvjet", 10, 30) KERNEL(2, 2, "flash_fwd", 30, 20)
            KERNEL(3, 3, "rmsnorm", 35, 5) KERNEL(4, 4, "deep_ep::dispatch", 45, 25)
                KERNEL(5, 5, "Memcpy", 65, 15));
    json_object *trace = json_at(result, "/traces/0");
    expect_near(class_us(trace, "gemm"), 30, 0);
    expect_near(class_us(trace, "attention"), 10, 0);
    expect_near(class_us(trace, "pointwise"), 0, 0);
    expect_near(json_number(trace, "/exposed_comm_us"), 20, 0);
    expect_near(json_number(trace, "/memcpy_us"), 10, 0);
    expect_near(json_number(trace, "/idle_us"), 40, 0);
    expect_parts_add_up(trace);
    expect_near(json_number(result, "/kernels/0/share"), 0.75, 0);
    expect_contains(json_notes(result), "carry no size or group");
    g_autofree char *table = shell_output("stepsim compare t.json");
    expect_contains(table, "attention  10.00 us  25.0%");
    g_autofree char *csv = shell_output("stepsim compare t.json --format csv --table kernels");
    expect_contains(csv, "\ngemm,30.000,0.7500,,,,");
}

/* Each step fetches its data early, and does its work while the host is in the next. */
Test(traces, parts_add_up_to_the_step_where_steps_overlap)
{
    g_autoptr(json_object) result = compare_events(STEP(1, 0, 100) STEP(2, 100, 100) KERNEL(
        1, 1, "copy", 5, 5) KERNEL(2, 90, "gemm", 120, 60) KERNEL(3, 101, "copy", 105, 5));
    json_object *trace = json_at(result, "/traces/0");
    expect_near(json_number(trace, "/kernel_time_us"), 175, 0);
    expect_near(json_number(trace, "/total_us"), 100, 0);
    expect_near(json_number(trace, "/idle_us"), 35, 0);
    expect_parts_add_up(trace);
}

Test(traces, a_gpu_that_outlasts_the_hosts_step_is_timed_by_its_kernels)
{
    g_autoptr(json_object) result =
        compare_events(STEP(1, 0, 10) KERNEL(1, 1, "gemm", 5, 50) KERNEL(2, 2, "gemm", 60, 40));
    expect_near(json_number(result, "/traces/0/total_us"), 95, 0);
    expect_parts_add_up(json_at(result, "/traces/0"));
    expect_contains(json_notes(result), "longer than the steps took on the host");
}

/* The shares of all kernels' time that no rule matches were counted apart from this program. */
Test(traces, public_traces_add_up_and_are_mostly_sorted, .init = require_shared)
{
    static const struct {
        const char *name;
        double unmatched;
    } cases[] = {{"a100_16gpu", 0.0325},
                 {"b200_8gpu", 0.0325},
                 {"ddp_a100_2gpu", 0.0325},
                 {"dlrm_v100_8gpu", 0.0325},
                 {"sampled_128gpu", 0.18}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) result = shell_json(
            "stepsim compare $SHARED/corpus/measured/kineto/%s --include-last-step --format json",
            cases[i].name);
        for (size_t rank = 0; rank < json_length(result, "/traces"); rank++)
            expect_parts_add_up(json_at(result, "/traces/%zu", rank));
        json_object *first = json_at(result, "/traces/0");
        double all_us = json_number(first, "/compute_us") + json_number(first, "/comm_us");
        expect_near(class_us(first, "other") / all_us, cases[i].unmatched, 0.012);
        if (g_str_equal(cases[i].name, "b200_8gpu"))
            expect_near(json_number(first, "/comm_us") / all_us, 0.195, 0.015);
    }
}

static json_object *compare_own(const char *job, const char *traced_with)
{
    return shell_json("stepsim run %s %s --out o >table && stepsim compare o/trace.json %s "
                      "--format json",
                      job, traced_with, job);
}

Test(traces, a_job_agrees_with_its_own_trace)
{
    static const char *const jobs[] = {
        SMALL "--pp 2 --recompute full --overlap all",
        EXPERTS "--gpus 8 --global-batch 8 --recompute selective",
        "--model llama3-8b --seq 1024 --gpus 8 --global-batch 8 --stack torch-eager --zero 3",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(json_object) result = compare_own(jobs[i], "");
        double step_us = json_number(result, "/step/predicted_us");
        expect_near(json_number(result, "/traces/0/total_us"), step_us, 1);
        expect_parts_add_up(json_at(result, "/traces/0"));
        for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
            expect_near(json_number(result, "/kernels/%d/measured_us", id),
                        json_number(result, "/kernels/%d/predicted_us", id), 1e-3 * step_us);
        expect((json_number(result, "/kernels/1/measured_us") > 0) == (i == 1));
        expect_near(json_number(result, "/differences/0/time_us"), 0, 5e-3 * step_us);
    }
}

Test(traces, the_gap_names_the_class)
{
    g_autoptr(json_object) result = compare_own(SMALL "--set attention_efficiency=0.7",
                                                "--set megatron-core.attention_share=0.5");
    expect_text(json_text(result, "/differences/0/cause"), "compute");
    expect_contains(json_text(result, "/differences/0/text"), "attention takes ");
    expect(json_number(result, "/kernels/2/ratio") > 1.5);
    expect_near(json_number(result, "/kernels/0/ratio"), 1, 0.02);
}

/* The last stage has the head's products too, so rank 0's trace falls short of them. */
Test(traces, a_rank_is_set_beside_its_own_stage)
{
    g_autoptr(json_object) first = compare_own(SMALL "--pp 2", "");
    g_autoptr(json_object) last =
        shell_json("sed 's/\"rank\":0/\"rank\":7/' o/trace.json | stepsim compare - " SMALL
                   "--pp 2 --format json");
    expect_near(json_number(first, "/kernels/0/ratio"), 1, 0.002);
    expect(json_number(last, "/kernels/0/ratio") < 0.95);
}

Test(traces, experts_that_run_as_plain_products_count_with_them)
{
    g_autoptr(json_object) result =
        shell_json("job='" EXPERTS "--gpus 8 --global-batch 8'; stepsim run $job --out o >table && "
                   "sed s/grouped_gemm/nvjet/ o/trace.json | stepsim compare - $job --format json");
    expect_text(json_text(result, "/kernels/1/counted_with"), "gemm");
    expect_near(json_number(result, "/kernels/0/ratio"), 1, 0.005);
}

static double step_of_512_us(const char *job, const char *cluster)
{
    g_autoptr(json_object) run =
        shell_json("stepsim run %s --gpus 512 --global-batch 1024 %s --format json", job, cluster);
    return json_number(run, "/step_us");
}

/* `altered` ends in NULL, and has keys and values in turn. */
static void expect_recovered(const char *job, const char *const *altered)
{
    g_autoptr(GString) site = g_string_new(NULL);
    for (const char *const *key = altered; *key; key += 2)
        g_string_append_printf(site, "--set %s=%s ", key[0], key[1]);
    g_autoptr(json_object) fit =
        shell_json("job='%s --gpus 8 --global-batch 8'; stepsim run $job %s --out o >table && "
                   "stepsim calibrate o/trace.json $job -o ours.ini --format json",
                   job, site->str);
    for (const char *const *key = altered; *key; key += 2) {
        g_autofree char *name = g_strdelimit(g_strdup(key[0]), "-", '_');
        double fitted = json_number(fit, "/settings/cluster_keys/%s", name);
        expect_near(fitted / g_ascii_strtod(key[1], NULL), 1, 0.02);
    }
    g_autoptr(Outcome) use = shell("stepsim run " SMALL "--cluster ours.ini");
    expect_lacks(use->err, "timed alone");
    expect_contains(json_notes(fit), "too few to check the fit");
    double true_us = step_of_512_us(job, site->str);
    expect(step_of_512_us(job, "") < 0.9 * true_us);
    expect_near(step_of_512_us(job, "--cluster ours.ini") / true_us, 1, 0.01);
}

Test(traces, a_profile_of_8_gpus_predicts_512)
{
    expect_recovered(DENSE, (const char *const[]){"gemm_efficiency", "0.55", "attention_efficiency",
                                                  "0.35", "megatron-core.memory_passes", "3",
                                                  "megatron-core.optimizer_bytes", "90", NULL});
}

Test(traces, experts_have_a_constant_of_their_own)
{
    expect_recovered(EXPERTS,
                     (const char *const[]){"expert_share", "0.4", "gemm_efficiency", "0.5", NULL});
}

Test(traces, another_jobs_trace_fits_no_class)
{
    g_autoptr(Outcome) outcome =
        shell("stepsim run " SMALL "--out o >table && stepsim calibrate o/trace.json " DENSE
              "--global-batch 64 -o ours.ini --format csv");
    expect_contains(outcome->err, "no class of kernels is fitted");
    expect_lacks(outcome->out, "gemm_efficiency");
    /* Here the products are within the factor of three, but no GPU is that fast. */
    g_autoptr(Outcome) near =
        shell("stepsim calibrate o/trace.json " DENSE
              "--global-batch 16 --set gemm_efficiency=0.95 -o b.ini --format csv");
    expect_contains(near->err, "physical constants leave the trace's kernels ");
    expect_lacks(near->out, "gemm_efficiency");
}

Test(traces, the_kernels_are_the_first_to_go_from_a_trace_that_is_too_large)
{
    g_autoptr(Outcome) outcome =
        shell("stepsim run " SMALL "--out a >table && most=$(($(wc -c <a/trace.json) - 1)) && "
              "stepsim run " SMALL "--out b --trace-size $most >table && "
              "test $(wc -c <b/trace.json) -le $most && ! grep -q '\"kernel\"' b/trace.json && "
              "tail -1 b/trace.json");
    expect_contains(outcome->out, "\"detail\":\"operations\"");
    expect_contains(outcome->err, "lacks the kernels that `compare` reads");
}
