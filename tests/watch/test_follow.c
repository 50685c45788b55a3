#include <string.h>
#include <unistd.h>

#include "host.h"

static void collect(char *line, void *data)
{
    g_string_append_printf(data, "%s|", line ? line : "(too long)");
}

/* The lines that have come since the last call, each with a bar after it. */
static const char *news(Tail *tail, GString *lines)
{
    g_string_truncate(lines, 0);
    while (tail_read(tail))
        continue;
    return lines->str;
}

#define START_TAIL()                                                                               \
    scratch_enter();                                                                               \
    g_autoptr(GString) lines = g_string_new(NULL);                                                 \
    g_autoptr(Tail) tail = tail_new("log", collect, lines)

Test(watch_follow, a_line_waits_for_its_end_and_a_log_for_its_start)
{
    START_TAIL();
    expect_text(news(tail, lines), "");
    expect_text(tail_problem(tail), "No such file or directory");
    append_to("log", "\xef\xbb\xbfone\r\ntw");
    expect_text(news(tail, lines), "one|");
    expect(!tail_problem(tail));
    append_to("log", "o\n");
    expect_text(news(tail, lines), "two|");
}

Test(watch_follow, truncation_starts_over_even_if_the_file_has_grown_again)
{
    START_TAIL();
    append_to("log", "one\ntwo\nhal");
    expect_text(news(tail, lines), "one|two|");
    g_free(shell_output("echo new > log"));
    expect_text(news(tail, lines), "new|");
    g_free(shell_output("printf 'longer\\nthan before\\n' > log"));
    expect_text(news(tail, lines), "longer|than before|");
    g_free(shell_output(": > log; truncate -s 100000 log; echo after a hole >> log"));
    expect_text(news(tail, lines), "after a hole|");
}

Test(watch_follow, rotation_loses_nothing_of_the_old_file)
{
    START_TAIL();
    append_to("log", "one\n");
    expect_text(news(tail, lines), "one|");
    g_free(shell_output("mv log log.1; : > log"));
    expect_text(news(tail, lines), "");
    append_to("log.1", "two\nlast");
    append_to("log", "three\n");
    expect_text(news(tail, lines), "two|last|three|");
}

Test(watch_follow, long_lines_and_long_files_are_bounded)
{
    START_TAIL();
    g_free(shell_output("head -c 5000000 /dev/zero | tr '\\0' x > log; printf '\\nend\\n' >> log"));
    expect_text(news(tail, lines), "(too long)|end|");
    expect(tail_has_skipped_start(tail));
}

Test(watch_follow, saved_logs_and_pipes_are_read)
{
    static const char *const writers[] = {"gzip", "iconv -t UTF-16", "iconv -t UTF-16BE"};
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
        g_free(shell_output("printf 'one\\ntwo\\n' | %s > log", writers[i]));
        START_TAIL();
        expect_text(news(tail, lines), "one|two|");
        expect_text(news(tail, lines), "");
    }
    g_free(shell_output("rm log; mkfifo log"));
    START_TAIL();
    expect_text(news(tail, lines), "");
    append_to("log", "piped\n");
    expect_text(news(tail, lines), "piped|");
}

Test(watch_follow, however_a_log_is_cut_and_rotated_each_line_comes_once)
{
    START_TAIL();
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GString) wanted = g_string_new(NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    for (int i = 0; i < 400; i++) {
        g_autofree char *line = g_strdup_printf("line %d of the log\n", i);
        g_string_append_printf(wanted, "line %d of the log|", i);
        int cut = g_rand_int_range(random, 1, (int)strlen(line));
        g_autofree char *head = g_strndup(line, cut);
        append_to("log", head);
        g_string_append(found, news(tail, lines));
        append_to("log", line + cut);
        int event = g_rand_int_range(random, 0, 10);
        if (event == 0)
            expect(rename("log", "log.1") == 0);
        if (event == 1) {
            g_string_append(found, news(tail, lines));
            expect(truncate("log", 0) == 0);
        }
        if (event == 1 || event == 2)
            g_string_append(found, news(tail, lines));
    }
    g_string_append(found, news(tail, lines));
    expect_text(found->str, wanted->str);
}

static void append_line(const char *path, char *line)
{
    append_to(path, line);
    g_free(line);
}

/* The first collective of the first interval. */
static json_object *follow(const char *flags)
{
    return shell_json("mkdir -p none; stepsim watch --sysfs none --interval 0.01 --count 1 "
                      "--format json %s | sed -n 1p",
                      flags);
}

Test(watch_follow, ranks_are_joined_call_by_call)
{
    g_free(shell_output("mkdir logs"));
    for (unsigned rank = 0; rank < 4; rank++) {
        g_autofree char *path = g_strdup_printf("logs/host-pid%u.log", rank);
        /* Rank 2 comes last, so the others wait 400 us. */
        for (unsigned call = 0; call < 3; call++)
            append_line(path, inspector_line(rank, call, 100 + 10 * call + (rank == 2 ? 0 : 400)));
    }
    g_autoptr(json_object) row = follow("--follow logs --busbw 30");
    expect_text(json_text(row, "/collective"), "all_gather");
    expect_equal(json_number(row, "/size_bytes"), 4000000);
    expect_equal(json_number(row, "/count"), 3);
    expect_near(json_number(row, "/measured_us"), 110, 0);
    expect_near(json_number(row, "/wait_us"), 400, 0);
    /* 3/4 of 4 MB at 30 GB/s. */
    expect_near(json_number(row, "/predicted_us"), 100, 1e-6);
}

Test(watch_follow, hosts_join_but_a_restart_counts_anew)
{
    append_line("log", colltrace_line("a", 0, 300, 320));
    append_line("log", colltrace_line("b", 0, 200, 210));
    append_line("log", colltrace_line("a", 0, 500, 500));
    g_autoptr(json_object) row = follow("--follow log --ranks 16");
    expect_equal(json_number(row, "/count"), 2);
    expect_near(json_number(row, "/min_us"), 200, 0);
    expect_near(json_number(row, "/wait_us"), 60, 0);
    g_autoptr(json_object) table =
        shell_json("stepsim coll all_reduce -b 32M -e 32M --nodes 2 --format json");
    expect_near(json_number(row, "/predicted_us"), json_number(table, "/rows/0/time_us"), 1e-3);
}

Test(watch_follow, what_a_log_lacks_is_said)
{
    append_line("log", colltrace_line("a", 0, 300, 320));
    append_to("log", "a:7:7 [0] NCCL INFO coll_id 1, percent 3, min_lat\nhalf a li");
    append_to("other", "loss 2.3\n");
    g_autoptr(Outcome) outcome =
        shell("stepsim watch --sysfs . --interval 0.01 --count 2 --follow log --follow typo");
    expect_equal(outcome->status, 0);
    expect(g_str_has_suffix(outcome->out, ",all_reduce,,33554432,1,300,300,300,20,,,,,,,,\n"));
    expect_contains(outcome->err, "give it with --ranks");
    expect_contains(outcome->err, "waiting for typo: No such file");
    expect_contains(outcome->err, "log: the last line has no end yet");
    expect_contains(outcome->err, "skipped 1 line of the log");
    g_autoptr(Outcome) empty =
        shell("stepsim watch --sysfs . --interval 0.01 --count 1 --follow other");
    expect_contains(empty->err, "no CollTrace or Inspector record in 1 line");
}

Test(watch_follow, memory_is_bounded_and_the_heaviest_collective_stays)
{
    Allocation allocation = {.ranks_per_node = 8};
    g_autoptr(Latencies) latencies = latencies_new(&allocation, NULL, 0, NULL);
    for (uint64_t i = 0; i < 2 * LATENCY_CALLS; i++) {
        CallRecord call = {COLLECTIVE_ALL_REDUCE, 1, .sequence = i, .time_us = (double)i + 1};
        latencies_add(latencies, &call, 0);
        latencies_add(latencies, &(CallRecord){COLLECTIVE_BROADCAST, i, .time_us = 0.5}, 0);
    }
    latencies_end_interval(latencies);
    expect_equal(latencies->rows->len, LATENCY_ROWS);
    const LatencyRow *row = latencies->rows->pdata[0];
    expect_equal(row->interval_count, 2 * LATENCY_CALLS);
    expect_near(latency_row_summary(row, UINT64_MAX).least_us, LATENCY_CALLS + 1, 0);
    expect_near(latency_row_summary(row, 2).median_us, 2 * LATENCY_CALLS - 0.5, 0);
}

Test(watch_follow, the_sample_logs_are_read)
{
    require_shared();
    g_autoptr(json_object) rccl =
        follow("--follow $SHARED/corpus/measured/rccl/latency_profiler.constructed.log --ranks 8");
    expect_equal(json_number(rccl, "/count"), 25);
    g_autoptr(json_object) inspector =
        follow("--follow $SHARED/corpus/measured/nccl/inspector_constructed");
    expect_equal(json_number(inspector, "/ranks"), 4);
    expect(json_number(inspector, "/wait_us") > 0);
}
