/* Recorded calls. The stored samples have 4 ranks and 3 steps; rank 2 is 2 ms late, or hangs. */
#include "support/expect.h"
#include "support/program.h"

#define COPY(sample) "rm -rf r; cp -r $ROOT/tests/formats/1/calls-" sample " r; "
#define COMPARE "stepsim compare r --format json"
#define WATCH "stepsim watch --follow r --count 1 --interval 0.01 "
#define RANK(rank) " r/*.410" #rank ".*"

static void expect_times(json_object *report, const char *collective, int count, double time_us,
                         double wait_us)
{
    size_t at = 0;
    while (!g_str_equal(json_text(report, "/collectives/%zu/collective", at), collective))
        at++;
    expect_equal(json_number(report, "/collectives/%zu/count", at), count);
    expect_near(json_number(report, "/collectives/%zu/measured_us", at), time_us, 1e-9);
    expect_near(json_number(report, "/collectives/%zu/wait_us", at), wait_us, 1e-9);
}

Test(recorded_calls, ranks_join_into_transfer_wait_and_late_rank)
{
    g_autoptr(json_object) report = shell_json(COPY("late") COMPARE);
    expect_times(report, "all_reduce", 3, 400, 2000);
    expect_times(report, "all_gather", 6, 30, 0);
    expect_times(report, "alltoall", 3, 100, 0);
    expect_equal(json_length(report, "/collectives"), 3);
    expect_text(json_text(report, "/late/0/process"), "node1:4102");
    expect_equal(json_length(report, "/hangs"), 0);
    g_autofree char *fit = shell_output("stepsim calibrate r -o o.ini >&2 && cat o.ini");
    expect_contains(fit, "format");
}

Test(recorded_calls, a_partial_call_of_the_late_rank_does_not_make_waiting_a_transfer)
{
    g_autoptr(json_object) report =
        shell_json(COPY("late") "sed -i '/AllReduce [01] /s/whole/partial/; "
                                "s/^lost 0 0/lost 7 2/'" RANK(2) "; " COMPARE);
    expect_times(report, "all_reduce", 1, 400, 2000);
    expect_contains(json_notes(report), "2 partly timed");
    expect_contains(json_notes(report), "2 calls left out");
    expect_contains(json_notes(report), "lost: 7 calls to a full ring; 2 calls that it could not");
}

Test(recorded_calls, files_that_are_cut_newer_missing_or_rotated_are_said)
{
    g_autoptr(json_object) report = shell_json(
        COPY("late") "f=$(ls" RANK(0) "); head -c 1500 $f >cut; mv cut $f; "
                                      "sed -i '1s/record 1/record 2/'" RANK(
                                          1) "; "
                                             "sed -i '1s/ 0 1000 / 5 1000 /'" RANK(3) "; " COMPARE);
    expect_near(json_number(report, "/late/0/wait_us"), 2000, 0);
    expect_equal(json_length(report, "/hangs"), 0);
    expect_contains(json_notes(report), "1 of the 3 recordings have no end");
    expect_contains(json_notes(report), "format 2, by a newer stepsim");
    expect_contains(json_notes(report), "only 3 of the 4 ranks");
    expect_contains(json_notes(report), "the first parts of 1 of the 3");
}

Test(recorded_calls, an_all_to_all_across_two_parts_does_not_pass_for_sends)
{
    g_autoptr(json_object) report = shell_json(
        COPY("late") "for f in r/*; do { head -n 4 $f | sed '1s/ 0 1000 / 1 1000 /; "
                     "s/000000000$/014000000/'; "
                     "sed -n '5,8p; 15,$p' $f; } >$f.1.calls; sed -i '15,$d' $f; done; " COMPARE);
    expect_times(report, "alltoall", 3, 100, 0);
    expect_equal(json_length(report, "/collectives"), 3);
    g_autofree char *rows = shell_output(WATCH);
    expect_contains(rows, "alltoall,4,2097152,3,100,");
    g_autoptr(json_object) later = shell_json("rm r/*.0.calls; " COMPARE);
    expect_times(later, "alltoall", 2, 100, 0);
    expect_equal(json_length(later, "/collectives"), 3);
}

Test(recorded_calls, of_two_jobs_without_names_the_later_is_read)
{
    g_autoptr(json_object) report = shell_json(
        COPY("hung") "for f in $ROOT/tests/formats/1/calls-late/*; do sed 's/ 17900/ 17901/' $f "
                     ">r/new.${f##*/}; done; sed -i '1s/slurm.*/-/' r/*; " COMPARE);
    expect_times(report, "all_reduce", 3, 400, 2000);
    expect_equal(json_length(report, "/hangs"), 0);
    expect_contains(json_notes(report), "4 files of earlier jobs");
}

Test(recorded_calls, a_hang_is_named_in_every_view)
{
    g_autoptr(json_object) report = shell_json(COPY("hung") COMPARE " --out o");
    expect_equal(json_length(report, "/hangs"), 1);
    expect_equal(json_number(report, "/hangs/0/call"), 3);
    expect_near(json_number(report, "/hangs/0/waited_s"), 39.96, 1e-6);
    expect_text(json_text(report, "/hangs/0/entered/ranks"), "0-1, 3");
    expect_text(json_text(report, "/hangs/0/not_called/hosts/0"), "node1");
    static const char *const views[] = {
        "stepsim compare r", "stepsim compare r --format csv --table hangs", "cat o/report.html",
        WATCH "--format csv", WATCH "--format table | tr '\\n' ' ' | tr -s ' '"};
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        g_autofree char *text = shell_output("%s", views[i]);
        expect_contains(text, "rank 2 (node1:4102) had not called it");
    }
}

Test(recorded_calls, a_short_wait_is_no_hang)
{
    g_autoptr(json_object) killed =
        shell_json(COPY("hung") "sed -i '/^tick 1790000002/,$d' r/*; " COMPARE);
    expect_equal(json_length(killed, "/hangs"), 0);
    expect_lacks(json_notes(killed), "hang");
    g_autoptr(json_object) patient = shell_json(COPY("hung") COMPARE " --hang-after 60");
    expect_equal(json_length(patient, "/hangs"), 0);
    expect_contains(json_notes(patient), "no hang yet");
}

/* Makes a rank of the hung sample wait in one more call, given up to its number of channels. */
#define OPEN(call, rank)                                                                           \
    "sed -i '/^comm 1 .*/{x;s/^/x/;/xx/{x;s/$/\\nopen " call                                       \
    " - - 4 1790000000039950000 1 - running/;x};x}'" RANK(rank) "; "
#define NOT_IN_ALL_REDUCE(rank)                                                                    \
    "sed -i '/^open 0 AllReduce/d; s/AllReduce - 4 4 3/AllReduce - 3 3 3/'" RANK(rank) "; "

Test(recorded_calls, hangs_are_told_apart)
{
    static const struct {
        const char *change;
        const char *verdict;
        const char *stance;
        const char *ranks;
        size_t hangs;
    } cases[] = {
        {"rm" RANK(2) "; ", "unknown", "no_file", "2", 1},
        {"sed -i '/^tick 1790000001/q'" RANK(2) "; ", "absent", "silent", "2", 1},
        {"sed -i 's/^tick 1790000002/end 1790000002/;T;q'" RANK(2) "; ", "absent", "exited", "2",
         1},
        {"sed -i 's/AllReduce - 3/AllReduce - 4/'" RANK(2) "; ", "absent", "queued", "2", 1},
        {OPEN("0 AllReduce 3 10 - 4194304 Bfloat16", 2), "all_entered", "entered", "0-3", 1},
        {OPEN("0 AllReduce 3 10 - 16 Bfloat16", 2), "mismatch", "other_call", "2", 1},
        {OPEN("0 AllGather 0 10 - 16 Int8", 2), "mismatch", "other_call", "2", 1},
        {OPEN("1 AllGather 3 10 - 16 Int8", 2), "deadlock", "elsewhere", "2", 2},
        {NOT_IN_ALL_REDUCE(3) OPEN("1 AllGather 3 10 - 16 Int8", 3), "absent", "entered", "1", 2},
        {NOT_IN_ALL_REDUCE(3) OPEN("0 Recv 3 10 2 16 Int8", 3), "absent", "entered", "3", 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) report = shell_json(COPY("hung") "%s" COMPARE, cases[i].change);
        expect_text(json_text(report, "/hangs/0/verdict"), cases[i].verdict);
        expect_text(json_text(report, "/hangs/0/%s/ranks", cases[i].stance), cases[i].ranks);
        expect_equal(json_length(report, "/hangs"), cases[i].hangs);
        if (cases[i].hangs > 1 && g_str_equal(cases[i].verdict, "absent"))
            expect_text(json_text(report, "/hangs/1/cause"), "0");
    }
}

Test(recorded_calls, a_send_joins_its_receive_and_a_batch_counts_once)
{
    static const char rank[] =
        "stepsim-record 1 h %d 1000 0 1000 -\ncomm 0 a %d 2 2 -\n"
        "call 0 %s 0 1 %d 1024 Float32 - - 1 2000 1000 %d whole\n"
        "call 0 AllReduce 0 2 - 1024 Float32 - - 1 2000 1000000 1020000 whole\n"
        "call 0 AllReduce 1 2 - 3072 Float32 - - 1 2000 1000000 1020000 whole\nend 3000\n";
    g_autofree char *sender = g_strdup_printf(rank, 0, 0, "Send", 1, 11000);
    g_autofree char *receiver = g_strdup_printf(rank, 1, 1, "Recv", 0, 51000);
    scratch_write("0.calls", sender);
    scratch_write("1.calls", receiver);
    g_autoptr(json_object) report = shell_json("stepsim compare ?.calls --format json");
    expect_times(report, "sendrecv", 1, 10, 40);
    expect_times(report, "all_reduce", 1, 20, 0);
    expect_equal(json_number(report, "/collectives/0/size_bytes"), 16384);
}

Test(recorded_calls, watch_holds_a_call_back_until_the_late_rank_has_written_it, .timeout = 30)
{
    g_autofree char *rows = shell_output(COPY("late") "f=$(ls" RANK(
        2) "); mv $f all; head -n 8 all >$f; "
           "stepsim watch --follow r --interval 0.02 --count 1500 --format json 2>/dev/null >out & "
           "until grep -qs all_gather out || ! kill -0 $!; do sleep 0.02; done; "
           "{ head -n 1 all | sed 's/ 0 1000 / 1 1000 /'; tail -n +2 all; } >r/1.calls; "
           "until grep -qs all_reduce out || ! kill -0 $!; do sleep 0.02; done; kill $!; "
           "grep all_reduce out");
    expect_contains(rows, "\"count\":3,\"measured_us\":400");
    expect_contains(rows, "\"late_rank\":2");
}
