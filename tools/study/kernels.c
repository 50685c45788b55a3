/* Fits the constants of kernels to their own timings, and writes results/kernels.md. */
#include <math.h>

#include "base/output_file.h"
#include "cluster/fitted_constants.h"
#include "kernel_timings.h"
#include "measure/data/spread.h"
#include "measure/fit/fit.h"
#include "study.h"

#define EACH_GPU "kernel_family"
#define EACH_DESIGN "architecture"

static const FitConstant *const constants[TABLE_COUNT] = {
    [TABLE_PRODUCTS] =
        (const FitConstant[]){
            {"gemm_efficiency", 0.3, 1, 1, EACH_GPU},
            {"kernel_us", 1, 15, 1, EACH_DESIGN},
            {"fp4_share", 0.2, 1.2, 1, EACH_DESIGN},
            {"fp8_share", 0.5, 1.2, 1, EACH_DESIGN},
            {"gemm_depth", 16, 1024, 1},
            {"wave_share", 0.05, 1, 1},
            {"expert_us", 0.5, 30, 1},
            {0},
        },
    [TABLE_ATTENTION] =
        (const FitConstant[]){
            {"attention_efficiency", 0.15, 0.9, 1, EACH_GPU},
            {"attention_fa2_efficiency", 0.1, 0.9, 1, EACH_GPU},
            {"attention_ramp_tokens", 100, 4000, 1, EACH_DESIGN},
            {"softmax_share", 0.1, 0.95, 1, EACH_DESIGN},
            {"attention_tail", 0.1, 6, 1},
            {"attention_backward_share", 0.5, 1.2, 1},
            {0},
        },
    [TABLE_SCANS] =
        (const FitConstant[]){
            {"delta_net_share", 0.02, 1, 1},
            {"kimi_share", 0.02, 1, 1},
            {"mamba_share", 0.02, 1, 1},
            {"scan_chunk_us", 0.1, 10, 1},
            {0},
        },
};

static const Timing *timing_at(const Timings *timings, guint index)
{
    return &g_array_index(timings->rows, Timing, index);
}

static double ratio_of(void *timings, uint32_t index)
{
    return timings_ratio(timings, index);
}

static GArray *solve(Timings *timings, const FitConstant *moving, const Observation *observations)
{
    const FitProblem problem = {
        .constants = moving,
        .sites = (Cluster *const *)timings->sites->pdata,
        .site_count = timings->sites->len,
        .observations = observations,
        .observation_count = timings->rows->len,
        .ratio = ratio_of,
        .context = timings,
        .pull = 0.02,
        .tolerance = 0.03,
    };
    return fit_solve(&problem, NULL, NULL);
}

/* Leaves the values in the sites, and returns those to ship, as FittedValue. */
static GArray *fit_without(Timings *timings, int fold)
{
    GArray *shipped = g_array_new(FALSE, FALSE, sizeof(FittedValue));
    g_autofree Observation *observations = g_new(Observation, timings->rows->len);
    for (TimingTable table = 0; table < TABLE_COUNT && constants[table]; table++) {
        for (guint i = 0; i < timings->rows->len; i++) {
            const Timing *timing = timing_at(timings, i);
            observations[i] =
                (Observation){timing->site, timing->table == table && timing->is_fitted &&
                                                (fold == NO_FOLD || timing->fold != fold)};
        }
        g_autoptr(GArray) values = solve(timings, constants[table], observations);
        for (guint i = 0; i < values->len; i++)
            if (!g_str_equal(g_array_index(values, FittedValue, i).family, SLOW_NODE))
                g_array_append_val(shipped, g_array_index(values, FittedValue, i));
    }
    return shipped;
}

void fit_kernels(void)
{
    g_autoptr(Timings) timings = timings_load(NULL);
    g_autoptr(GArray) values = fit_without(timings, NO_FOLD);
    g_autoptr(Ini) fitted = fitted_as_ini(values);
    save_fitted("configs/fitted/kernels.ini",
                "# Written by ./dev fit from results/measured/kernels/. A constant that is not\n"
                "# here has its starting value, since those timings cannot decide it.\n",
                fitted);
}

/* Gives the slow node its own gemm_efficiency, and returns that as a share of the shipped one. */
static double fit_slow_node(Timings *timings)
{
    g_autofree Observation *observations = g_new(Observation, timings->rows->len);
    const Gpu *gpu = NULL;
    for (guint i = 0; i < timings->rows->len; i++) {
        uint32_t site = timing_at(timings, i)->site;
        const Cluster *cluster = timings->sites->pdata[site];
        observations[i] = (Observation){site, g_str_equal(cluster->name, SLOW_NODE)};
        gpu = observations[i].weight > 0 ? &cluster->gpu : gpu;
    }
    g_assert(gpu);
    double before = gpu->gemm_efficiency;
    const FitConstant efficiency[] = {constants[TABLE_PRODUCTS][0], {0}};
    g_array_unref(solve(timings, efficiency, observations));
    return gpu->gemm_efficiency / before;
}

/* Each timing's error, by a fit that did not see it; NAN where too few are left to fit on. */
static double *errors_left_out(const Timings *shipped)
{
    double *errors = g_new(double, shipped->rows->len);
    for (guint i = 0; i < shipped->rows->len; i++)
        errors[i] = timing_at(shipped, i)->is_fitted ? (double)NAN : timings_ratio(shipped, i) - 1;
    for (int fold = 0; fold < FOLDS; fold++) {
        g_autoptr(Timings) timings = timings_load(NULL);
        g_array_unref(fit_without(timings, fold));
        for (guint i = 0; i < timings->rows->len; i++)
            if (timing_at(timings, i)->is_fitted && timing_at(timings, i)->fold == fold)
                errors[i] = timings_ratio(timings, i) - 1;
    }
    return errors;
}

typedef struct {
    const Timings *timings;
    const double *left_out;
    GString *page;
} Report;

/* The label of a timing's line in a table, or NULL where it has none there. */
typedef char *LabelFunc(const Timing *timing);

static void add_line(const Report *report, const char *label, const GArray *members)
{
    g_autoptr(GArray) sizes = figures_new();
    double count = members->len;
    double mean = 0;
    double bias = 0;
    double mean_left_out = 0;
    for (guint i = 0; i < members->len; i++) {
        guint index = g_array_index(members, guint, i);
        double error = timings_ratio(report->timings, index) - 1;
        double size = fabs(error);
        g_array_append_val(sizes, size);
        mean += size / count;
        bias += error / count;
        mean_left_out += fabs(report->left_out[index]) / count;
    }
    g_string_append_printf(report->page, "| %s | %u | %.1f%% | %.1f%% | %+.1f%% |", label,
                           members->len, 100 * mean, 100 * spread_of(sizes).median, 100 * bias);
    if (isnan(mean_left_out))
        g_string_append(report->page, " |\n");
    else
        g_string_append_printf(report->page, " %.1f%% |\n", 100 * mean_left_out);
}

static void add_table(const Report *report, const char *title, LabelFunc *label_of)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < report->timings->rows->len; i++) {
        g_autofree char *label = label_of(timing_at(report->timings, i));
        if (label && !g_hash_table_contains(groups, label))
            g_hash_table_insert(groups, g_strdup(label), g_array_new(FALSE, FALSE, sizeof(guint)));
        if (label)
            g_array_append_val(g_hash_table_lookup(groups, label), i);
    }
    g_string_append_printf(report->page,
                           "\n## %s\n\n| | Timings | Mean | Median | Bias | Mean, left out |\n"
                           "|---|--:|--:|--:|--:|--:|\n",
                           title);
    g_autoptr(GList) labels = g_list_sort(g_hash_table_get_keys(groups), (GCompareFunc)g_strcmp0);
    for (const GList *label = labels; label; label = label->next)
        add_line(report, label->data, g_hash_table_lookup(groups, label->data));
}

static char *by_kind(const Timing *timing)
{
    return g_strconcat(timing->kind, timing->is_fitted ? "" : " (not fitted)", NULL);
}

static char *by_gpu(const Timing *timing, TimingTable table)
{
    return timing->table == table ? g_strdup_printf("%s, %s", timing->gpu, timing->dtype) : NULL;
}

static char *products_by_gpu(const Timing *timing)
{
    return by_gpu(timing, TABLE_PRODUCTS);
}

static char *attention_by_gpu(const Timing *timing)
{
    return by_gpu(timing, TABLE_ATTENTION);
}

static char *experts_by_gpu(const Timing *timing)
{
    return by_gpu(timing, TABLE_EXPERTS);
}

void report_kernels(void)
{
    g_autoptr(Ini) shipped = fitted_read();
    g_autoptr(Timings) timings = timings_load(shipped);
    double slow_share = fit_slow_node(timings);
    g_autofree double *left_out = errors_left_out(timings);
    g_autoptr(GString) page = g_string_new(NULL);
    g_string_printf(page,
                    "# Kernels: predicted against measured\n\n"
                    "Made by `./dev validate` from the published timings in "
                    "[measured/](measured/README.md#kernels).\n"
                    "An error is |predicted / measured − 1|, and the bias is its mean with the "
                    "sign. \"Left out\" comes\n"
                    "from %d fits, each without a quarter of the sizes: every fourth doubling of a "
                    "product's inner dimension, or of\n"
                    "the sequence length. The scans are too few for that. The "
                    "[formulas](../docs/kernels.md) were chosen with all timings in view.\n\n"
                    "The backward passes of products, and unfused experts (\"a kernel each\"), "
                    "were timed on one B200 node.\n"
                    "Its products reach %.2f of the shipped rate, and are predicted at that.\n",
                    FOLDS, slow_share);
    const Report report = {timings, left_out, page};
    add_table(&report, "By kind", by_kind);
    add_table(&report, "Products", products_by_gpu);
    add_table(&report, "Attention", attention_by_gpu);
    add_table(&report, "Layers of fused experts", experts_by_gpu);
    GError *error = NULL;
    output_file_save("results/kernels.md", page->str, &error);
    check(error);
}
