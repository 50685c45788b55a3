#include "step/random_job.h"

#include "support/simulate.h"

void random_job_clear(RandomJob *job)
{
    g_free(job->text);
    g_free(job->flags);
}

static int often_zero(GRand *random, int most)
{
    return g_rand_int_range(random, 0, 7) == 0 ? 0 : g_rand_int_range(random, 0, most);
}

static void append_row(GRand *random, GString *rows, const char *name)
{
    g_string_append_printf(rows, "%s -1", name);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        g_string_append_printf(rows, " %d %s %d", often_zero(random, 300000),
                               PICK(random, "NONE", "NONE", "NONE", "ALLREDUCE", "ALLGATHER",
                                    "REDUCESCATTER", "ALLTOALL_EP", "ALLGATHER_DP_EP"),
                               often_zero(random, 20000000));
    g_string_append_printf(rows, " %d\n", g_rand_int_range(random, 0, 2) * 100);
}

static char *random_rows(GRand *random, const char *names, int repeats)
{
    GString *rows = g_string_new(NULL);
    g_auto(GStrv) words = g_strsplit(names, " ", -1);
    for (int round = 0; round < repeats; round++)
        for (size_t i = 0; words[i]; i++)
            append_row(random, rows, words[i]);
    return g_string_free(rows, FALSE);
}

/* Some ranks, each at most once. */
static void append_slow_ranks(GRand *random, GString *flags, int gpus)
{
    for (int rank = g_rand_int_range(random, 0, 2 * gpus); rank < gpus;
         rank += g_rand_int_range(random, 1, gpus))
        g_string_append_printf(flags, " %s=%d=%s", PICK(random, "slow-gpu", "slow-nic"), rank,
                               PICK(random, "1", "1.1", "2", "3.7"));
}

RandomJob random_job(GRand *random)
{
    return random_job_of(random, 1, 4);
}

RandomJob random_job_of(GRand *random, int fewest_rounds, int most_rounds)
{
    int pp = g_rand_int_range(random, 1, RANDOM_JOB_MOST_STAGES + 1);
    int gpus = pp * 4 * g_rand_int_range(random, 1, 6);
    int layers = g_rand_int_range(random, 1, 5);
    g_autofree char *keys = g_strdup_printf(
        "model_parallel_NPU_group: 2 ep: 2 pp: %d vpp: %d all_gpus: %d pp_comm: %d", pp,
        g_rand_int_range(random, 1, layers + 1), gpus, often_zero(random, 30000000));
    g_autofree char *before =
        random_rows(random, "grad_a grad_b layernorm moe_grad_a embedding_layer attention mlp", 1);
    g_autofree char *embedding = random_rows(random, "embedding_layer", 1);
    g_autofree char *body = random_rows(random, "attention mlp", layers);
    g_autofree char *head = random_rows(random, "final_column embedding_norm", 1);
    g_autofree char *block = g_strconcat(embedding, body, head, NULL);
    g_autofree char *after = random_rows(random, "cross_entropy1 optimizer1", 1);
    int rounds = g_rand_int_range(random, fewest_rounds, most_rounds + 1);
    unsigned repeats = (unsigned)(pp * rounds - g_rand_boolean(random));
    GString *flags = g_string_new(PICK(random, "busbw=100", "cluster=p4d", "comm=fitted"));
    g_string_append_printf(
        flags, " overlap=%s",
        PICK(random, "none", "all", "all", "ep", "dp,wg", "pp", "dp,wg,pp", "tp"));
    if (repeats >= 2 * (unsigned)pp && g_rand_int_range(random, 0, 3) == 0)
        g_string_append(flags, " schedule=dualpipe-v");
    else
        g_string_append(flags, PICK(random, "", "", " schedule=gpipe", " schedule=1f1b",
                                    " schedule=zero-bubble"));
    append_slow_ranks(random, flags, gpus);
    return (RandomJob){workload_text(keys, before, block, repeats, after),
                       g_string_free(flags, FALSE)};
}
