#include "api/call.h"
#include "support/expect.h"
#include "support/program.h"

#define JOB "--model llama3-8b --gpus 16 --global-batch 16 --seq 4096"

/* `words` are pairs of a flag and its value. */
static StepsimCall *call_of(const char *command, const char *words)
{
    StepsimCall *call = stepsim_call_new(command);
    g_auto(GStrv) split = g_strsplit(words, " ", -1);
    for (size_t i = 0; split[i]; i += 2)
        stepsim_call_set(call, split[i], split[i + 1]);
    return call;
}

static json_object *json_of(const char *command, const char *words)
{
    g_autoptr(StepsimCall) call = call_of(command, words);
    expect_equal(stepsim_call_run(call), STEPSIM_OK);
    return json_tokener_parse(stepsim_call_text(call, STEPSIM_JSON));
}

Test(api, every_format_has_the_bytes_of_the_command)
{
    static const char *const commands[] = {"run", "sweep"};
    static const char *const endings[] = {"", "--format csv", "--format json",
                                          "--out out >/dev/null; cat out/report.html; rm -r out"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(StepsimCall) call = call_of(commands[i], JOB " --tp 2 --pp 2");
        expect_equal(stepsim_call_run(call), STEPSIM_OK);
        /* Backwards, so that a page which changed the result would show. */
        for (int format = STEPSIM_PAGE; format >= STEPSIM_TABLE; format--) {
            g_autofree char *printed =
                shell_output("stepsim %s " JOB " --tp 2 --pp 2 %s", commands[i], endings[format]);
            expect_text(stepsim_call_text(call, (StepsimFormat)format), printed);
        }
    }
}

Test(api, a_call_keeps_its_first_error)
{
    g_autoptr(StepsimCall) call = stepsim_call_new("run");
    expect_equal(stepsim_call_set(call, "global_bach", "8"), STEPSIM_WRONG_CALL);
    expect_equal(stepsim_call_set(call, "gpus", "many"), STEPSIM_WRONG_CALL);
    expect_equal(stepsim_call_run(call), STEPSIM_WRONG_CALL);
    expect_text(stepsim_call_error(call),
                "unknown flag --global-bach; did you mean --global-batch?");
    expect(!stepsim_call_text(call, STEPSIM_JSON) && !stepsim_call_note(call, 0));
}

Test(api, a_wrong_use_is_an_error)
{
    static const char *const names[] = {"watch", "", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(StepsimCall) call = stepsim_call_new(names[i]);
        stepsim_call_set(call, "gpus", "8");
        expect_equal(stepsim_call_run(call), STEPSIM_WRONG_CALL);
        expect_contains(stepsim_call_error(call), "unknown command");
    }
    static const char *const flags[] = {"", "-", "--", "format", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        g_autoptr(StepsimCall) call = stepsim_call_new("run");
        expect_equal(stepsim_call_set(call, flags[i], "csv"), STEPSIM_WRONG_CALL);
    }
    g_autoptr(StepsimCall) done = call_of("net", "nodes 2");
    expect(!stepsim_call_text(done, STEPSIM_JSON));
    expect_equal(stepsim_call_run(done), STEPSIM_OK);
    expect(!stepsim_call_text(done, STEPSIM_PAGE));
    expect_equal(stepsim_call_set(done, "nodes", "4"), STEPSIM_WRONG_CALL);
}

Test(api, a_switch_that_is_off_is_not_left_to_its_default)
{
    g_autoptr(json_object) off = json_of("run", JOB " tp 2 sequence_parallel no");
    g_autoptr(json_object) typed =
        shell_json("stepsim run " JOB " --tp 2 --no-sequence-parallel --format json");
    expect(json_object_equal(off, typed));
    g_autoptr(StepsimCall) shorthand = call_of("run", JOB " use_distributed_optimizer no");
    expect_equal(stepsim_call_run(shorthand), STEPSIM_WRONG_CALL);
    expect_contains(stepsim_call_error(shorthand), "only stands for --zero 1");
}

Test(api, a_text_stands_for_a_file_in_its_own_call_alone)
{
    scratch_enter();
    g_autoptr(StepsimCall) call = call_of("net", "nodes 2 cluster ours");
    stepsim_call_add_file(call, "ours", "base = dgx-h100\nnic_gbps = fast\n");
    expect_equal(stepsim_call_run(call), STEPSIM_BAD_INPUT);
    expect(g_str_has_prefix(stepsim_call_error(call), "ours:2: nic_gbps"));
    g_autoptr(StepsimCall) other = call_of("net", "nodes 2 cluster ours");
    stepsim_call_run(other);
    expect_contains(stepsim_call_error(other), "unknown cluster 'ours'");
    g_autoptr(StepsimCall) saved = call_of("sweep", JOB " cluster ours save sweep.ini");
    stepsim_call_add_file(saved, "ours", "base = dgx-h100\n");
    stepsim_call_run(saved);
    expect_contains(stepsim_call_error(saved), "cannot hold ours, which is only in memory");
}

static bool stop_at_once(G_GNUC_UNUSED const StepsimProgress *progress, void *caller)
{
    *(GThread **)caller = g_thread_self();
    return false;
}

Test(api, the_callback_stops_work_from_the_callers_thread)
{
    g_free(shell_output("mkfifo endless"));
    g_autoptr(StepsimCall) call = stepsim_call_new("run");
    stepsim_call_add_argument(call, "endless");
    GThread *caller = NULL;
    stepsim_call_on_progress(call, stop_at_once, &caller);
    expect_equal(stepsim_call_run(call), STEPSIM_STOPPED);
    expect(caller == g_thread_self());
    expect_text(stepsim_call_error(call), "interrupted");
}

Test(api, a_stopped_call_writes_nothing)
{
    scratch_enter();
    g_autoptr(StepsimCall) call = call_of("run", JOB " out folder");
    stepsim_call_stop(call);
    expect_equal(stepsim_call_run(call), STEPSIM_STOPPED);
    expect(!g_file_test("folder/summary.json", G_FILE_TEST_EXISTS));
}

Test(api, errors_are_fit_for_a_terminal)
{
    g_autoptr(StepsimCall) call = call_of("run", "gpus \033[2J\xff");
    expect_contains(stepsim_call_error(call), "\\x1b[2J\\xff");
}

Test(api, threads_get_the_answers_of_one_thread)
{
    g_autofree char *out =
        shell_output("\"$(dirname \"$(command -v stepsim)\")/tests/api/threaded-client\"");
    expect_text(out, "0 of 28 answers differ\n");
}

Test(api, a_switch_on_the_command_line_keeps_its_value)
{
    g_autoptr(json_object) run = shell_json(
        "stepsim run " JOB
        " --tp 2 --in-place-loss --in-place-loss=0 --sequence-parallel=false --format json");
    expect_settings(run, "in_place_loss=false sequence_parallel=false");
    g_autoptr(json_object) sweep =
        shell_json("stepsim sweep " JOB " --tp 8 --in-place-loss=no,yes --format json");
    expect_equal(json_number(sweep, "/scenario_count"), 2);
    expect_refusal(2, "expected yes or no", "stepsim run " JOB " --what-if=perhaps");
}
