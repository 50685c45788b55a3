/* What is taken from a script, where bash alone cannot say: unknown values, launchers and limits.
 */
#include "launch/documents.h"
#include "launch/launch.h"
#include "support/expect.h"
#include "support/program.h"

#define JOB                                                                                        \
    " pretrain_gpt.py --num-layers 4 --hidden-size 512 --num-attention-heads 8 --seq-length 128 "  \
    "--max-position-embeddings 128 --micro-batch-size 1 --bf16 "
#define TP " --tensor-model-parallel-size "

/* " key=value " for each stated value, and then the notes; or else the error. */
static char *read_script(const char *text)
{
    static const char *const keys[] = {"gpus", "nodes", "gpus-per-node", "tp", "zero", "algo"};
    g_autoptr(TextReader) reader = text_reader_new("job.sh", text, strlen(text));
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(GError) error = NULL;
    g_auto(Launch) launch = {0};
    if (!launch_load(reader, NULL, notes, &launch, &error))
        return g_strdup(error->message);
    GString *found = g_string_new(" ");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const IniEntry *entry = ini_find(launch.job->values, keys[i]);
        if (entry)
            g_string_append_printf(found, "%s=%s ", keys[i], entry->value);
    }
    g_autofree char *said = notes_text(notes);
    return g_string_free(g_string_append(found, said), FALSE);
}

typedef struct {
    const char *script;
    const char *has;
    const char *lacks; /* may be NULL */
} Case;

static void expect_cases(const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *found = read_script(cases[i].script);
        expect_contains_at(cases[i].script, found, cases[i].has, true);
        if (cases[i].lacks)
            expect_contains_at(cases[i].script, found, cases[i].lacks, false);
    }
}

Test(shell_script, counts_the_gpus_of_each_launcher)
{
    const Case cases[] = {
        {"torchrun --standalone --nproc-per-node=4" JOB, " gpus=4 ", "gpus-per-node"},
        {"python3 -u -m torch.distributed.launch --nnodes 1:3 --nproc_per_node 4" JOB,
         " gpus=12 gpus-per-node=4 "},
        {"torchrun --nnodes 2 --nproc_per_node gpu" JOB, " nodes=2 ", " gpus="},
        {"torchrun --nnodes $1 --nproc_per_node 8" JOB, " zero=0 ", " gpus="},
        {"torchrun $LAUNCH_ARGS" JOB, "job.sh:1: the job may get more flags", " gpus="},
        {"deepspeed --num_nodes 2 --num_gpus 8" JOB, " gpus=16 "},
        {"deepspeed --include a:0,1@b:2,3" JOB, " gpus=4 gpus-per-node=2 "},
        {"deepspeed --hostfile h --num_gpus 8" JOB, " zero=0 ", " gpus="},
        {"mpirun -np 32 -x NCCL_ALGO=Tree python" JOB, " gpus=32 zero=0 algo=Tree "},
        {"srun -N2 --ntasks-per-node 8 singularity exec --nv a.sif ./bind.sh python" JOB,
         " gpus=16 "},
        {"#!/bin/sh\n#SBATCH --nodes=4 # all\n##SBATCH -N 9\n#SBATCH --gres=gpu:a100:8\n"
         "srun bash -c 'torchrun --nnodes $SLURM_NNODES --nproc_per_node $SLURM_GPUS_ON_NODE" JOB
         "'",
         " gpus=32 ", "job.sh"},
        {"#SBATCH -N 4\nsrun torchrun --nproc_per_node 8" JOB, "although Slurm is asked for 4"},
        {"#SBATCH -N 4\ntorchrun --nnodes $1 --nproc_per_node 8" JOB,
         " gpus=32 zero=0 job.sh:2: the file does not hold this count"},
        {"accelerate launch --num_processes 16 --multi_gpu" JOB, " gpus=16 ", "nodes="},
        {"#SBATCH -N 4\npython" JOB, " nodes=4 "},
        {"export PET_NNODES=4 PET_NPROC_PER_NODE=8\ntorchrun" JOB, " gpus=32 "},
        {"PET_NNODES=4 torchrun --nnodes 2 --nproc_per_node 8" JOB, " gpus=16 "},
        {"PET_NNODES=$N torchrun --nproc_per_node 8" JOB, " zero=0 ", " gpus="},
        {"HIP_VISIBLE_DEVICES=0,1, deepspeed" JOB, " gpus=2 "},
        {"torchrun --nnodes 0" JOB, "job.sh:1: --nnodes: cannot use '0'"},
    };
    expect_cases(cases, G_N_ELEMENTS(cases));
}

Test(shell_script, never_guesses_in_silence)
{
    const Case cases[] = {
        {"python" JOB TP "$1", " tp=? "},
        {"python" JOB TP "$HOME", " tp=? "},
        {"T=$(nproc)\npython" JOB TP "${T:-2}", " tp=? "},
        {"T=$1\n[ -z \"$T\" ] && T=2\npython" JOB TP "$T", " tp=2 ", "job.sh"},
        {"T=2\nif [ -f big ]; then T=4; fi\npython" JOB TP "$T", " tp=? "},
        {"case $1 in a) T=2;; b) T=4;; *) exit 1;; esac\npython" JOB TP "$T", " tp=? "},
        {"case $1 in a) T=2;; b) T=2;; *) exit 1;; esac\npython" JOB TP "$T", " tp=2 "},
        {"A='" TP "2'\nif [ $Z = 1 ]; then A+=' --use-distributed-optimizer'; fi\npython" JOB "$A",
         " tp=2 zero=0 job.sh:2: this condition chooses"},
        {"\npython" JOB "$EXTRA_ARGS \"$@\"", "job.sh:2: the job may get more flags"},
        {"source sizes.sh\npython" JOB, "job.sh:1: the file that is sourced here is not read"},
        {"python" JOB "\\\n# --swiglu \\\n" TP "2", "job.sh:3: these flags do not reach the job"},
        {"python" JOB TP "2 \\ \n--swiglu", " tp=2 zero=0 job.sh:1: a space follows the backslash"},
        {"for T in 2 4; do python" JOB TP "$T; done",
         " tp=2 zero=0 job.sh:1: this command launches"},
        {"torchrun --nproc_per_node 8 mine.py", "does not know this program"},
    };
    expect_cases(cases, G_N_ELEMENTS(cases));
}

Test(shell_script, reads_past_guards_and_setup)
{
    const Case cases[] = {
        {"die() { echo no; exit 1; }\n[ -d \"$D\" ] || die\n[ -z \"$1\" ] && die\n: ${K:?}\n"
         "if ! command -v nvcc; then exit; fi\ncd x || exit\npython" JOB TP "2",
         " tp=2 ", "job.sh"},
        {"if [ $# -lt 2 ]; then exit 1; fi\npython" JOB TP "2", " tp=2 "},
        {"pip install deepspeed\npython tools/preprocess_data.py --workers 4\n"
         "torchrun --nproc_per_node 1 convert.py --num-layers 2\n"
         "torchrun --nproc_per_node 8" JOB "\nsrun hostname",
         " gpus=8 ", "job.sh"},
        {"while true; do python" JOB TP "2 && break; done", " tp=2 ", "job.sh"},
        {"C='python" JOB "'\necho $C", "launches no job"},
        {"--num-layers 4 --hidden-size 512\n# more\n--num-attention-heads 8\n" TP "2", " tp=2 "},
        {"python" JOB "\n" TP "2", " tp=2 "},
    };
    expect_cases(cases, G_N_ELEMENTS(cases));
}

Test(shell_script, reads_the_configuration_that_it_writes)
{
    const Case cases[] = {
        {"S=2 F=$DIR/ds.json\ncat <<EOF >$F\n{\"zero_optimization\": {\"stage\": $S},\n"
         "\"steps_per_print\": $1}\nEOF\ndeepspeed --num_gpus 8 train.py --deepspeed $F",
         " gpus=8 zero=2 ", "not found"},
    };
    expect_cases(cases, G_N_ELEMENTS(cases));
}

Test(shell_script, blames_the_line_of_the_flag)
{
    const Case cases[] = {
        {"A=\"--swiglu\n" TP "x\"\n\neval python" JOB "$A", "job.sh:2: "},
        {"A=1\nB=\"secret\n", "job.sh:2: cannot read the script; expected the quote", "secret"},
        {"if true; then\n A=1\n", "job.sh:2: cannot read the script; expected 'fi'"},
    };
    expect_cases(cases, G_N_ELEMENTS(cases));
}

Test(shell_script, bounds_its_work)
{
    const Case cases[] = {
        {"A=ab\nwhile true; do A=$A$A; done", "job.sh:2: the script expands or repeats too much"},
        {"f() { f; }\nf", "the script is nested too deeply"},
        {"A='eval $A'\neval $A", "the script is nested too deeply"},
        {"A=A\nB=$((A))", "the script is nested too deeply"},
    };
    expect_cases(cases, G_N_ELEMENTS(cases));
}

Test(shell_script, runs_nothing)
{
    scratch_enter();
    g_autofree char *found = read_script("A=$(touch made)\necho a >made\npython" JOB);
    expect_contains(found, " zero=0 ");
    expect(!g_file_test("made", G_FILE_TEST_EXISTS));
}

Test(shell_script, what_follows_a_doubtful_jump_is_in_doubt)
{
    const Case cases[] = {
        {"for T in 2 4; do [ -f x$T ] && break; done; python" JOB TP "$T", "tp=? "},
        {"T=2; for i in 1; do [ -f x ] && continue; T=4; done; python" JOB TP "$T", "tp=? "},
        {"T=2; for i in 1 2; do [ -f x ] && break; done; python" JOB TP "$T", "tp=2 ", "condition"},
    };
    expect_cases(cases, G_N_ELEMENTS(cases));
}

Test(shell_script, like_notes_become_one)
{
    const Case cases[] = {
        {"[ -f a ] && A=--swiglu\n[ -f b ] && B=--sequence-parallel\n[ -f c ] && C=--sft\n"
         "python" JOB "$A $B $C",
         "; likewise at line 2, 3", "job.sh:2"},
    };
    expect_cases(cases, G_N_ELEMENTS(cases));
}

Test(shell_script, is_told_from_a_workload_by_any_of_its_lines)
{
    static const char *const scripts[] = {"--tp 2", "x\nrun --tp 2", "x\n\nGPUS_8=8", "x\ncd /",
                                          "x\npython3.11 a.py"};
    static const char *const others[] = {"",         "x\na--b -- c",  "x\na-b=1",
                                         "x\ncdx 1", "x\npythonic 1", "x\n=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        expect_equal_at(scripts[i], launch_starts_text(scripts[i]), true);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        expect_equal_at(others[i], launch_starts_text(others[i]), false);
}
