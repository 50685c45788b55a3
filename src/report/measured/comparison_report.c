#include "report/measured/comparison_report.h"

#include <math.h>

#include "base/order.h"
#include "base/units.h"
#include "measure/data/spread.h"
#include "report/measured/figure_cells.h"

/* Of a job's collectives, a terminal gets those that took longest in all. */
enum { MOST_LISTED = 40 };

static double busbw_GBps(const ComparedPoint *compared, double time_us)
{
    return (double)compared->point->size_bytes / (time_us * NS_PER_US) *
           collective_bus_factor(compared->series->kind, compared->series->ranks);
}

char *comparison_describe_errors(const Comparison *comparison)
{
    GString *text = g_string_new(NULL);
    for (int sizes = SIZES_LARGE; sizes >= SIZES_SMALL; sizes--) {
        uint32_t count = comparison->errors.count[sizes];
        if (count > 0)
            g_string_append_printf(text, "%s%.1f%% %s 1 MiB (%u point%s)", text->len ? ", " : "",
                                   100 * size_errors_mean(&comparison->errors, sizes),
                                   sizes == SIZES_LARGE ? "from" : "below", count, plural(count));
    }
    return g_string_free(text, FALSE);
}

static char *pair_text(Pair pair)
{
    if (pair.algorithm == ALGORITHM_NONE)
        return g_strdup("");
    return g_strconcat(algorithm_names[pair.algorithm], "/", protocol_names[pair.protocol], NULL);
}

/* Returns the index after the series' last point. */
static guint write_benchmark(FILE *out, const Comparison *comparison, guint first)
{
    const Series *series = comparison_point(comparison, first)->series;
    text_write_line(out, "%s on %u ranks, %u node%s%s%s: %s", collective_names[series->kind],
                    series->ranks, series->nodes, plural(series->nodes), series->forced ? ", " : "",
                    series->forced ? series->forced : "", series->source);
    g_autoptr(TextTable) table = text_table_new("rrrrrrll");
    text_table_add_all(table, (const char *const[]){"size", "measured", "predicted", "error",
                                                    "busbw GB/s", "predicted", "", "", NULL});
    guint end = first;
    for (; end < comparison->points->len && comparison_point(comparison, end)->series == series;
         end++) {
        const ComparedPoint *compared = comparison_point(comparison, end);
        g_autofree char *theirs = pair_text(compared->point->pair);
        g_autofree char *ours = pair_text(compared->predicted_pair);
        text_table_add(table, "%s", units_format_bytes(compared->point->size_bytes).text);
        cell_add_time(table, compared->point->time_us);
        cell_add_time(table, compared->predicted_us);
        cell_add_error(table, compared_error(compared));
        cell_add_real(table, 2, busbw_GBps(compared, compared->point->time_us));
        cell_add_real(table, 2, busbw_GBps(compared, compared->predicted_us));
        text_table_add(table, "%s", compared->point->is_spike ? "spike" : "");
        text_table_add(table, "%s%s%s", theirs, *theirs ? ", predicted " : "", *theirs ? ours : "");
    }
    text_table_write(table, out, "  ");
    fputc('\n', out);
    return end;
}

typedef struct {
    bool has_times;
    bool has_waits;
    bool has_pairs;
} Columns;

static void add_headings(TextTable *table, Columns columns)
{
    text_table_add_all(table, (const char *const[]){"collective", "group", "ranks", "nodes", "size",
                                                    "calls", NULL});
    if (columns.has_times)
        text_table_add_all(table, (const char *const[]){"min", "median", "max", NULL});
    if (columns.has_waits)
        text_table_add(table, "wait");
    text_table_add(table, "predicted");
    if (columns.has_times)
        text_table_add(table, "error");
    if (columns.has_pairs)
        text_table_add_all(table, (const char *const[]){"NCCL chose", "predicted", NULL});
}

static void add_call_row(TextTable *table, const ComparedPoint *compared, Columns columns)
{
    const Series *series = compared->series;
    const Timing *point = compared->point;
    text_table_add(table, "%s", series->kind ? collective_names[series->kind] : "unknown");
    text_table_add(table, "%s", series->group ? series->group : "");
    cell_add_real(table, 0, figure_if_positive(series->ranks));
    cell_add_real(table, 0, figure_if_positive(series->nodes));
    text_table_add(table, "%s%s", units_format_bytes(point->size_bytes).text,
                   series->has_shares ? " a rank" : "");
    text_table_add(table, "%s", units_format_count(point->count).text);
    if (columns.has_times) {
        cell_add_time(table, figure_if_positive(point->least_us));
        cell_add_time(table, figure_if_positive(point->time_us));
        cell_add_time(table, figure_if_positive(point->most_us));
    }
    if (columns.has_waits)
        cell_add_time(table, figure_if(point->has_wait, point->wait_us));
    cell_add_time(table, figure_if_positive(compared->predicted_us));
    if (columns.has_times)
        cell_add_error(table, compared_error(compared));
    for (int i = 0; i < 2 && columns.has_pairs; i++) {
        g_autofree char *text = pair_text(i == 0 ? point->pair : compared->predicted_pair);
        text_table_add(table, "%s", text);
    }
}

/* Where there are no times, the bytes stand in. */
static int compare_totals(const void *a_data, const void *b_data)
{
    const Timing *a = (*(const ComparedPoint *const *)a_data)->point;
    const Timing *b = (*(const ComparedPoint *const *)b_data)->point;
    int order = ORDER(b->time_us * b->count, a->time_us * a->count);
    return order ? order
                 : ORDER((double)b->size_bytes * b->count, (double)a->size_bytes * a->count);
}

static int compare_places(const void *a, const void *b)
{
    return ORDER(*(const ComparedPoint *const *)a, *(const ComparedPoint *const *)b);
}

static void write_calls(FILE *out, const Comparison *comparison, guint first)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    Columns columns = {0};
    for (guint i = first; i < comparison->points->len; i++) {
        ComparedPoint *compared = &g_array_index(comparison->points, ComparedPoint, i);
        g_ptr_array_add(rows, compared);
        columns.has_times |= compared->point->time_us > 0;
        columns.has_waits |= compared->point->has_wait;
        columns.has_pairs |= compared->point->pair.algorithm != ALGORITHM_NONE;
    }
    columns.has_pairs |= !columns.has_times;
    guint count = rows->len;
    g_ptr_array_sort(rows, compare_totals);
    g_ptr_array_set_size(rows, (int)MIN(count, MOST_LISTED));
    g_ptr_array_sort(rows, compare_places);
    g_autofree char *alignments =
        g_strconcat("llrrrrr", columns.has_times ? "rrrr" : "", columns.has_waits ? "r" : "",
                    columns.has_pairs ? "ll" : "", NULL);
    g_autoptr(TextTable) table = text_table_new(alignments);
    add_headings(table, columns);
    for (guint i = 0; i < rows->len; i++)
        add_call_row(table, rows->pdata[i], columns);
    text_table_write(table, out, "");
    if (count > rows->len)
        fprintf(out, "and %u smaller ones, which --format csv lists\n", count - rows->len);
}

void comparison_write_table(FILE *out, const Comparison *comparison, Style style)
{
    guint next = 0;
    while (next < comparison->points->len &&
           !comparison_point(comparison, next)->series->log_format)
        next = write_benchmark(out, comparison, next);
    if (next < comparison->points->len)
        write_calls(out, comparison, next);
    g_autofree char *errors = comparison_describe_errors(comparison);
    if (*errors)
        fprintf(out, "%sMean error%s %s\n", style_bold(style), style_plain(style), errors);
    if (comparison->choices > 0)
        fprintf(out, "NCCL chose the predicted algorithm and protocol at %u of %u size%s\n",
                comparison->choices - comparison->other_choices, comparison->choices,
                plural(comparison->choices));
}

void comparison_add_errors_json(json_object *parent, const Comparison *comparison)
{
    json_add_count(parent, "points", comparison_scored_points(comparison));
    json_add_real(parent, "mean_error", comparison_mean_error(comparison));
    json_add_real(parent, "mean_error_from_1MiB",
                  size_errors_mean(&comparison->errors, SIZES_LARGE));
    json_add_real(parent, "mean_error_below_1MiB",
                  size_errors_mean(&comparison->errors, SIZES_SMALL));
}

static void add_pair(json_object *item, const char *algorithm_key, const char *protocol_key,
                     Pair pair)
{
    bool is_known = pair.algorithm != ALGORITHM_NONE;
    json_add_text(item, algorithm_key, is_known ? algorithm_names[pair.algorithm] : NULL);
    json_add_text(item, protocol_key, is_known ? protocol_names[pair.protocol] : NULL);
}

static void add_point(json_object *item, const ComparedPoint *compared)
{
    const Series *series = compared->series;
    const Timing *point = compared->point;
    bool is_predicted = compared->predicted_us > 0;
    json_add_text(item, "collective", series->kind ? collective_names[series->kind] : NULL);
    json_add_count_if(item, "ranks", series->ranks > 0, series->ranks);
    json_add_count_if(item, "nodes", series->nodes > 0, series->nodes);
    json_add_count_if(item, "size_bytes", !series->has_shares, point->size_bytes);
    json_add_count(item, "count", point->count);
    json_add_real(item, "measured_us", figure_if_positive(point->time_us));
    json_add_real(item, "predicted_us", figure_if_positive(compared->predicted_us));
    json_add_real(item, "error", compared_error(compared));
    json_add_real(item, "wait_us", figure_if(point->has_wait, point->wait_us));
    json_add_text(item, "file", series->source);
    json_add_text(item, "group", series->group);
    json_add_count_if(item, "share_bytes", series->has_shares, point->size_bytes);
    json_add_real(item, "min_us", figure_if_positive(point->least_us));
    json_add_real(item, "max_us", figure_if_positive(point->most_us));
    json_add_real(item, "busbw_GBps",
                  is_predicted && point->time_us > 0 ? busbw_GBps(compared, point->time_us)
                                                     : (double)NAN);
    json_add_real(item, "predicted_busbw_GBps",
                  is_predicted ? busbw_GBps(compared, compared->predicted_us) : (double)NAN);
    add_pair(item, "algorithm", "protocol", point->pair);
    add_pair(item, "predicted_algorithm", "predicted_protocol", compared->predicted_pair);
    json_add_text(item, "forced", series->forced);
}

void comparison_add_json(json_object *document, const Comparison *comparison)
{
    json_object *list = json_add_array(document, "collectives");
    for (guint i = 0; i < comparison->points->len; i++)
        add_point(json_append_object(list), comparison_point(comparison, i));
}
