#include <string.h>

#include "base/units.h"
#include "cluster/rank_order.h"
#include "report/sweep_report.h"
#include "report/text_table.h"
#include "trust/trust.h"

enum { SHOWN_OF_FRONT = 6, SHOWN_OF_JOB = 3, MOST_JOB_ROWS = 24, NAMED_JOBS = 4 };

typedef struct {
    bool is_model;
    bool has_experts;
    bool has_days;
    bool has_cost; /* or else GPU hours */
} Columns;

/* The caller frees them, after the table. */
static char *alignments_of(Columns columns)
{
    if (!columns.is_model)
        return g_strdup("rrlrrrrrll");
    return g_strconcat("rr", columns.has_days ? "rr" : "", "rrrlrrrr",
                       columns.has_experts ? "r" : "", "rrllrl", NULL);
}

static TextTable *new_table(Columns columns, const char *alignments)
{
    TextTable *table = text_table_new(alignments);
    text_table_add_all(table, (const char *const[]){"", "step", NULL});
    if (columns.has_days)
        text_table_add_all(
            table, (const char *const[]){"days", columns.has_cost ? "cost" : "GPU hours", NULL});
    if (columns.is_model)
        text_table_add_all(table, (const char *const[]){"MFU", "tokens/s", "GiB", "most exposed",
                                                        "TP", "CP", "PP", "VPP", NULL});
    else
        text_table_add_all(table,
                           (const char *const[]){"most exposed", "GPUs", "TP", "PP", "VPP", NULL});
    if (columns.is_model && columns.has_experts)
        text_table_add(table, "EP");
    text_table_add(table, "DP");
    if (columns.is_model)
        text_table_add_all(table, (const char *const[]){"micro", "SP", "recompute", "ZeRO", NULL});
    else
        text_table_add(table, "schedule");
    text_table_add(table, "%s", "");
    return table;
}

static void add_exposure(TextTable *table, const Entry *entry)
{
    if (entry->most_exposed == CHOICE_UNSET)
        text_table_add(table, "none");
    else
        text_table_add(table, "%s %.1f%%", traffic_names[entry->most_exposed],
                       100 * entry->most_exposed_us * NS_PER_US / MAX((double)entry->step_ns, 1));
}

static void add_model_cells(TextTable *table, const Entry *entry, Columns columns)
{
    const ParallelOptions *sizes = &entry->sizes;
    if (columns.has_days) {
        double amount = columns.has_cost ? entry->campaign.cost : entry->campaign.gpu_hours;
        text_table_add(table, "%.2f", entry->campaign.days);
        text_table_add(table, "%s", amount > 0 ? units_format_amount(amount).text : "");
    }
    text_table_add(table, "%.1f%%", 100 * entry->mfu);
    text_table_add(table, "%s", units_format_amount(entry->tokens_per_s).text);
    text_table_add(table, "%.1f", (double)entry->peak_memory_bytes / BYTES_PER_GIB);
    add_exposure(table, entry);
    text_table_add(table, "%u", sizes->tp);
    text_table_add(table, "%u", sizes->cp);
    text_table_add(table, "%u", sizes->pp);
    text_table_add(table, "%u", sizes->vpp);
    if (columns.has_experts)
        text_table_add(table, "%u", sizes->ep);
    text_table_add(table, "%u", entry->dp);
    text_table_add(table, "%u", entry->micro_batch);
    text_table_add(table, "%s", entry->sequence_parallel ? "yes" : "no");
    text_table_add(table, "%s", entry->recompute >= 0 ? recompute_names[entry->recompute] : "");
    text_table_add(table, "%u", entry->zero);
}

static void add_file_cells(TextTable *table, const Entry *entry)
{
    add_exposure(table, entry);
    const uint32_t counts[] = {entry->gpus, entry->sizes.tp, entry->sizes.pp, entry->sizes.vpp,
                               entry->dp};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        text_table_add(table, "%u", counts[i]);
    text_table_add(table, "%s", schedule_names[entry->schedule]);
}

static const char *last_share(const char *split)
{
    const char *comma = strrchr(split, ',');
    return comma ? comma + 1 : split;
}

static bool has_flag(const Entry *entry, const char *flag)
{
    return g_ptr_array_find_with_equal_func(entry->flags, flag, g_str_equal, NULL) &&
           !(entry->variation && strstr(entry->variation, flag));
}

/* Only those that the sweep chose. */
static void append_controls(GString *text, const Entry *entry)
{
    if (has_flag(entry, "--recompute-modules") && entry->recompute_modules)
        g_string_append_printf(text, " recomputes %s;", entry->recompute_modules);
    if (has_flag(entry, "--recompute-layers"))
        g_string_append_printf(text, " recomputes %u layer%s a chunk;", entry->recompute_layers,
                               plural(entry->recompute_layers));
    if (has_flag(entry, "--loss-chunks"))
        g_string_append_printf(text, " %u loss chunks;", entry->loss_chunks);
    if (has_flag(entry, "--shard-group") && entry->shard_group > 0)
        g_string_append_printf(text, " shard group %u;", entry->shard_group);
    if (has_flag(entry, "--overlap") && entry->overlap)
        g_string_append_printf(text, " overlap %s;", entry->overlap);
}

/* What the columns do not show. */
static void add_remarks(TextTable *table, const Entry *entry)
{
    g_autoptr(GString) text = g_string_new(entry->variation);
    const ParallelOptions *sizes = &entry->sizes;
    bool is_model = entry_is_model(entry);
    append_controls(text, entry);
    if (entry->rank_order > RANK_ORDER_PP_OUTERMOST && !strstr(text->str, "--rank-order"))
        g_string_append_printf(text, " order %s;", rank_order_names[entry->rank_order]);
    if (is_model && entry->schedule != (sizes->vpp > 1 ? SCHEDULE_INTERLEAVED : SCHEDULE_1F1B))
        g_string_append_printf(text, " %s", schedule_names[entry->schedule]);
    if (is_model && sizes->ep > 1 && sizes->etp > 1)
        g_string_append_printf(text, " ETP %u", sizes->etp);
    if (entry->layer_split && sizes->pp * sizes->vpp <= 8)
        g_string_append_printf(text, " layers %s", entry->layer_split);
    else if (entry->layer_split)
        g_string_append_printf(text, " uneven layers, the last %s", last_share(entry->layer_split));
    if (g_str_has_suffix(text->str, ";"))
        g_string_truncate(text, text->len - 1);
    text_table_add(table, "%s", g_strchug(text->str));
}

static void write_entries(FILE *out, const GPtrArray *entries, const char *const *labels)
{
    Columns columns = {0};
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        columns.is_model |= entry && entry_is_model(entry);
        columns.has_experts |= entry && entry->sizes.ep > 1;
        columns.has_days |= entry && entry_is_model(entry) && entry->campaign.days > 0;
        columns.has_cost |= entry && entry->campaign.cost > 0;
    }
    g_autofree char *alignments = alignments_of(columns);
    g_autoptr(TextTable) table = new_table(columns, alignments);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (!entry)
            continue;
        text_table_add(table, "%s", labels ? labels[i] : "");
        text_table_add(table, "%s", units_format_time((double)entry->step_ns).text);
        if (columns.is_model)
            add_model_cells(table, entry, columns);
        else
            add_file_cells(table, entry);
        add_remarks(table, entry);
    }
    text_table_write(table, out, "");
}

/* The fastest layout within each of a few budgets, spread evenly over the front's memory. */
static void write_front(FILE *out, const GPtrArray *front, int rank_by)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    double most = (double)((const Entry *)front->pdata[0])->peak_memory_bytes;
    double least = (double)((const Entry *)front->pdata[front->len - 1])->peak_memory_bytes;
    double step = (most - least) / (SHOWN_OF_FRONT - 1);
    double budget = most;
    for (guint i = 0; i < front->len; i++) {
        double bytes = (double)((const Entry *)front->pdata[i])->peak_memory_bytes;
        if (bytes > budget && i + 1 < front->len)
            continue;
        g_ptr_array_add(shown, front->pdata[i]);
        budget = bytes - step;
    }
    fprintf(out, "\n%s against memory (%u of the %u layouts that no other beats at both)\n",
            rank_by == RANK_BY_COST ? "Cost" : "Time", shown->len, front->len);
    write_entries(out, shown, NULL);
}

static void write_counts(FILE *out, const SweepOutcome *outcome)
{
    static const char *const reasons[DROP_COUNT] = {
        "not dividing the GPUs", "not dividing the batch",  "breaking another rule",
        "refused by Megatron",   "refused by the launcher", "out of memory"};
    fprintf(out, "%s candidate%s, %s feasible, %s simulated\n",
            units_format_count(outcome->candidates).text, plural(outcome->candidates),
            units_format_count(outcome->feasible).text,
            units_format_count(outcome->simulated).text);
    bool has_dropped = false;
    for (Drop drop = 0; drop < DROP_COUNT; drop++) {
        if (outcome->dropped[drop] == 0)
            continue;
        fprintf(out, "%s%s %s",
                has_dropped ? ", " : "Dropped: ", units_format_count(outcome->dropped[drop]).text,
                reasons[drop]);
        has_dropped = true;
    }
    fputs(has_dropped ? "\n" : "", out);
}

char *sweep_report_explain_none(const SweepOutcome *outcome)
{
    if (outcome->is_partial)
        return g_strdup("the sweep was stopped before any layout was simulated");
    if (!outcome->closest_flags)
        return g_strdup(outcome->shard.count > 1 ? "this shard has no layout that can run"
                                                 : "no layout can run");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "nothing fits; the closest is %.1f GiB over a GPU's memory: %s",
                    (double)outcome->closest_excess_bytes / BYTES_PER_GIB, outcome->closest_flags);
    if (outcome->fewest_gpus > 0)
        g_string_append_printf(text, "; the fewest GPUs that would do are %u",
                               outcome->fewest_gpus);
    return g_string_free(text, FALSE);
}

static void write_ranking(FILE *out, const GPtrArray *top)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    guint last_tied = 0;
    for (guint i = 0; i < top->len; i++) {
        bool is_tied = entry_is_tied(top->pdata[i], top->pdata[0]);
        last_tied = is_tied ? i : last_tied;
        g_ptr_array_add(labels,
                        g_strconcat(is_tied ? "~" : "", units_format_count(i + 1).text, NULL));
    }
    write_entries(out, top, (const char *const *)labels->pdata);
    if (last_tied > 0)
        fprintf(out, "~ within %.0f%% of the best, which is too close to call%s\n",
                100 * trust_tie_share(),
                last_tied + 1 == top->len ? "; a larger --top may show more" : "");
}

static void write_saving(FILE *out, const Entry *own, const Entry *best)
{
    double saved_ns = (double)own->step_ns - (double)best->step_ns;
    if (own->excess_memory_bytes > 0)
        fprintf(out, "Your layout does not fit: it is %.1f GiB over a GPU's memory.\n",
                (double)own->excess_memory_bytes / BYTES_PER_GIB);
    else if (saved_ns <= 0)
        fputs("Your layout is as fast as any that was searched; keep it.\n", out);
    else
        fprintf(out, "That saves %s a step, %.1f%% of your time%s.\n",
                units_format_time(saved_ns).text, 100 * saved_ns / (double)own->step_ns,
                entry_is_tied(own, best) ? ", which is too close to call" : "");
}

static void write_baseline(FILE *out, const SweepOutcome *outcome)
{
    const Entry *best = outcome->ranking->top->pdata[0];
    g_autoptr(GPtrArray) both = g_ptr_array_new();
    g_ptr_array_add(both, outcome->baseline);
    g_ptr_array_add(both, outcome->ranking->top->pdata[0]);
    fputc('\n', out);
    write_entries(out, both, (const char *const[]){"yours", "best"});
    fputc('\n', out);
    write_saving(out, outcome->baseline, best);
    if (outcome->baseline->excess_memory_bytes == 0 && outcome->baseline->step_ns <= best->step_ns)
        return;
    if (outcome->launch_sets)
        text_write_line(out, "  set      %s", outcome->launch_sets);
    if (outcome->launch_removes)
        text_write_line(out, "  remove   %s", outcome->launch_removes);
    if (outcome->changes)
        text_write_line(out, "  %s %s",
                        outcome->launch_sets || outcome->launch_removes
                            ? "or, in stepsim's flags:"
                            : "change, in stepsim's flags:",
                        outcome->changes);
}

static void write_job_name(FILE *out, const char *before, const SweepJob *job)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < job->varied->entries->len; i++) {
        const IniEntry *key = &g_array_index(job->varied->entries, IniEntry, i);
        g_string_append_printf(text, " %s=%s", key->key, key->value);
    }
    text_write_line(out, "%s%s", before, text->str);
}

static void write_each_job(FILE *out, const SweepOutcome *outcome)
{
    for (guint i = 0; i < outcome->jobs->len; i++) {
        const SweepJob *job = outcome->jobs->pdata[i];
        const Shortlists *own = ranking_lists_of(outcome->ranking, i);
        fputc('\n', out);
        write_job_name(out, own ? "The job with" : "No layout for the job with", job);
        if (!own)
            continue;
        write_ranking(out, own->top);
        if (job->baseline)
            write_saving(out, job->baseline, own->top->pdata[0]);
        if (own->front->len > 1)
            write_front(out, own->front, outcome->rank_by);
    }
}

static void write_best_of_jobs(FILE *out, const SweepOutcome *outcome)
{
    const Ranking *ranking = outcome->ranking;
    guint found = 0;
    for (guint i = 0; i < ranking->scenario_best->len; i++)
        found += ranking->scenario_best->pdata[i] != NULL;
    guint each = outcome->jobs->len > 0 ? CLAMP(MOST_JOB_ROWS / MAX(found, 1), 1, SHOWN_OF_JOB) : 1;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0, shown = 0; i < ranking->scenario_best->len && shown < MOST_JOB_ROWS; i++) {
        const Shortlists *own = ranking_lists_of(ranking, i);
        const SweepJob *job = i < outcome->jobs->len ? outcome->jobs->pdata[i] : NULL;
        shown += own != NULL;
        for (guint j = 0; own && j < MIN(each, own->top->len); j++) {
            g_ptr_array_add(rows, own->top->pdata[j]);
            g_ptr_array_add(labels, each > 1 ? g_strdup_printf("%u", j + 1) : g_strdup(""));
        }
        if (own && each > 1 && job && job->baseline && job->baseline->excess_memory_bytes == 0) {
            g_ptr_array_add(rows, job->baseline);
            g_ptr_array_add(labels, g_strdup("yours"));
        }
    }
    fprintf(out, "\nThe best of each job (%u of %u %s)\n", found, outcome->scenario_count,
            outcome->is_partial ? "have a layout so far" : "have a layout that fits");
    write_entries(out, rows, (const char *const *)labels->pdata);
    for (guint i = 0, named = 0; !outcome->is_partial && i < outcome->jobs->len; i++)
        if (!ranking_lists_of(ranking, i) && named++ < NAMED_JOBS)
            write_job_name(out, "No layout for the job with", outcome->jobs->pdata[i]);
    if (found > MOST_JOB_ROWS)
        fprintf(out, "and %u more; ", found - MOST_JOB_ROWS);
    fputs(outcome->jobs->len > 0  ? "--per-job shows each job's ranking, also with --format csv\n"
          : found > MOST_JOB_ROWS ? "--format json has them all\n"
                                  : "",
          out);
}

void sweep_report_write_table(FILE *out, const SweepOutcome *outcome, bool is_per_job, Style style)
{
    const Ranking *ranking = outcome->ranking;
    if (outcome->is_partial)
        fprintf(out, "%sPARTIAL%s: stopped early, so a better layout may exist\n",
                style_bold(style), style_plain(style));
    if (outcome->shard.count > 1)
        fprintf(out, "Shard %u/%u alone; merging needs --format json\n", outcome->shard.index,
                outcome->shard.count);
    if (ranking->top->len == 0) {
        g_autofree char *reason = sweep_report_explain_none(outcome);
        text_write_line(out, "No result: %s", reason);
        if (outcome->baseline)
            fprintf(out, "Your layout is %.1f GiB over\n",
                    (double)outcome->baseline->excess_memory_bytes / BYTES_PER_GIB);
        write_counts(out, outcome);
        return;
    }
    const Entry *best = ranking->top->pdata[0];
    g_autofree char *flags = arguments_join(best->flags);
    fprintf(out, "%sBest%s%s: %s a step%s\n", style_bold(style),
            outcome->rank_by > RANK_BY_TIME ? " by " : "",
            outcome->rank_by > RANK_BY_TIME ? rank_by_names[outcome->rank_by] : "",
            units_format_time((double)best->step_ns).text, style_plain(style));
    if (best->low_ns != BYTES_UNSET)
        fprintf(out, "  four in five real runs take %s to %s\n",
                units_format_time((double)best->low_ns).text,
                units_format_time((double)best->high_ns).text);
    if (*flags && !outcome->baseline)
        text_write_line(out, "  %s", flags);
    if (best->range_caveat)
        text_write_line(out, "%s", best->range_caveat);
    if (outcome->baseline)
        write_baseline(out, outcome);
    fputc('\n', out);
    write_ranking(out, ranking->top);
    if (entry_is_model(best) && outcome->scenario_count > 1 && !is_per_job)
        write_best_of_jobs(out, outcome);
    if (ranking->front->len > 1)
        write_front(out, ranking->front, outcome->rank_by);
    if (outcome->scenario_count > 1 && is_per_job)
        write_each_job(out, outcome);
    fputc('\n', out);
    write_counts(out, outcome);
}
