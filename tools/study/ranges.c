/* Writes what the measured runs cover, and how far off they are when left out; and checks that. */
#include <math.h>

#include "base/order.h"
#include "base/output_file.h"
#include "measure/compare/run_summary.h"
#include "measure/data/spread.h"
#include "study.h"
#include "training_runs.h"
#include "trust/facts.h"
#include "trust/trust.h"

#define EVIDENCE_PATH "configs/evidence.ini"
/* Only layouts this close are ever in doubt. */
#define CLOSE_RATIO 1.25
#define REPORT_PATH "results/ranges.md"

static const Run *run_at(const GPtrArray *runs, guint index)
{
    return runs->pdata[index];
}

static double log_ratio(const Run *run)
{
    return log(run->measured_s / run->predicted_s);
}

static GPtrArray *trusted_runs(const PublishedRuns *published)
{
    GPtrArray *trusted = g_ptr_array_new();
    for (guint i = 0; i < published->runs->len; i++)
        if (!run_at(published->runs, i)->is_low_trust)
            g_ptr_array_add(trusted, published->runs->pdata[i]);
    return trusted;
}

/* Fine-tuning has too few suites for a range of its own. */
static bool share_a_range(JobKind a, JobKind b)
{
    return (a == JOB_KIND_DENSE) == (b == JOB_KIND_DENSE);
}

/* The interval that holds the prediction and RANGE_SHARE of the runs of that kind, and whose
 * farther end is nearest. */
static Range range_of(const GPtrArray *runs, JobKind kind, const char *but_suite)
{
    g_autoptr(GArray) ratios = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = run_at(runs, i);
        if (share_a_range(job_kind_of(&run->plan.training), kind) &&
            g_strcmp0(run->suite, but_suite) != 0)
            g_array_append_vals(ratios, &(double){log_ratio(run)}, 1);
    }
    g_array_sort(ratios, order_doubles);
    const double *sorted = &g_array_index(ratios, double, 0);
    /* A new run is as likely to fall in any of the n + 1 gaps. */
    guint gaps = MIN((guint)ceil(RANGE_SHARE * (ratios->len + 1)), ratios->len - 1);
    Range best = {-HUGE_VAL, HUGE_VAL};
    for (guint i = 0; i + gaps < ratios->len; i++) {
        Range tried = {MIN(sorted[i], 0), MAX(sorted[i + gaps], 0)};
        if (MAX(-tried.low, tried.high) < MAX(-best.low, best.high))
            best = tried;
    }
    return (Range){exp(best.low), exp(best.high)};
}

static double upper_quantile(GArray *sizes)
{
    g_array_sort(sizes, order_doubles);
    return expm1(g_array_index(sizes, double, (guint)(RANGE_SHARE * (sizes->len - 1))));
}

static bool share_a_site(const Run *a, const Run *b)
{
    return g_str_equal(a->suite, b->suite) &&
           g_str_equal(job_plan_cluster(&a->plan)->gpu.name,
                       job_plan_cluster(&b->plan)->gpu.name) &&
           job_kind_of(&a->plan.training) == job_kind_of(&b->plan.training);
}

/* Each run against the mean of the others of its suite, GPU and kind. */
static double error_within_site(const GPtrArray *runs)
{
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < runs->len; i++) {
        double sum = 0;
        double others = 0;
        for (guint j = 0; j < runs->len; j++) {
            bool counts = j != i && share_a_site(run_at(runs, i), run_at(runs, j));
            sum += counts ? log_ratio(run_at(runs, j)) : 0;
            others += counts;
        }
        if (others > 0)
            g_array_append_vals(
                sizes,
                &(double){fabs(log_ratio(run_at(runs, i)) - sum / others) / sqrt(1 + 1 / others)},
                1);
    }
    return upper_quantile(sizes);
}

typedef struct {
    guint jobs;
    double median;
    double worst;
} RatioError;

/* The error of the ratio of two layouts, in each job that has several close pairs. The jobs count
 * alike, since pairs grow with the square of a job's layouts. */
static RatioError error_between_layouts(const GPtrArray *runs)
{
    enum { LEAST_PAIRS = 3 };
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < runs->len; i++) {
        g_autofree char *job = run_job_key(run_at(runs, i));
        g_ptr_array_add(keys, g_strconcat(run_at(runs, i)->suite, job, NULL));
    }
    g_autoptr(GArray) errors = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint first = 0, found = 0; first < runs->len; first++) {
        g_ptr_array_find_with_equal_func(keys, keys->pdata[first], g_str_equal, &found);
        g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
        for (guint i = first; found == first && i < runs->len; i++)
            for (guint j = first; j < i && g_str_equal(keys->pdata[i], keys->pdata[first]); j++)
                if (g_str_equal(keys->pdata[j], keys->pdata[first]) &&
                    fabs(log(run_at(runs, i)->predicted_s / run_at(runs, j)->predicted_s)) <
                        log(CLOSE_RATIO))
                    g_array_append_vals(
                        sizes,
                        &(double){fabs(log_ratio(run_at(runs, i)) - log_ratio(run_at(runs, j)))},
                        1);
        if (sizes->len >= LEAST_PAIRS)
            g_array_append_vals(errors, &(double){upper_quantile(sizes)}, 1);
    }
    Spread spread = spread_of(errors);
    return (RatioError){errors->len, spread.median, spread.most};
}

static void add_fact(Ini *evidence, const Fact *fact)
{
    const IniEntry *entry = ini_find(evidence, fact->key);
    g_auto(GStrv) items = g_strsplit(entry ? entry->value : "", *fact->word ? ", " : " to ", -1);
    g_autofree char *value = NULL;
    if (!*fact->word)
        value = g_strdup_printf(
            "%.0f to %.0f",
            entry ? MIN(g_ascii_strtod(items[0], NULL), fact->number) : fact->number,
            entry ? MAX(g_ascii_strtod(items[1], NULL), fact->number) : fact->number);
    else if (!g_strv_contains((const char *const *)items, fact->word))
        value = entry ? g_strconcat(entry->value, ", ", fact->word, NULL) : g_strdup(fact->word);
    if (value)
        ini_set(evidence, fact->key, value, 0);
}

static void set_share(Ini *evidence, const char *key, double share)
{
    g_autofree char *text = g_strdup_printf("%.3f", share);
    ini_set(evidence, key, text, 0);
}

void fit_ranges(void)
{
    g_autoptr(PublishedRuns) published = published_runs_left_out();
    g_autoptr(GPtrArray) runs = trusted_runs(published);
    g_autoptr(Ini) evidence = ini_new(EVIDENCE_PATH);
    for (JobKind kind = 0; kind < JOB_KIND_COUNT; kind++) {
        Range range = range_of(runs, kind, NULL);
        g_autofree char *key = g_strconcat(job_kind_names[kind], "_range", NULL);
        g_autofree char *text = g_strdup_printf("%.3f to %.3f", range.low, range.high);
        ini_set(evidence, key, text, 0);
    }
    set_share(evidence, "error_within_site", error_within_site(runs));
    set_share(evidence, "error_between_layouts", error_between_layouts(runs).median);
    for (guint i = 0; i < runs->len; i++) {
        g_autoptr(GArray) facts = facts_of(&run_at(runs, i)->plan);
        for (guint j = 0; j < facts->len; j++)
            add_fact(evidence, &g_array_index(facts, Fact, j));
    }
    save_fitted(EVIDENCE_PATH,
                "# Written by ./dev fit from the runs of high trust in results/measured/: their "
                "errors with each\n"
                "# suite left out of the fit, and what they cover. docs/accuracy.md explains it.\n",
                evidence);
}

static bool holds(Range range, const Run *run)
{
    return run->measured_s >= range.low * run->predicted_s &&
           run->measured_s <= range.high * run->predicted_s;
}

/* Of all kinds for JOB_KIND_COUNT. */
static void add_row(GString *text, const GPtrArray *runs, JobKind kind)
{
    guint count[TABLE_COUNT] = {0};
    guint held[TABLE_COUNT] = {0};
    guint held_by_others = 0;
    Range range = {0};
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = run_at(runs, i);
        JobKind own = job_kind_of(&run->plan.training);
        if (kind != JOB_KIND_COUNT && own != kind)
            continue;
        range = trust_range(&run->plan);
        count[published_run_table(run)]++;
        held[published_run_table(run)] += holds(range, run);
        held_by_others += holds(range_of(runs, own, run->suite), run);
    }
    double all = count[TABLE_EARLIER] + count[TABLE_RECENT];
    if (kind == JOB_KIND_COUNT)
        g_string_append_printf(text, "| all | %.0f | ", all);
    else
        g_string_append_printf(text, "| %s | %.0f | %+.1f%% to %+.1f%% ", job_kind_names[kind], all,
                               100 * (range.low - 1), 100 * (range.high - 1));
    g_string_append_printf(text, "| %.0f%% | %u of %u | %.0f%% |\n",
                           100 * (held[TABLE_EARLIER] + held[TABLE_RECENT]) / all,
                           held[TABLE_RECENT], count[TABLE_RECENT], 100 * held_by_others / all);
}

void report_ranges(void)
{
    g_autoptr(PublishedRuns) published = published_runs_left_out();
    g_autoptr(GPtrArray) runs = trusted_runs(published);
    g_autoptr(GString) text =
        g_string_new("# Ranges\n\n"
                     "How often a measured step time falls in [the "
                     "range](../docs/accuracy.md#the-range) round its prediction. Made by\n"
                     "`./dev validate ranges` from the high-trust runs in [measured/](measured/), "
                     "each predicted with its suite left out.\n\n"
                     "| Kind of job | Runs | Range | Runs inside | Of `recent-runs.csv` alone | "
                     "Inside a range that was set without their suite |\n"
                     "|---|--:|--:|--:|--:|--:|\n");
    for (JobKind kind = 0; kind <= JOB_KIND_COUNT; kind++)
        add_row(text, runs, kind);
    RatioError between = error_between_layouts(runs);
    g_string_append_printf(text,
                           "\n"
                           "The ranges are chosen to hold 80%% of these runs, so the last column "
                           "is the better guide for a new site.\n"
                           "MoE (`experts`) and LoRA (`tuning`) share one range, since LoRA alone "
                           "has too few suites.\n\n"
                           "**After calibrating.** Take away the mean error of the other runs of "
                           "the same suite, GPU and kind, and\n"
                           "80%% of the runs lie within %.1f%%.\n\n"
                           "%u jobs were measured in several layouts whose predictions are within "
                           "a quarter of each other. For four in five\n"
                           "such pairs, the ratio of the two times is right within %.1f%% in the "
                           "median job, and within %.1f%% in the worst.\n"
                           "`sweep` takes the first figure as too close to call.\n",
                           100 * error_within_site(runs), between.jobs, 100 * between.median,
                           100 * between.worst);
    GError *error = NULL;
    output_file_save(REPORT_PATH, text->str, &error);
    check(error);
}
