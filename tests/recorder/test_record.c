/* `stepsim record`. */
#include "support.h"

Test(record, hands_the_command_its_words_and_absolute_paths)
{
    expect_printed("-o|--help|--|a b|\ninput\n",
                   "echo input | stepsim record -o new/r -- sh -c 'printf \"%%s|\" \"$@\"; echo; "
                   "cat; cd /; test -f \"$NCCL_PROFILER_PLUGIN\" -a -d \"$STEPSIM_RECORD_DIR\"' "
                   "sh -o --help -- 'a b'");
}

Test(record, ends_as_the_command_does)
{
    expect_printed("7\n127\n126\n139\n141\n",
                   "r='stepsim record -o r --'; $r sh -c 'exit 7'; echo $?; $r ./none; echo $?; "
                   "$r ./r; echo $?; $r sh -c 'ulimit -c 0; kill -SEGV $$'; echo $?; "
                   "$r sh -c 'kill -PIPE $$'; echo $?");
}

Test(record, passes_a_signal_on_and_waits)
{
    expect_printed("saved\n9\n",
                   "mkfifo ready; stepsim record -o r -- sh -c 'trap \"echo saved; exit 9\" TERM; "
                   "echo >ready; while :; do sleep 0.05; done' & read _ <ready; kill $!; wait $!; "
                   "echo $?");
}

Test(record, says_when_nothing_was_recorded_or_another_profiler_was_set)
{
    g_autoptr(Outcome) idle = shell("NCCL_PROFILER_PLUGIN=inspector stepsim record -o r -- true");
    expect_equal(idle->status, 0);
    expect_contains(idle->err, "NCCL_PROFILER_PLUGIN was inspector");
    expect_contains(idle->err, "nothing was recorded in r");
    expect_printed("", RECORD "plain 2>&1");
}

Test(record, does_not_mix_jobs_unless_asked)
{
    g_free(shell_output(RECORD "plain"));
    expect_refusal(2, "r holds the recording of an earlier job", "stepsim record -o r -- echo ran");
    expect_printed("note: r already holds recorded calls, which will be read together with the new "
                   "ones\n2\n",
                   "stepsim record -o r --append -- " STAND_IN "plain 2>&1; ls r | wc -l");
    expect_refusal(
        2, "an earlier job",
        "sed -i /^end/d r/*; touch -d '1 hour ago' r/*; stepsim record -o r -- echo ran");
}

Test(record, many_ranks_of_one_launch_share_a_folder)
{
    expect_printed(
        "8 slurm-812.0\n",
        "export SLURM_JOB_ID=812 SLURM_STEP_ID=0; for rank in 0 1 2 3 4 5 6 7; do " RECORD
        "plain & done; wait; head -qn1 r/* | cut -d' ' -f8 | uniq -c | sed 's/^ *//'");
    expect_refusal(2, "an earlier job",
                   "SLURM_JOB_ID=812 SLURM_STEP_ID=1 stepsim record -o r -- echo ran");
}

Test(record, refuses_a_wrong_call_before_the_job_starts)
{
    expect_refusal(2, "the folder is missing", "stepsim record -- echo ran");
    expect_refusal(2, "an argument is missing", "stepsim record -o r");
    expect_refusal(1, "cannot write in f/r", "touch f; stepsim record -o f/r -- echo ran");
    expect_refusal(1, "cannot find libnccl-profiler-stepsim.so",
                   "mkdir bin; cp " STEPSIM_PROGRAM " bin; bin/stepsim record -o r -- echo ran");
}
