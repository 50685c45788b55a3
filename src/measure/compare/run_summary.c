#include "measure/compare/run_summary.h"

#include <math.h>

#include "measure/data/spread.h"
#include "model/shape_keys.h"

enum { LEAST_RANKED_LAYOUTS = 4 };

bool run_is_in_suite(const Run *run, const void *suite)
{
    return g_str_equal(run->suite, suite);
}

bool run_is_high_trust(const Run *run, G_GNUC_UNUSED const void *unused)
{
    return !run->is_low_trust;
}

GPtrArray *runs_suites(const GPtrArray *runs)
{
    GPtrArray *suites = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < runs->len; i++) {
        const char *suite = ((const Run *)runs->pdata[i])->suite;
        if (!g_ptr_array_find_with_equal_func(suites, suite, g_str_equal, NULL))
            g_ptr_array_add(suites, g_strdup(suite));
    }
    return suites;
}

char *run_job_key(const Run *run)
{
    const Training *training = &run->plan.training;
    const Cluster *cluster = &run->platform.allocation.cluster;
    GString *key = g_string_new(NULL);
    g_string_append_printf(key, "%s %u %u %s %u %g %u %u %d %d", cluster->gpu.name,
                           training->layout.gpus, cluster->gpus_per_node, cluster->fabric.name,
                           cluster->nics_per_node, cluster->nic_gbps, training->recipe.seq,
                           training->recipe.global_batch, training->recipe.precision,
                           training->recipe.stack);
    for (const Field *field = shape_fields(); field->name; field++) {
        g_autofree char *value =
            field->type == FIELD_LABEL && !g_str_equal(field->name, "layer_pattern")
                ? NULL
                : field_format(field, &training->shape);
        g_string_append_printf(key, " %s", value ? value : "");
    }
    return g_string_free(key, FALSE);
}

typedef struct {
    uint32_t layouts;
    double best_measured_s;
    const Run *predicted_best;
} Ranking;

static void add_to_ranking(GHashTable *index, GPtrArray *rankings, const Run *run)
{
    g_autofree char *key = run_job_key(run);
    Ranking *ranking = g_hash_table_lookup(index, key);
    if (!ranking) {
        ranking = g_memdup2(&(Ranking){0, run->measured_s, run}, sizeof *ranking);
        g_hash_table_insert(index, g_steal_pointer(&key), ranking);
        g_ptr_array_add(rankings, ranking);
    }
    ranking->layouts++;
    ranking->best_measured_s = MIN(ranking->best_measured_s, run->measured_s);
    if (run->predicted_s < ranking->predicted_best->predicted_s)
        ranking->predicted_best = run;
}

static double mean_of(double sum, uint32_t count)
{
    return count > 0 ? sum / count : (double)NAN;
}

static void finish(RunSummary *summary, GArray *errors, const GPtrArray *rankings)
{
    Spread spread = spread_of(errors);
    guint count = summary->timed_runs = errors->len;
    summary->mean_error = mean_of(summary->mean_error, count);
    summary->bias = mean_of(summary->bias, count);
    summary->median_error = count ? spread.median : (double)NAN;
    summary->worst_error = count ? spread.most : (double)NAN;
    summary->fitting_share = mean_of(summary->fitting_share, summary->runs);
    summary->memory_error = mean_of(summary->memory_error, summary->memory_runs);
    for (guint i = 0; i < rankings->len; i++) {
        const Ranking *ranking = rankings->pdata[i];
        if (ranking->layouts < LEAST_RANKED_LAYOUTS)
            continue;
        summary->ranked_jobs++;
        summary->ranking_loss += ranking->predicted_best->measured_s / ranking->best_measured_s - 1;
    }
    summary->ranking_loss = mean_of(summary->ranking_loss, summary->ranked_jobs);
}

RunSummary run_summary_of(const GPtrArray *runs, RunFilter *filter, const void *data)
{
    RunSummary summary = {0};
    uint32_t outcomes = 0;
    g_autoptr(GArray) errors = g_array_sized_new(FALSE, FALSE, sizeof(double), runs->len + 1);
    g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) rankings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (filter && !filter(run, data))
            continue;
        summary.runs++;
        bool fits = run_is_predicted_to_fit(run);
        summary.fitting_share += fits;
        summary.oom_runs += run->ran_out_of_memory;
        summary.oom_predicted += run->ran_out_of_memory && !fits;
        outcomes += run_has_outcome(run);
        summary.fits_agreement += run_has_outcome(run) && fits != run->ran_out_of_memory;
        if (run->is_memory_allocated && run->measured_memory_bytes > 0) {
            summary.memory_runs++;
            summary.memory_error += fabs(run->memory.peak_bytes / run->measured_memory_bytes - 1);
        }
        if (run->measured_s <= 0)
            continue;
        g_array_append_vals(errors, &(double){fabs(run_error(run))}, 1);
        summary.mean_error += fabs(run_error(run));
        summary.bias += run_error(run);
        if (!run->is_low_trust)
            add_to_ranking(index, rankings, run);
    }
    summary.fits_agreement = mean_of(summary.fits_agreement, outcomes);
    finish(&summary, errors, rankings);
    return summary;
}
