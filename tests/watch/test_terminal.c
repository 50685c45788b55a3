/* The program in a real terminal: a tmux server of the test's own, with a shell in it. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"

#define TMUX "LC_ALL=C.UTF-8 tmux -u -S socket -f /dev/null "
#define WATCH "stepsim watch --sysfs ib --interval 0.05 "
#define PATIENCE_US (60 * G_USEC_PER_SEC)
#define POLL_US 20000

/* The alternate screen, the cursor and the keypad, as a shell wants them. */
#define MODES "display -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}'"
#define SHELL_MODES "0 1 0"

static void stop_tmux(void)
{
    outcome_free(shell(TMUX "kill-server"));
}

static void tmux(const char *command)
{
    g_free(shell_output(TMUX "%s", command));
}

/* Asks tmux until its answer has the text, or lacks it. `meanwhile` may be NULL. */
static void await(const char *question, const char *text, bool is_wanted, void (*meanwhile)(void))
{
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_US;
    for (;; g_usleep(POLL_US)) {
        if (meanwhile)
            meanwhile();
        g_autofree char *answer = shell_output(TMUX "%s", question);
        if ((strstr(answer, text) != NULL) == is_wanted || g_get_monotonic_time() > deadline_us) {
            expect_contains_at(question, answer, text, is_wanted);
            return;
        }
    }
}

static void see(const char *text)
{
    await("capture-pane -p", text, true, NULL);
}

static void press(const char *keys, const char *text_then)
{
    g_free(shell_output(TMUX "send-keys %s", keys));
    see(text_then);
}

static void type(const char *line)
{
    g_autofree char *quoted = g_shell_quote(line);
    g_free(shell_output(TMUX "send-keys -l %s \\; send-keys Enter", quoted));
}

static void start_shell(void)
{
    host_add("mlx5_0");
    g_autofree char *program = g_find_program_in_path("tmux");
    if (!program)
        cr_skip_test("tmux is not installed");
    g_unsetenv("NO_COLOR");
    /* Without line editing, the shell leaves the terminal's modes as it finds them. */
    tmux("new-session -d -x 100 -y 24 'HISTFILE= TMOUT=300 exec bash --norc --noprofile "
         "--noediting'");
    atexit(stop_tmux);
    type("stty -g > modes; echo ready | tr a-z A-Z");
    see("READY");
}

/* It runs under a plain shell, as one with job control would itself mend the modes. */
static void start_watch(const char *command)
{
    g_autofree char *script = g_strdup_printf(
        "trap : INT QUIT; ulimit -c 0; clear\n(echo $BASHPID > pid; exec env %s)\nstatus=$?\n"
        "stty -g | cmp - modes && echo \"restored with $status.\"\n",
        command);
    scratch_write("script", script);
    type("bash script");
}

static void expect_restored(int status)
{
    g_autofree char *text = g_strdup_printf("restored with %d.", status);
    see(text);
    await(MODES, SHELL_MODES, true, NULL);
    type("clear");
    await("capture-pane -p", text, false, NULL);
}

static void carry_unevenly(void)
{
    host_carry("mlx5_0", 10, 10);
    host_carry("mlx5_1", 10, 10);
    host_carry("mlx5_2", 1, 1);
}

Test(watch_terminal, the_list_follows_the_tree)
{
    start_shell();
    host_add("mlx5_1");
    start_watch(WATCH);
    see("> mlx5_0:1 ACTIVE  400G     0.0 ·····");
    host_add("mlx5_2");
    await("capture-pane -p", "! mlx5_2:1 lags", true, carry_unevenly);
    await("capture-pane -p", "█", true, carry_unevenly);
    host_write("mlx5_0", "state", "1: DOWN");
    see("mlx5_0:1 DOWN");
    host_remove("mlx5_1");
    see("mlx5_1:1 GONE");
    host_write("mlx5_2", "counters/port_xmit_data", "N/A (no PMA)");
    see("mlx5_2:1 ACTIVE  400G     n/a");
    tmux("send-keys q");
    expect_restored(0);
}

Test(watch_terminal, keys_and_resizing_work)
{
    start_shell();
    host_add("mlx5_1");
    host_set("mlx5_1", "hw_counters/np_cnp_sent", 4242);
    start_watch(WATCH "--model llama3-8b --gpus 32 --tp 8 --pp 2 --global-batch 8 --seq 1024");
    see("Stage 0 (0-1) of llama3-8b on 32 GPUs");
    press("s", "Stage 1 (0-1)");
    press("Down", "> mlx5_1:1");
    press("Enter", "np_cnp_sent     4242");
    press("Left", "mlx5_0:1  ACTIVE  400 Gb/s  InfiniBand");
    press("Escape", "> mlx5_0:1");
    press("h", "rolling average on or off");
    press("h a +", "average of 10");
    press("'>'", "every 0.2 s");
    tmux("resize-window -x 34 -y 6");
    see("\n  Port     State  TX Gb/s RX Gb/s\n");
    tmux("resize-window -x 1 -y 1");
    tmux("resize-window -x 140 -y 30");
    see("TX pps RX pps");
    tmux("send-keys C-c");
    expect_restored(128 + SIGINT);
}

Test(watch_terminal, every_signal_restores_it_and_ends_the_recording)
{
    static const int signals[] = {SIGTERM, SIGHUP, SIGQUIT, SIGABRT};
    start_shell();
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        start_watch("--default-signal " WATCH "--record trace.json");
        see("400G     0.0");
        await(MODES, "1 0 1", true, NULL);
        g_free(shell_output("rm -f trace.json; kill -%d $(cat pid)", signals[i]));
        expect_restored(128 + signals[i]);
        if (signals[i] != SIGABRT)
            json_object_put(shell_json("cat trace.json"));
    }
}

Test(watch_terminal, an_error_is_left_on_the_restored_terminal)
{
    start_shell();
    start_watch(WATCH "--record /dev/full");
    see("/dev/full: cannot write the file");
    expect_restored(1);
}

Test(watch_terminal, ctrl_z_gives_it_back_until_fg)
{
    start_shell();
    type(WATCH);
    see("q quit");
    press("C-z", "Stopped");
    await(MODES, SHELL_MODES, true, NULL);
    type("fg");
    see("q quit");
    await(MODES, "1 0 1", true, NULL);
    press("Enter", "port_rcv_data");
}

Test(watch_terminal, colour_and_unicode_only_where_they_are_wanted)
{
    start_shell();
    host_write("mlx5_0", "state", "1: DOWN");
    host_add("\033]2;owned\007");
    start_watch(WATCH);
    await("capture-pane -p -e", "\033[31m", true, NULL);
    see("\\x1b]2;owned\\x07:1");
    await("display -p '#{pane_title}'", "owned", false, NULL);
    tmux("send-keys q");
    expect_restored(0);
    start_watch("NO_COLOR=1 LC_ALL=C " WATCH);
    see("0.0 .....");
    g_autofree char *screen = shell_output(TMUX "capture-pane -p -e");
    expect(g_str_is_ascii(screen));
    expect_lacks(screen, "[31m");
}

Test(watch_terminal, a_log_is_followed_without_any_device)
{
    start_shell();
    host_remove("mlx5_0");
    start_watch(WATCH "--follow job.log --ranks 2 --busbw 100");
    see("No RDMA device in ib");
    see("waiting for job.log");
    g_autofree char *first = colltrace_line("a", 0, 671.1, 700);
    g_autofree char *second = colltrace_line("a", 1, 671.1, 700);
    append_to("job.log", first);
    /* 32 MiB at 100 GB/s. */
    see("1  671.1 us  335.5 us  2.00x");
    expect(rename("job.log", "job.log.1") == 0);
    append_to("job.log", second);
    see("2  671.1 us");
}

Test(watch_terminal, a_count_or_a_plain_terminal_leaves_tables)
{
    static const char *const commands[] = {WATCH "--count 2", "TERM=dumb " WATCH "--count 1",
                                           "TERM=unheard-of " WATCH "--count 1"};
    start_shell();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        start_watch(commands[i]);
        see("restored");
        see("mlx5_0:1 ACTIVE");
        expect_restored(0);
    }
}

Test(watch_terminal, keys_work_while_a_workload_comes_on_standard_input)
{
    start_shell();
    start_watch(WATCH "- < $ROOT/workloads/example.txt");
    see("A NIC should carry");
    tmux("send-keys q");
    expect_restored(0);
}
