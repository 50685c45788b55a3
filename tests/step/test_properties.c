/* What must hold for any job, over seeded random ones. */
#include "report/run_report.h"
#include "step/random_job.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/simulate.h"

enum { ROUNDS = 150 };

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
    for (size_t at = FIRST_CELL; at < FIRST_CELL + PHASE_COUNT * CELL_COLUMNS; at += CELL_COLUMNS) {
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
        double sums_us[RANDOM_JOB_MOST_STAGES][SHARE_COUNT] = {{0}};
        for (size_t i = 1; lines[i]; i++)
            add_csv_line(lines[i], sums_us);
        for (uint32_t stage = 0; stage < simulation->result->layout.pp; stage++)
            for (size_t share = 0; share < SHARE_BUBBLE; share++)
                expect_near(sums_us[stage][share] * 1000,
                            simulation->result->stages[stage].breakdown.share_ns[share], 0.01);
    }
}

Test(properties, compute_less_its_slowdown_is_the_compute_of_a_job_with_none)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    int64_t all_slowed_ns = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_auto(RandomJob) job = random_job(random);
        g_autofree char *flags = g_strconcat(job.flags, " set=overlap_slowdown=0", NULL);
        g_autoptr(Simulation) slowed = simulate(job.text, job.flags);
        g_autoptr(Simulation) unslowed = simulate(job.text, flags);
        for (uint32_t i = 0; i < slowed->result->layout.pp && slowed->result->lane_count == 1;
             i++) {
            const Breakdown *breakdown = &slowed->result->stages[i].breakdown;
            int64_t slowed_ns = 0;
            for (size_t traffic = 0; traffic < SLOWING_TRAFFIC_COUNT; traffic++)
                slowed_ns += breakdown->slowed_ns[traffic];
            expect_equal_at(job.flags, breakdown->share_ns[SHARE_COMPUTE] - slowed_ns,
                            unslowed->result->stages[i].breakdown.share_ns[SHARE_COMPUTE]);
            all_slowed_ns += slowed_ns;
        }
    }
    expect(all_slowed_ns > 0);
}

static void expect_same_without_shortcuts(const char *text, const char *flags)
{
    g_autoptr(Simulation) quick = simulate(text, flags);
    g_autoptr(Simulation) literal = simulate_without_shortcuts(text, flags);
    g_autofree char *quick_csv = csv_of(quick);
    g_autofree char *literal_csv = csv_of(literal);
    expect_text(quick_csv, literal_csv);
    expect_equal(quick->result->step_ns, literal->result->step_ns);
}

Test(properties, shortcuts_change_no_byte)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        g_auto(RandomJob) job = random_job(random);
        expect_same_without_shortcuts(job.text, job.flags);
    }
}

Test(properties, rows_that_differ_in_one_column_do_not_share_their_ops)
{
    static const char *const usual[] = {"1000",  "ALLGATHER", "80000",     "2000",  "ALLREDUCE",
                                        "90000", "3000",      "ALLREDUCE", "70000", "100"};
    g_autoptr(GString) block = g_string_new(NULL);
    for (size_t odd = 0; odd < 2 * G_N_ELEMENTS(usual); odd++) {
        g_string_append(block, "layer -1");
        for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
            g_string_append_printf(block, " %s%s", usual[i],
                                   odd != 2 * i                 ? ""
                                   : g_ascii_isdigit(*usual[i]) ? "0"
                                                                : "_EP");
        g_string_append_c(block, '\n');
    }
    g_autofree char *text = workload_text(
        "model_parallel_NPU_group: 2 ep: 4 pp: 2 all_gpus: 32 ga: 4", "", block->str, 4, "");
    expect_same_without_shortcuts(text, "schedule=1f1b");
    expect_same_without_shortcuts(text, "schedule=zero-bubble");
}

Test(properties, the_layers_of_a_model_share_their_ops_exactly)
{
    static const char *const variants[] = {"vpp=2 overlap=all recompute=full",
                                           "schedule=zero-bubble cp=2",
                                           "schedule=dualpipe-v zero=3 offload=activations"};
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_autofree char *flags =
            g_strconcat("model=gpt-oss-20b gpus=64 tp=2 pp=2 ep=8 global-batch=128 seq=4096 ",
                        variants[i], NULL);
        expect_same_without_shortcuts(NULL, flags);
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

Test(properties, the_critical_path_adds_up_to_the_step)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        g_auto(RandomJob) job = random_job(random);
        g_autoptr(Simulation) simulation = simulate(job.text, job.flags);
        Playback playback = job_outcome_playback(simulation->outcome);
        g_autoptr(CriticalPath) path = critical_path_find(&playback, NULL, NULL);
        int64_t parts_ns = 0;
        for (guint i = 0; i < path->parts->len; i++)
            parts_ns += g_array_index(path->parts, PathPart, i).time_ns;
        expect_equal_at(job.flags, parts_ns, simulation->result->step_ns);
        expect_equal_at(job.flags, total_ns(&path->breakdown), simulation->result->step_ns);
    }
}

typedef struct {
    int64_t reached_ns[RANDOM_JOB_MOST_STAGES];
    Breakdown shares[RANDOM_JOB_MOST_STAGES];
    const Result *result;
} Tiling;

static bool tile(void *context, const Slice *slice)
{
    Tiling *tiling = context;
    if (slice->kind != SLICE_COMPUTE && slice->kind != SLICE_EXPOSED && slice->kind != SLICE_BUBBLE)
        return true;
    expect_equal(slice->start_ns, tiling->reached_ns[slice->stage]);
    tiling->reached_ns[slice->stage] = slice->end_ns;
    size_t share = slice->kind == SLICE_COMPUTE ? SHARE_COMPUTE : SHARE_BUBBLE;
    if (slice->kind == SLICE_EXPOSED)
        share = SHARE_EXPOSED + group_traffic(tiling->result->stages[slice->stage]
                                                  .lines[slice->line]
                                                  .cells[slice->phase]
                                                  .comm.group);
    tiling->shares[slice->stage].share_ns[share] += slice->end_ns - slice->start_ns;
    return true;
}

Test(properties, a_playback_fills_each_stage_with_its_breakdown)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < ROUNDS / 2; round++) {
        g_auto(RandomJob) job = random_job(random);
        g_autoptr(Simulation) simulation = simulate(job.text, job.flags);
        Playback playback = job_outcome_playback(simulation->outcome);
        Tiling tiling = {.result = simulation->result};
        expect(playback_run(&playback, DETAIL_OPERATIONS, tile, &tiling, NULL, NULL));
        for (uint32_t i = 0; i < simulation->result->layout.pp; i++)
            for (size_t share = 0; share < SHARE_COUNT; share++)
                expect_equal_at(job.flags, tiling.shares[i].share_ns[share],
                                simulation->result->stages[i].breakdown.share_ns[share]);
    }
}
