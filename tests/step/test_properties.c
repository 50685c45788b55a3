/* What must hold for any job, over seeded random ones. */
#include "report/run_report.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/simulate.h"

enum { ROUNDS = 150 };

typedef struct {
    char *text;
    char *flags;
} RandomJob;

static void random_job_clear(RandomJob *job)
{
    g_free(job->text);
    g_free(job->flags);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RandomJob, random_job_clear)

#define PICK(random, ...)                                                                          \
    ((const char *[]){__VA_ARGS__})[g_rand_int_range(                                              \
        (random), 0, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))]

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

static RandomJob random_job(GRand *random)
{
    int pp = g_rand_int_range(random, 1, 6);
    int layers = g_rand_int_range(random, 1, 5);
    g_autofree char *keys =
        g_strdup_printf("model_parallel_NPU_group: 2 ep: 2 pp: %d vpp: %d all_gpus: %d pp_comm: %d",
                        pp, g_rand_int_range(random, 1, layers + 1),
                        pp * 4 * g_rand_int_range(random, 1, 6), often_zero(random, 30000000));
    g_autofree char *before =
        random_rows(random, "grad_a grad_b layernorm moe_grad_a embedding_layer attention mlp", 1);
    g_autofree char *embedding = random_rows(random, "embedding_layer", 1);
    g_autofree char *body = random_rows(random, "attention mlp", layers);
    g_autofree char *head = random_rows(random, "final_column embedding_norm", 1);
    g_autofree char *block = g_strconcat(embedding, body, head, NULL);
    g_autofree char *after = random_rows(random, "cross_entropy1 optimizer1", 1);
    unsigned repeats = (unsigned)(pp * g_rand_int_range(random, 1, 5) - g_rand_boolean(random));
    return (RandomJob){
        workload_text(keys, before, block, repeats, after),
        g_strdup_printf("%s overlap=%s%s", PICK(random, "busbw=100", "cluster=p4d", "comm=fitted"),
                        PICK(random, "none", "all", "dp,wg", "pp", "dp,wg,pp", "tp"),
                        PICK(random, "", "", " schedule=gpipe", " schedule=1f1b")),
    };
}

static char *csv_of(const Simulation *simulation)
{
    expect_no_error(simulation->error);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    run_report_write_csv(out, simulation->result);
    fclose(out);
    return text;
}

static int64_t total_ns(const Breakdown *breakdown)
{
    int64_t sum_ns = 0;
    for (size_t i = 0; i < SHARE_COUNT; i++) {
        expect(breakdown->share_ns[i] >= 0);
        sum_ns += breakdown->share_ns[i];
    }
    return sum_ns;
}

Test(properties, every_breakdown_adds_up_to_the_step)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_auto(RandomJob) job = random_job(random);
        g_autoptr(Simulation) simulation = simulate(job.text, job.flags);
        expect_no_error(simulation->error);
        const Result *result = simulation->result;
        expect_equal(total_ns(&result->breakdown), result->step_ns);
        for (uint32_t i = 0; i < result->layout.pp; i++)
            expect_equal(total_ns(&result->stages[i].breakdown), result->step_ns);
    }
}

static void add_csv_line(const char *line, double (*sums_us)[SHARE_COUNT])
{
    enum { FIRST_CELL = 4, CELL_COLUMNS = 8, EXPOSED = 2, GROUP = 4 };
    g_auto(GStrv) columns = g_strsplit(line, ",", -1);
    double *stage_us = sums_us[g_ascii_strtoull(columns[0], NULL, 10)];
    for (size_t at = FIRST_CELL; columns[at]; at += CELL_COLUMNS) {
        stage_us[SHARE_COMPUTE] += g_ascii_strtod(columns[at], NULL);
        for (Traffic traffic = 0; traffic < TRAFFIC_COUNT; traffic++)
            if (g_str_has_prefix(columns[at + GROUP], traffic_names[traffic]))
                stage_us[SHARE_EXPOSED + traffic] += g_ascii_strtod(columns[at + EXPOSED], NULL);
    }
}

Test(properties, a_stages_csv_cells_add_up_to_its_breakdown)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        g_auto(RandomJob) job = random_job(random);
        g_autoptr(Simulation) simulation = simulate(job.text, job.flags);
        g_autofree char *csv = csv_of(simulation);
        g_auto(GStrv) lines = g_strsplit(g_strchomp(csv), "\n", -1);
        double sums_us[5][SHARE_COUNT] = {{0}};
        for (size_t i = 1; lines[i]; i++)
            add_csv_line(lines[i], sums_us);
        for (uint32_t stage = 0; stage < simulation->result->layout.pp; stage++)
            for (size_t share = 0; share < SHARE_BUBBLE; share++)
                expect_near(sums_us[stage][share] * 1000,
                            simulation->result->stages[stage].breakdown.share_ns[share], 0.01);
    }
}

Test(properties, shortcuts_change_no_byte)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        g_auto(RandomJob) job = random_job(random);
        g_autoptr(Simulation) quick = simulate(job.text, job.flags);
        g_autoptr(Simulation) literal = simulate_without_shortcuts(job.text, job.flags);
        g_autofree char *quick_csv = csv_of(quick);
        g_autofree char *literal_csv = csv_of(literal);
        expect_text(quick_csv, literal_csv);
        expect_equal(quick->result->step_ns, literal->result->step_ns);
    }
}

Test(properties, the_same_input_gives_the_same_bytes)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 5; round++) {
        g_auto(RandomJob) job = random_job(random);
        scratch_write("w.txt", job.text);
        const char *command =
            "for f in table csv json; do stepsim run w.txt --format $f 2>&1; done";
        g_autofree char *first = shell_output("%s", command);
        g_autofree char *second = shell_output("export LC_ALL=de_DE.UTF-8; %s", command);
        expect_text(first, second);
    }
}

Test(properties, with_no_overlap_one_stage_is_the_sum_of_its_rows)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) rows = g_string_new(NULL);
        int64_t sum_ns = 0;
        for (int row = g_rand_int_range(random, 1, 30); row > 0; row--) {
            g_string_append_printf(rows, "%s -1",
                                   PICK(random, "embedding_layer", "a", "b", "grad_x", "optimizer1",
                                        "cross_entropy1", "final_column", "layernorm"));
            for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
                int compute_ns = g_rand_int_range(random, 0, 1000);
                int bytes = g_rand_int_range(random, 1, 1000);
                g_string_append_printf(rows, " %d ALLREDUCE %d", compute_ns, bytes);
                sum_ns += compute_ns + bytes + 3;
            }
            g_string_append(rows, " 3\n");
        }
        g_autofree char *text =
            workload_text("model_parallel_NPU_group: 2 all_gpus: 4", "", rows->str, 1, "");
        expect_equal(step_ns_of(text, "busbw=1 overlap=none"), sum_ns);
    }
}
