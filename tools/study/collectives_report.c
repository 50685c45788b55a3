/* Writes results/collectives.md. */
#include <math.h>
#include <string.h>

#include "base/output_file.h"
#include "base/parallel.h"
#include "cluster/fitted_constants.h"
#include "measure/compare/comparison.h"
#include "sites.h"
#include "study.h"

typedef enum { SET_REDUCING, SET_DIRECT, SET_ROOTED, SET_COUNT } KindSet;

/* The ways of predicting that are set side by side. */
enum { WAY_LEFT_OUT, WAY_KIN_LEFT_OUT, WAY_FITTED, WAY_CALIBRATED, WAY_NCCL, WAY_TORCH, WAY_COUNT };

typedef struct {
    const Machine *machine;
    const Series *series;
    uint64_t size_bytes;
    double error[WAY_COUNT]; /* absolute; not finite where that way has no prediction */
} Score;

/* Predicting a machine's largest groups from its smaller ones. */
typedef struct {
    const char *machine;
    uint32_t most_nodes; /* that the fit sees; 0 for all groups but the largest */
    uint32_t seen_ranks;
    uint32_t largest_ranks;
    SizeErrors from_presets;
    SizeErrors from_others;
} Reach;

typedef struct {
    GPtrArray *machines;
    Ini *shipped;
    GArray **scores; /* by machine */
    Reach reaches[5];
} Study;

static KindSet set_of(CollectiveKind kind)
{
    if (kind == COLLECTIVE_BROADCAST || kind == COLLECTIVE_REDUCE)
        return SET_ROOTED;
    return collective_is_tuned(kind) ? SET_REDUCING : SET_DIRECT;
}

static Site calibrated(Site site)
{
    GError *error = NULL;
    GArray *values = collective_fit(&site, 1, NULL, NULL, &error);
    check(error);
    g_array_unref(values);
    return site;
}

static Comm comm_for(const Site *site, CommModel model)
{
    CommOptions options;
    fields_init(comm_fields, &options);
    options.model = (int)model;
    Comm comm;
    GError *error = NULL;
    comm_init(&comm, &options, &site->cluster, &error);
    check(error);
    fields_clear(comm_fields, &options);
    if (model == COMM_FITTED)
        comm.filter = site->filter;
    return comm;
}

/* The pattern of the machines that one publisher measured: their names have the same first word. */
static char *kin_of(const char *name)
{
    return g_strdup_printf("%.*s-*", (int)strcspn(name, "-"), name);
}

static bool has_kin(const Study *study, const char *kin)
{
    int count = 0;
    for (guint i = 0; i < study->machines->len; i++)
        count += g_pattern_match_simple(kin, ((const Machine *)study->machines->pdata[i])->name);
    return count > 1;
}

static void add_scores(const Machine *machine, const Series *series, const Comm *comms,
                       const bool *applies, GArray *scores)
{
    /* Only a calibration has the log, and so knows how many GPUs one thread drove. */
    Series from_table = *series;
    from_table.gpus_per_thread = 1;
    GroupShape shape;
    GError *error = NULL;
    series_shape(series, &comms[WAY_FITTED], &shape, &error);
    check(error);
    for (guint i = 0; i < series->points->len; i++) {
        const Timing *point = &g_array_index(series->points, Timing, i);
        Score score = {machine, series, point->size_bytes};
        for (int way = 0; way < WAY_COUNT; way++) {
            double predicted_us = series_predict_us(way == WAY_CALIBRATED ? series : &from_table,
                                                    shape, point, &comms[way], NULL);
            score.error[way] = applies[way] ? fabs(predicted_us / point->time_us - 1) : (double)NAN;
        }
        g_array_append_val(scores, score);
    }
}

static void score_machine(Study *study, guint index)
{
    const Machine *machine = study->machines->pdata[index];
    bool is_judged = machine->role == ROLE_HEADLINE;
    g_autofree char *kin = kin_of(machine->name);
    g_autoptr(Ini) others = is_judged ? machines_fit(study->machines, machine->name) : NULL;
    g_autoptr(Ini) strangers =
        is_judged && has_kin(study, kin) ? machines_fit(study->machines, kin) : NULL;
    Site shipped = machine_site(machine, study->shipped);
    Site left_out = machine_site(machine, others);
    Site kin_left_out = machine_site(machine, strangers ? strangers : others);
    Site own = calibrated(shipped);
    const Comm comms[WAY_COUNT] = {
        comm_for(&left_out, COMM_FITTED), comm_for(&kin_left_out, COMM_FITTED),
        comm_for(&shipped, COMM_FITTED),  comm_for(&own, COMM_FITTED),
        comm_for(&shipped, COMM_NCCL),    comm_for(&shipped, COMM_TORCH)};
    study->scores[index] = g_array_new(FALSE, FALSE, sizeof(Score));
    for (guint i = 0; i < machine->series->len; i++) {
        const Series *series = machine->series->pdata[i];
        KindSet set = set_of(series->kind);
        const bool applies[WAY_COUNT] = {is_judged, is_judged,         true,
                                         true,      set != SET_DIRECT, set == SET_REDUCING};
        add_scores(machine, series, comms, applies, study->scores[index]);
    }
}

static void extrapolate(const Machine *machine, const Ini *start, Reach *reach, SizeErrors *errors)
{
    for (guint i = 0; i < machine->series->len; i++)
        reach->largest_ranks =
            MAX(reach->largest_ranks, ((Series *)machine->series->pdata[i])->ranks);
    g_autoptr(GPtrArray) smaller = g_ptr_array_new();
    g_autoptr(GPtrArray) largest = g_ptr_array_new();
    for (guint i = 0; i < machine->series->len; i++) {
        Series *series = machine->series->pdata[i];
        if (series->ranks == reach->largest_ranks)
            g_ptr_array_add(largest, series);
        if (reach->most_nodes ? series->nodes > reach->most_nodes
                              : series->ranks == reach->largest_ranks)
            continue;
        g_ptr_array_add(smaller, series);
        reach->seen_ranks = MAX(reach->seen_ranks, series->ranks);
    }
    Site site = machine_site(machine, start);
    site.series = smaller;
    site = calibrated(site);
    Comm comm = comm_for(&site, COMM_FITTED);
    GError *error = NULL;
    g_autoptr(Comparison) comparison = comparison_new(largest, &comm, NULL, &error);
    check(error);
    *errors = comparison->errors;
}

static void measure_reach(Study *study, Reach *reach)
{
    g_autofree char *setups = g_strconcat(reach->machine, "*", NULL);
    g_autoptr(Ini) others = machines_fit(study->machines, setups);
    for (guint i = 0; i < study->machines->len; i++) {
        const Machine *machine = study->machines->pdata[i];
        if (!g_str_equal(machine->name, reach->machine))
            continue;
        extrapolate(machine, study->shipped, reach, &reach->from_presets);
        extrapolate(machine, others, reach, &reach->from_others);
    }
}

static bool run_part(void *context, guint index, G_GNUC_UNUSED GError **error)
{
    Study *study = context;
    if (index < G_N_ELEMENTS(study->reaches))
        measure_reach(study, &study->reaches[index]);
    else
        score_machine(study, index - (guint)G_N_ELEMENTS(study->reaches));
    return true;
}

/* Which scores a row of a table takes. A member that is 0 lets all through. */
typedef struct {
    const Machine *machine; /* or else all of the headline */
    unsigned sets;          /* a bit for each KindSet */
    CollectiveKind kind;
    uint64_t least_bytes;
    uint64_t end_bytes;
} Selection;

static bool is_selected(const Selection *selection, const Score *score)
{
    return (selection->machine ? score->machine == selection->machine
                               : score->machine->role == ROLE_HEADLINE) &&
           (!selection->sets || selection->sets & 1U << set_of(score->series->kind)) &&
           (!selection->kind || selection->kind == score->series->kind) &&
           score->size_bytes >= selection->least_bytes &&
           (!selection->end_bytes || score->size_bytes < selection->end_bytes);
}

static void add_row(GString *page, const Study *study, const char *label, Selection selection)
{
    double sums[WAY_COUNT] = {0};
    unsigned counts[WAY_COUNT] = {0};
    for (guint m = 0; m < study->machines->len; m++) {
        for (guint i = 0; i < study->scores[m]->len; i++) {
            const Score *score = &g_array_index(study->scores[m], Score, i);
            for (int way = 0; way < WAY_COUNT && is_selected(&selection, score); way++) {
                sums[way] += isfinite(score->error[way]) ? score->error[way] : 0;
                counts[way] += isfinite(score->error[way]) != 0;
            }
        }
    }
    if (counts[WAY_FITTED] == 0)
        return;
    g_string_append_printf(page, "| %s | %u |", label, counts[WAY_FITTED]);
    for (int way = 0; way < WAY_COUNT; way++)
        if (counts[way] > 0)
            g_string_append_printf(page, " %.1f%% |", 100 * sums[way] / counts[way]);
        else
            g_string_append(page, " |");
    g_string_append_c(page, '\n');
}

static void add_heading(GString *page, const char *title)
{
    g_string_append_printf(page,
                           "\n## %s\n\n| | Points | Left out | Publisher left out | Shipped | "
                           "Calibrated | `nccl` | `torch` |\n|---|--:|--:|--:|--:|--:|--:|--:|\n",
                           title);
}

#define MIB (UINT64_C(1) << 20)

static void add_preset_tables(GString *page, const Study *study)
{
    add_heading(page, "The headline clusters");
    add_row(page, study, "**all collectives, from 1 MiB**", (Selection){.least_bytes = MIB});
    add_row(page, study, "all-reduce, all-gather, reduce-scatter, from 1 MiB",
            (Selection){.sets = 1U << SET_REDUCING, .least_bytes = MIB});
    add_row(page, study, "all-to-all, send/receive, from 1 MiB",
            (Selection){.sets = 1U << SET_DIRECT, .least_bytes = MIB});
    add_row(page, study, "all collectives, below 1 MiB", (Selection){.end_bytes = MIB});
    add_heading(page, "By collective, from 1 MiB");
    for (CollectiveKind kind = COLLECTIVE_NONE + 1; kind < COLLECTIVE_COUNT; kind++)
        add_row(page, study, collective_names[kind], (Selection){.kind = kind, .least_bytes = MIB});
    add_heading(page, "By size");
    add_row(page, study, "below 32 KiB", (Selection){.end_bytes = MIB / 32});
    add_row(page, study, "32 KiB to 1 MiB", (Selection){.least_bytes = MIB / 32, .end_bytes = MIB});
    add_row(page, study, "1 to 32 MiB", (Selection){.least_bytes = MIB, .end_bytes = 32 * MIB});
    add_row(page, study, "32 MiB to 1 GiB",
            (Selection){.least_bytes = 32 * MIB, .end_bytes = 1024 * MIB});
    add_row(page, study, "from 1 GiB", (Selection){.least_bytes = 1024 * MIB});
}

static void add_machine_table(GString *page, const Study *study, Role role)
{
    static const char *const titles[ROLE_COUNT] = {
        "By cluster, from 1 MiB", "Further machines that a preset describes, from 1 MiB",
        "Other machines, described with `--set`, from 1 MiB"};
    add_heading(page, titles[role]);
    for (guint i = 0; i < study->machines->len; i++) {
        const Machine *machine = study->machines->pdata[i];
        g_autofree char *label = g_strdup_printf("%s (`%s`)", machine->name, machine->preset);
        if (machine->role == role)
            add_row(page, study, label, (Selection){machine, .least_bytes = MIB});
    }
}

static void add_reach_table(GString *page, const Study *study)
{
    g_string_append(
        page,
        "\n## From small groups to large ones, from 1 MiB\n\n"
        "Each machine is calibrated on its smaller groups, and judged on its largest. The\n"
        "shipped constants have seen that machine, so the last column is the stricter one.\n\n"
        "| | Fitted on up to | Judged on | From the shipped constants | From constants "
        "fitted without it |\n|---|--:|--:|--:|--:|\n");
    for (size_t i = 0; i < G_N_ELEMENTS(study->reaches); i++) {
        const Reach *reach = &study->reaches[i];
        g_string_append_printf(page, "| %s | %u ranks | %u ranks | %.1f%% | %.1f%% |\n",
                               reach->machine, reach->seen_ranks, reach->largest_ranks,
                               100 * size_errors_mean(&reach->from_presets, SIZES_LARGE),
                               100 * size_errors_mean(&reach->from_others, SIZES_LARGE));
    }
}

void report_collectives(void)
{
    g_autoptr(GPtrArray) machines = machines_load();
    g_autoptr(Ini) shipped = fitted_read();
    g_autofree GArray **scores = g_new(GArray *, machines->len);
    Study study = {
        machines,
        shipped,
        scores,
        {{"a100-80g-box"}, {"aicr-b200"}, {"h100-10node"}, {"polaris-a100", 8}, {"alps-gh200", 8}}};
    parallel_for(machines->len + (guint)G_N_ELEMENTS(study.reaches), run_part, &study, NULL, NULL);

    g_autoptr(GString) page = g_string_new(
        "# Collectives: predicted against measured\n\n"
        "Made by `./dev validate` from the published nccl-tests figures in "
        "[measured/](measured/).\n"
        "Each figure is the mean of |predicted / measured − 1|, outliers included. A point is one "
        "collective at one size\n"
        "on one group. All but the last three tables cover the `headline` clusters of `sites.csv`, "
        "which match a preset.\n\n"
        "- **Left out**: the default model, with constants fitted without that cluster. Expect "
        "this of a new one.\n"
        "- **Publisher left out**: also without that publisher's other machines, whose names start "
        "alike.\n"
        "- **Shipped**: the constants of the presets, which were fitted on all these machines.\n"
        "- **Calibrated**: after `calibrate` on the cluster's own figures, and judged on those "
        "figures.\n"
        "- **`nccl`**, **`torch`**: those models, on the collectives that they cover.\n\n"
        "The model's form and starting values were chosen with all these figures in view, so no "
        "column\n"
        "is wholly blind.\n");
    add_preset_tables(page, &study);
    for (Role role = 0; role < ROLE_COUNT; role++)
        add_machine_table(page, &study, role);
    add_reach_table(page, &study);
    GError *error = NULL;
    output_file_save("results/collectives.md", page->str, &error);
    check(error);
    for (guint i = 0; i < machines->len; i++)
        g_array_unref(scores[i]);
}
