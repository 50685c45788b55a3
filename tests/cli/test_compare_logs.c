/* On small samples with round figures, which also seed the fuzzer. */
#include "support/expect.h"
#include "support/program.h"

#define SAMPLES "$ROOT/tests/fuzz/seeds/measured/"
#define COMPARE "stepsim compare --format json "
#define MIB (1 << 20)
#define LLAMA "--model llama3-8b --gpus 32 --tp 2 --pp 2 --vpp 4 --global-batch 128 --seq 8192"

static void expect_collective(json_object *document, int index, const char *kind, int ranks,
                              int64_t size_bytes, int count, double measured_us)
{
    json_object *item = json_at(document, "/collectives/%d", index);
    expect_text(json_text(item, "/collective"), kind);
    expect_equal(json_number(item, "/ranks"), ranks);
    expect_equal(json_number(item, "/size_bytes"), size_bytes);
    expect_equal(json_number(item, "/count"), count);
    expect_near(json_number(item, "/measured_us"), measured_us, 1e-6);
}

Test(compare_logs, each_format_is_found_by_content_in_any_saved_form)
{
    g_autoptr(GDir) folder = g_dir_open(STEPSIM_ROOT "/tests/fuzz/seeds/measured", 0, NULL);
    int count = 0;
    for (const char *name = NULL; (name = g_dir_read_name(folder)); count++) {
        g_autofree char *format = g_strndup(name, strcspn(name, "."));
        g_autoptr(json_object) clean =
            shell_json("cp " SAMPLES "%s m && " COMPARE "m --collective all_reduce", name);
        g_autoptr(json_object) saved =
            shell_json("{ printf '\\357\\273\\277'; sed 's/$/\\r/' " SAMPLES
                       "%s; } | gzip >m && " COMPARE "m --collective all_reduce",
                       name);
        expect_text(json_text(clean, "/source"), format);
        expect_text(json_object_to_json_string(saved), json_object_to_json_string(clean));
    }
    expect(count >= 17);
}

Test(compare_logs, megatrons_dump_gives_the_job_of_the_same_flags)
{
    g_autoptr(json_object) log = shell_json(COMPARE SAMPLES "megatron.log");
    g_autoptr(json_object) run = shell_json("stepsim run " LLAMA " --format json");
    expect_near(json_number(log, "/step/predicted_us"), json_number(run, "/step_us"), 1e-3);
    expect_near(json_number(log, "/step/measured_us"), 4200e3, 0);
    expect_near(json_number(log, "/step/deviation_us"), 100e3, 1e-3);
    expect_equal(json_number(log, "/step/measured_memory_bytes"), INT64_C(40960) * MIB);
    expect_contains(json_text(log, "/notes"), "taken as dgx-h100; choose with --cluster");
}

Test(compare_logs, a_flag_overrides_the_log)
{
    g_autoptr(json_object) log = shell_json(COMPARE SAMPLES "megatron.log --recompute full");
    g_autoptr(json_object) run = shell_json("stepsim run " LLAMA " --recompute full --format json");
    expect_near(json_number(log, "/step/predicted_us"), json_number(run, "/step_us"), 1e-3);
}

Test(compare_logs, megatrons_experts_and_uneven_layouts_are_rebuilt)
{
    g_autoptr(json_object) log =
        shell_json("sed '/ bf16 /a\\  num_experts ... 8\\n  expert_model_parallel_size ... 4\\n"
                   "  moe_layer_freq ... [0]*2+[1]*30\\n"
                   "  pipeline_model_parallel_layout ... Et*3|(t*4|)*6t*5L' " SAMPLES
                   "megatron.log | " COMPARE "-");
    expect_text(json_text(log, "/settings/layer_split"), "3,4,4,4,4,4,4,5");
    expect_equal(json_number(log, "/settings/ep"), 4);
    expect_equal(json_number(log, "/settings/model_keys/experts"), 8);
    expect_equal(json_number(log, "/settings/model_keys/dense_layers"), 2);
}

Test(compare_logs, the_files_of_a_jobs_nodes_belong_together)
{
    g_autoptr(json_object) whole = shell_json(COMPARE SAMPLES "megatron.log");
    g_autoptr(json_object) parts =
        shell_json("mkdir d && grep -v elapsed " SAMPLES "megatron.log >d/0.log && "
                   "grep elapsed " SAMPLES "megatron.log >d/3.log && " COMPARE "d");
    expect_near(json_number(parts, "/step/error"), json_number(whole, "/step/error"), 0);
}

Test(compare_logs, a_file_that_is_given_twice_counts_once)
{
    g_autoptr(json_object) log =
        shell_json("mkdir d && cp " SAMPLES "aicb.csv d && " COMPARE "d ./d/aicb.csv");
    expect_equal(json_number(log, "/collectives/0/count"), 2);
    expect_contains(json_text(log, "/notes"), "given twice");
    expect_refusal(1, "no table of times",
                   "mkdir e && echo hi >e/a && ln -s a e/b && " COMPARE "e");
}

Test(compare_logs, logs_of_different_jobs_become_runs)
{
    g_autoptr(json_object) runs =
        shell_json("sed 's/8192/4096/; s/4200.0/4250.0/' " SAMPLES
                   "megatron.log >b.log && " COMPARE SAMPLES "megatron.log b.log");
    expect_equal(json_length(runs, "/runs"), 2);
    expect_near(json_number(runs, "/runs/1/measured_s"), 4.25, 1e-9);
}

Test(compare_logs, a_log_without_its_job_names_the_missing_flags)
{
    g_autoptr(json_object) log = shell_json(COMPARE SAMPLES "torchtitan.log");
    expect_near(json_number(log, "/step/measured_us"), 1e6, 20);
    expect(json_object_object_get(json_at(log, "/step"), "predicted_us") == NULL);
    expect_contains(json_text(log, "/notes"), "add --model, --global-batch and --seq");
    expect_refusal(1, "expected --model", COMPARE SAMPLES "torchtitan.log --max-error 5%%");

    const char *job = "--model llama3-8b --global-batch 8 --seq 8192";
    g_autoptr(json_object) whole = shell_json(COMPARE SAMPLES "torchtitan.log %s", job);
    g_autoptr(json_object) run = shell_json(
        "stepsim run %s --gpus 8 --zero 3 --stack torch-eager --grad-reduce fp32 --format json",
        job);
    expect_near(json_number(whole, "/step/predicted_us"), json_number(run, "/step_us"), 1e-3);
}

Test(compare_logs, a_cut_or_mixed_log_gives_what_is_there)
{
    g_autoptr(json_object) log = shell_json("{ echo 'srun: job started'; head -c -46 " SAMPLES
                                            "megatron.log; } | " COMPARE "-");
    expect_near(json_number(log, "/step/measured_us"), 4200e3, 0);
    expect_equal(json_number(log, "/step/count"), 2);
    expect_equal(json_number(log, "/skipped_lines"), 2);
    expect_equal(json_number(log, "/sources/0/damaged_lines"), 1);
}

Test(compare_logs, holes_in_a_log_are_skipped_but_not_in_a_document)
{
    g_autoptr(json_object) log =
        shell_json("{ head -c 70000 /dev/zero; sed '32s/^/\\x00\\x00/' " SAMPLES
                   "megatron.log; } | " COMPARE "-");
    expect_equal(json_number(log, "/step/count"), 3);
    expect_contains(json_text(log, "/notes"), "zero bytes");
    expect_refusal(1, "binary", "sed '3s/^/\\x00/' " SAMPLES "kineto.json | " COMPARE "-");
    expect_refusal(1, "binary", COMPARE "$(command -v stepsim)");
}

Test(compare_logs, colltrace_tells_transfer_from_waiting)
{
    g_autoptr(json_object) log = shell_json(COMPARE SAMPLES "rccl-latency-profiler.log --ranks 8");
    expect_collective(log, 0, "all_reduce", 8, 16 * MIB, 3, 220);
    expect_collective(log, 1, "all_gather", 8, 128 * MIB, 1, 500);
    expect_near(json_number(log, "/collectives/0/wait_us"), (10 + 1000 + 10) / 3.0, 1e-6);
    expect_equal(json_length(log, "/late"), 1);
    expect_equal(json_number(log, "/late/0/call"), 1);
    expect_text(json_text(log, "/differences/0/cause"), "late_rank");

    g_autoptr(json_object) table =
        shell_json("stepsim coll all_reduce -b 16M -e 16M --gpus 8 --format json");
    expect_near(json_number(log, "/collectives/0/predicted_us"),
                json_number(table, "/rows/0/time_us"), 0.01);
}

Test(compare_logs, the_rank_that_waited_least_came_late)
{
    g_autoptr(json_object) log = shell_json(COMPARE SAMPLES "nccl-inspector.log");
    expect_collective(log, 0, "reduce_scatter", 2, 32 * MIB, 2, 110);
    expect_equal(json_number(log, "/late/0/rank"), 1);
    expect_near(json_number(log, "/late/0/wait_us"), 800, 0);

    g_autoptr(json_object) dumps =
        shell_json("cp " SAMPLES "flight-recorder.json rank_0.json && "
                   "sed 's/0.75/0.5/' rank_0.json >rank_8.json && " COMPARE "rank_*.json");
    expect_collective(dumps, 0, "all_gather", 2, 4 * MIB, 2, 375);
    expect_equal(json_number(dumps, "/collectives/0/nodes"), 2);
    expect_equal(json_number(dumps, "/late/0/rank"), 8);
}

Test(compare_logs, sizes_are_those_of_the_whole_tensor)
{
    g_autoptr(json_object) ncclx = shell_json(COMPARE SAMPLES "ncclx-dump.json");
    expect_collective(ncclx, 0, "all_gather", 4, 4 * MIB, 3, 60);
    g_autoptr(json_object) aicb = shell_json(COMPARE SAMPLES "aicb.csv");
    expect_collective(aicb, 0, "all_gather", 4, MIB, 2, 300);
    expect_near(json_number(aicb, "/step/measured_us"), 40e3, 0);
}

Test(compare_logs, a_debug_log_sets_nccls_choice_beside_ours)
{
    g_autoptr(json_object) log = shell_json(COMPARE SAMPLES "nccl-debug.log");
    g_autoptr(json_object) table =
        shell_json("stepsim coll all_gather -b 256M -e 256M --nodes 2 --format json");
    json_object *call = json_at(log, "/collectives/0");
    expect_equal(json_number(call, "/size_bytes"), 256 * MIB);
    expect_equal(json_number(call, "/count"), 2);
    expect_text(json_text(call, "/protocol"), "LL");
    expect_text(json_text(call, "/predicted_protocol"), json_text(table, "/rows/0/protocol"));
    expect_near(json_number(log, "/summary/mean_error"), 1, 0);
}

Test(compare_logs, simais_layers_meet_those_of_the_workload)
{
    scratch_write("w.txt",
                  "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 all_gpus: 2\n1\n"
                  "mlp -1 200000 ALLREDUCE 1000000 400000 NONE 0 300000 NONE 0 0\n");
    g_autoptr(json_object) log =
        shell_json(COMPARE SAMPLES "simai.csv --workload w.txt --busbw 5 --overlap none");
    expect_near(json_number(log, "/layers/0/measured_us"), 1000, 0);
    expect_near(json_number(log, "/layers/0/predicted_us"), 900 + 200, 1e-3);
    expect_near(json_number(log, "/step/error"), 0.1, 1e-6);
    expect_near(json_number(log, "/differences/0/time_us"), -100, 1e-3);
}

Test(compare_logs, a_recording_is_averaged_over_time)
{
    g_autoptr(json_object) log = shell_json(COMPARE SAMPLES "rdmatop.json " LLAMA);
    expect_near(json_number(log, "/ports/0/tx_Gbps"), (100 + 3 * 200) / 4.0, 1e-9);
    expect_near(json_number(log, "/ports/0/peak_rx_Gbps"), 100, 0);
    expect_text(json_text(log, "/summary/error_of"), "ports");
}

Test(compare_logs, a_first_zero_counts_only_in_our_own_recordings)
{
    g_autoptr(json_object) theirs = shell_json("sed 's/\"ts\":0,/\"ts\":500000,/g' " SAMPLES
                                               "rdmatop.json >r.json && " COMPARE "r.json");
    g_autoptr(json_object) ours =
        shell_json("sed 's/]}$/],\"format_version\":1}/' r.json | " COMPARE "-");
    expect_near(json_number(theirs, "/ports/0/tx_Gbps"), (50 + 3 * 200) / 3.5, 1e-6);
    expect_near(json_number(ours, "/ports/0/tx_Gbps"), (50 + 3 * 200) / 4.0, 1e-6);
}

Test(compare_logs, a_traces_differences_are_per_step)
{
    g_autoptr(json_object) log = shell_json(COMPARE SAMPLES "kineto.json");
    /* In whole microseconds: compute 11-40, collectives 30-50 and 60-69, in a step of 100. */
    expect_near(json_number(log, "/traces/0/compute_us"), 29, 0);
    expect_near(json_number(log, "/traces/0/exposed_comm_us"), 19, 0);
    expect_near(json_number(log, "/traces/0/idle_us"), 100 - 29 - 19, 0);
    expect_text(json_text(log, "/differences/0/cause"), "idle");
    expect_text(json_text(log, "/differences/0/per"), "step");
}

Test(compare_logs, a_trace_and_its_job_show_compute_and_overlap)
{
    const char *job = "--model llama3-8b --global-batch 2 --seq 128";
    g_autoptr(json_object) fast = shell_json(COMPARE SAMPLES "kineto.json %s --free dp", job);
    expect_text(json_text(fast, "/differences/0/cause"), "compute");
    double predicted_us = 0;
    for (size_t i = 0; i < json_length(fast, "/kernels"); i++)
        predicted_us += json_number(fast, "/kernels/%zu/predicted_us", i);
    expect_near(json_number(fast, "/differences/0/time_us"), 29 - predicted_us, 1e-2);
    g_autoptr(json_object) slow = shell_json(COMPARE SAMPLES "kineto.json %s --busbw 1", job);
    expect_text(json_text(slow, "/differences/0/cause"), "overlap");
    expect_near(json_number(slow, "/differences/0/time_us"),
                -json_number(slow, "/step/breakdown_us/exposed_dp"),
                0.1 * json_number(slow, "/step/breakdown_us/compute"));
}

Test(compare_logs, like_sizes_make_one_difference)
{
    /* 16, 17 and 16 MiB at 100 GB/s, which on 2 ranks is as many bytes over the bus. */
    g_autoptr(json_object) log =
        shell_json("sed '2s/8388608/8912896/; 2s/1220/230/; 4d' " SAMPLES
                   "rccl-latency-profiler.log | " COMPARE "- --ranks 2 --busbw 100");
    expect_equal(json_length(log, "/differences"), 1);
    expect_contains(json_text(log, "/differences/0/text"), "all_reduce of 16 MiB to 17 MiB");
    expect_near(json_number(log, "/differences/0/time_us"), 200 + 220 + 260 - 49 * MIB / 1e5, 1e-2);
}

Test(compare_logs, a_csv_holds_the_list_that_is_asked_for)
{
    g_autofree char *csv =
        shell_output("stepsim compare " SAMPLES "nccl-inspector.log --format csv --table late");
    expect_text(csv, "call,rank,wait_us,collective,ranks,size_bytes,group,step,process\n"
                     "1,1,800.000,reduce_scatter,2,33554432,,,node0:101\n");
}

Test(compare_logs, max_error_works_for_steps_and_collectives)
{
    static const char *const samples[] = {"megatron.log", "nccl-inspector.log", "aicb.csv"};
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(Outcome) strict = shell(COMPARE SAMPLES "%s --max-error 0.01%%", samples[i]);
        g_autoptr(Outcome) loose = shell(COMPARE SAMPLES "%s --max-error 1", samples[i]);
        expect_equal(strict->status, 3);
        expect_equal(loose->status, 0);
    }
}

Test(compare_logs, a_name_in_a_log_stays_text)
{
    g_autofree char *csv = shell_output("sed 's/^mlp/=1+1\\x1b]0;x/' " SAMPLES
                                        "simai.csv >s.csv && stepsim compare s.csv --format csv");
    g_autofree char *table = shell_output("stepsim compare s.csv");
    expect_contains(csv, "'=1+1");
    expect_lacks(table, "\033");
}

Test(compare_logs, what_holds_no_times_is_refused_with_advice)
{
    expect_refusal(1, "the pickle is cut off", "printf '\\200\\004\\225' >d && " COMPARE "d");
    expect_refusal(1, "a plan of AICB's",
                   "sed 's/,,[0-9.]*,/,,None,/' " SAMPLES "aicb.csv | " COMPARE "-");
    expect_refusal(1, "TORCH_NCCL_ENABLE_TIMING=1",
                   "sed 's/duration_ms/x/g' " SAMPLES "flight-recorder.json | " COMPARE "-");
    expect_refusal(1, "CUDA",
                   "sed 's/kernel\\|gpu_memcpy/cpu_op/' " SAMPLES "kineto.json | " COMPARE "-");
    expect_refusal(1, "no step after warm-up",
                   "head -n 31 " SAMPLES "megatron.log | grep -v vocab | " COMPARE "-");
    expect_refusal(1, "nest", "{ printf '{\"pg_config\":'; yes [ | head -n 9999; } | " COMPARE "-");
    expect_refusal(1, "after `stepsim run`", COMPARE "$ROOT/workloads/example.txt");
    expect_refusal(1, "has no files", "mkdir e && " COMPARE "e");
}

Test(compare_logs, calibrate_takes_the_logs_of_a_job)
{
    static const char *const sources[] = {"megatron.log", "rccl-latency-profiler.log --ranks 8"};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autoptr(json_object) before = shell_json(COMPARE SAMPLES "%s", sources[i]);
        g_autoptr(json_object) after = shell_json(
            "stepsim calibrate " SAMPLES "%s -o o.ini >&2 && " COMPARE SAMPLES "%s --cluster o.ini",
            sources[i], sources[i]);
        expect(json_number(after, "/summary/mean_error") <
               json_number(before, "/summary/mean_error") / 2);
    }
    expect_refusal(1, "a simulator's", "stepsim calibrate " SAMPLES "simai.csv -o x.ini");
    expect_refusal(1, "no time to fit to", "stepsim calibrate " SAMPLES "nccl-debug.log -o x.ini");
}
