/* The library, as the stand-in for NCCL drives it. The expected times are the stand-in's own. */
#include "support.h"

/* Each finished call as FUNC NUMBER NANOSECONDS STATUS. */
#define CALLS "awk '$1 == \"call\" { print $3, $4, $14 == \"-\" ? \"-\" : $14 - $13, $15 }' r/*"
#define LAST_LOST "grep -h ^lost r/* | tail -1"
#define LAST_STATE "sed -n '/^state/h; /^state/!H; ${x;p}'"
#define KILLED "; test $? = 137 && "
#define QUICK "STEPSIM_RECORD_INTERVAL_MS=10 "

static const char *const jobs[] = {"--table 4", "--table 5", "--table 4 --gpus 2 --channels 1",
                                   "--gpus 4 --channels 32 --finalize 0"};

Test(recorder, known_times_and_a_late_rank_come_back_through_both_tables)
{
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        expect_printed(
            "12 AllGather 1048576 Int8 RING LL128 30000 whole\n"
            "9 AllReduce 4194304 Bfloat16 RING SIMPLE 1900000 whole\n"
            "3 AllReduce 4194304 Bfloat16 RING SIMPLE 400000 whole late\n"
            "36 Recv 262144 Bfloat16 - - 100000 whole\n"
            "36 Send 262144 Bfloat16 - - 100000 whole\n"
            "lost 0 0 0 0 0\n",
            "rm -rf r; " RECORD
            "%s --late 2 --late-us 1500 && awk '$1 == \"comm\" { rank[$2] = $4 }"
            "$1 == \"call\" { print $3, $7, $8, $9, $10, $14 - $13, $15 ($3 == \"AllReduce\" && "
            "rank[$2] == 2 ? \" late\" : \"\") }' r/* | LC_ALL=C sort | uniq -c | sed 's/^ *//'; "
            "grep -h ^lost r/* | sort -u",
            jobs[i]);
}

Test(recorder, an_all_to_all_is_one_group_whose_sends_are_numbered_by_peer)
{
    for (int table = 4; table <= 5; table++)
        expect_printed(
            "0: Send1 Recv1 Send2 Recv2 Send3 Recv3\n"
            "1: Send1 Recv1 Send2 Recv2 Send3 Recv3\n",
            "rm -rf r; " RECORD "--table %d --steps 2 && awk '$1 == \"call\" && $6 != "
            "\"-\" { if (!($5 in all)) all[$5] = $4 \":\"; all[$5] = all[$5] \" \" $3 $6 }"
            " END { for (group in all) print all[group] }' $(grep -l ' 0 4 2 world' r/*)"
            " | sort",
            table);
}

Test(recorder, a_hung_and_killed_job_shows_who_entered_the_call)
{
    for (int table = 4; table <= 5; table++)
        expect_printed(
            "0 4 4 3\n0 open AllReduce 3 running\n1 3 3 3\n2 4 4 3\n2 open AllReduce 3 running\n"
            "3 4 4 3\n3 open AllReduce 3 running\n",
            "rm -rf r; " QUICK RECORD "--table %d --hung 1 --hang-ms 1500 && ! grep ^end r/* && "
            "for f in r/*; do " LAST_STATE " $f | awk '$7 == \"world\" { rank = $4 } "
            "/^last . AllReduce/ { print rank, $5, $6, $7 } "
            "/^open/ { print rank, $1, $3, $4, $15 }'; done | LC_ALL=C sort",
            table);
}

Test(recorder, the_clocks_offset_puts_a_start_just_after_its_queueing)
{
    expect_printed("ok\n",
                   RECORD "plain --steps 1 && before=$(awk '/^call/ { print $12 }' r/*) && "
                          "after=$(awk '/^end/ { print $2 }' r/*) && "
                          "start=$(($(awk '/^clock/ { print $3; exit }' r/*) + 1000001)) && "
                          "test $before -le $start -a $start -le $after && echo ok");
}

Test(recorder, odd_reports_are_marked_and_never_look_whole)
{
    for (int table = 4; table <= 5; table++)
        expect_printed("AllReduce 0 5000 whole\nAllReduce 1 3000 partial\nAllReduce 2 - untimed\n"
                       "AllReduce 3 - partial\nAllReduce 4 5000 whole\n- 5 5000 whole\n"
                       "lost 0 0 0 2 0\ncomm 0 0000000000000001 0 2 1 two_words_\n",
                       "rm -rf r; " QUICK RECORD
                       "odd-reports --table %d --channels 2 --hang-ms 1000" KILLED CALLS
                       " | sort -k2; " LAST_LOST "; grep -m1 ^comm r/*",
                       table);
}

Test(recorder, a_communicator_that_never_reports_has_its_calls_written_untimed)
{
    expect_printed("AllReduce 0 - untimed\n",
                   QUICK RECORD "no-reports --hang-ms 1500" KILLED CALLS);
}

Test(recorder, a_full_pool_keeps_the_hung_call_and_ignores_stale_handles)
{
    /* 16,384 fit. The hung one stays, and the next 616 are pushed out. */
    expect_printed("lost 0 0 616 4 0\n616 untimed\nlast 0 AllReduce - 17000 1 0\n16 queued\n"
                   "1 running\n",
                   "STEPSIM_RECORD_INTERVAL_MS=60000 " RECORD
                   "full-pool --steps 17000" KILLED LAST_LOST "; count() { awk '{ print $NF }' | "
                   "sort | uniq -c | sed 's/^ *//'; }; grep ^call r/* | count; " LAST_STATE
                   " r/* >s; grep ^last s; grep ^open s | count");
}

Test(recorder, survives_reloading_and_children_that_come_after_it)
{
    expect_printed("AllReduce 0 - unfinished\nAllReduce 1 5000 whole\nlost 0 0 0 2 0\n1\n",
                   RECORD "late-children && " CALLS "; " LAST_LOST "; ls r | wc -l");
}

Test(recorder, a_forked_child_writes_nothing)
{
    expect_printed("AllReduce 0 5000 whole\nAllReduce 1 5000 whole\nAllReduce 2 5000 whole\n1\n",
                   RECORD "fork && " CALLS "; cat r/* | grep -c ^end");
}

Test(recorder, its_thread_takes_none_of_the_jobs_signals)
{
    expect_printed("1\n", RECORD "signal && grep -c ^end r/*");
}

Test(recorder, a_full_ring_drops_and_counts_while_the_job_goes_on)
{
    /* 32,768 fit. */
    expect_printed("NCCL WARN stepsim: calls dropped because the ring was full, so far: 232\n"
                   "32768\nlost 232 0 0 0 0\nlast 0 AllReduce - 33000 33000 33000\n",
                   "NCCL_DEBUG=INFO " RECORD "stuck-worker --steps 33000 2>&1 | grep WARN; "
                   "grep -c ^call r/*; " LAST_LOST "; grep ^last r/* | tail -1");
}

Test(recorder, a_worker_that_never_returns_does_not_keep_the_job_from_ending)
{
    expect_printed("0\n", RECORD "stuck-worker --finalize 0; echo $?");
}

Test(recorder, a_full_disk_is_counted_and_writing_resumes_with_whole_lines)
{
    g_autoptr(Outcome) outcome =
        shell(RECORD "full-disk --steps 2000 && awk '$1 == \"call\" { calls++; last = $4; "
                     "torn += NF != 15 } $1 == \"lost\" { lost = $3 } "
                     "END { print calls + lost, (lost > 1900), torn, last, $1 }' r/*");
    expect_text(outcome->out, "2000 1 0 1999 end\n");
    expect_contains(outcome->err, "/r: File too large; the job goes on");
    expect_contains(outcome->err, "calls that could not be written, so far: 19");
}

Test(recorder, a_folder_that_cannot_be_made_is_reported)
{
    expect_printed(
        "NCCL WARN stepsim: cannot write in HERE/file/r: Not a directory; the job goes on\n"
        "NCCL WARN stepsim: calls that could not be written, so far: 3\n",
        "touch file; NCCL_PROFILER_PLUGIN=" LIBRARY " STEPSIM_RECORD_DIR=file/r " STAND_IN
        "plain 2>log && sed \"s|$(pwd -P)|HERE|\" log | sed -n '1p;$p'");
}

Test(recorder, at_the_limit_on_size_the_newest_calls_and_the_hang_are_kept)
{
    expect_printed("4\nunder\n4\n4\ncall 29999\nopen 30000\n",
                   "STEPSIM_RECORD_MAX_MB=1 " RECORD "long-then-hung --steps 30000" KILLED
                   "ls r | wc -l; test $(cat r/* | wc -c) -lt 1005000 && echo under; "
                   "head -qn1 r/* | grep -c '^stepsim-record 1 '; grep -l '^comm 0' r/* | wc -l; "
                   "cat $(ls -v r/*) | awk '{ last[$1] = $4 } "
                   "END { print \"call\", last[\"call\"]; print \"open\", last[\"open\"] }'");
}

Test(recorder, rccl_ticks_become_nanoseconds)
{
    expect_printed("AllReduce 0 50000 whole\nAllReduce 0 200000 whole\n",
                   "cp " LIBRARY " librccl.so.1; NCCL_PROFILER_PLUGIN=$PWD/librccl.so.1 "
                   "STEPSIM_RECORD_DIR=r " STAND_IN "plain --steps 1 && " CALLS "; rm -r r; "
                   "STEPSIM_RECORD_GPU_KHZ=25000 " RECORD "plain --steps 1 && " CALLS);
}

Test(recorder, gpu_times_can_be_switched_off)
{
    expect_printed("AllReduce 0 - untimed\nlost 0 0 0 0 0\n",
                   "STEPSIM_RECORD_GPU_TIMES=0 " RECORD "plain --steps 1 && " CALLS "; " LAST_LOST);
}

Test(recorder, a_bad_setting_is_named_and_its_default_used)
{
    g_autoptr(Outcome) outcome =
        shell("STEPSIM_RECORD_INTERVAL_MS=0 STEPSIM_RECORD_MAX_MB=1G " RECORD
              "plain && head -1 r/* | cut -d' ' -f7");
    expect_text(outcome->out, "1000\n");
    expect_contains(outcome->err, "STEPSIM_RECORD_INTERVAL_MS is '0'; expected a whole number from "
                                  "10 to 60000, so 1000 is used. STEPSIM_RECORD_MAX_MB is '1G'");
}

Test(recorder, sums_up_by_collective_and_size_on_a_timer_and_at_the_end)
{
    const char *row = "NCCL INFO stepsim: AllReduce of 1024 to 1024 bytes: 3 calls, 3 timed; mean "
                      "5.0 us, least 5.0, most 5.0\n";
    expect_printed(row, "NCCL_DEBUG=INFO " RECORD "plain 2>&1 | grep AllReduce");
    expect_printed(row, "rm -r r; NCCL_DEBUG=INFO STEPSIM_RECORD_SUMMARY_S=1 " QUICK RECORD
                        "plain --hang-ms 2000 --hung 0 2>log" KILLED "grep AllReduce log");
}

Test(recorder, exports_two_tables_and_needs_only_an_old_libc)
{
    g_autofree char *symbols = shell_output("nm -D " LIBRARY);
    if (strstr(symbols, "san_") || strstr(symbols, "gcov") || strstr(symbols, " fork@"))
        cr_skip_test("an instrumented library needs more than libc");
    expect_printed("ncclProfiler_v4\nncclProfiler_v5\nlibc.so.6\nNODELETE\nGLIBC_2.17\n",
                   "nm -D --defined-only " LIBRARY " | cut -d' ' -f3; readelf -d " LIBRARY
                   " >d; sed -n 's/.*NEEDED.*\\[\\(.*\\)]/\\1/p' d | grep -v '^ld-\\|libpthread'; "
                   "grep -o NODELETE d; nm -D " LIBRARY
                   " | grep -o 'GLIBC_.*' | sort -V | tail -1");
}
