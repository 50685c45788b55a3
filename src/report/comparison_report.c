#include "report/comparison_report.h"

#include <inttypes.h>

#include "base/units.h"
#include "report/text_table.h"

static const ComparedPoint *point_at(const Comparison *comparison, guint index)
{
    return &g_array_index(comparison->points, ComparedPoint, index);
}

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

/* Returns the index after the series' last point. */
static guint write_series(FILE *out, const Comparison *comparison, guint first)
{
    const Series *series = point_at(comparison, first)->series;
    text_write_line(out, "%s on %u ranks, %u node%s: %s", collective_names[series->kind],
                    series->ranks, series->nodes, plural(series->nodes), series->source);
    g_autoptr(TextTable) table = text_table_new("rrrrrrl");
    text_table_add_all(table, (const char *const[]){"size", "measured", "predicted", "error",
                                                    "busbw GB/s", "predicted", "", NULL});
    guint end = first;
    for (; end < comparison->points->len && point_at(comparison, end)->series == series; end++) {
        const ComparedPoint *compared = point_at(comparison, end);
        text_table_add(table, "%s", units_format_bytes(compared->point->size_bytes).text);
        text_table_add(table, "%s", units_format_time(compared->point->time_us * NS_PER_US).text);
        text_table_add(table, "%s", units_format_time(compared->predicted_us * NS_PER_US).text);
        text_table_add(table, "%+.1f%%", 100 * compared_error(compared));
        text_table_add(table, "%.2f", busbw_GBps(compared, compared->point->time_us));
        text_table_add(table, "%.2f", busbw_GBps(compared, compared->predicted_us));
        text_table_add(table, "%s", compared->point->is_spike ? "spike" : "");
    }
    text_table_write(table, out, "  ");
    fputc('\n', out);
    return end;
}

void comparison_write_table(FILE *out, const Comparison *comparison, Style style)
{
    for (guint next = 0; next < comparison->points->len;)
        next = write_series(out, comparison, next);
    g_autofree char *errors = comparison_describe_errors(comparison);
    fprintf(out, "%sMean error%s %s\n", style_bold(style), style_plain(style), errors);
}

void comparison_write_csv(FILE *out, const Comparison *comparison)
{
    g_autoptr(TextTable) table = text_table_new("lrrrrrrrl");
    text_table_add_all(table,
                       (const char *const[]){"collective", "ranks", "nodes", "size_bytes", "count",
                                             "measured_us", "predicted_us", "error", "file", NULL});
    for (guint i = 0; i < comparison->points->len; i++) {
        const ComparedPoint *compared = point_at(comparison, i);
        text_table_add(table, "%s", collective_names[compared->series->kind]);
        text_table_add(table, "%u", compared->series->ranks);
        text_table_add(table, "%u", compared->series->nodes);
        text_table_add(table, "%" PRIu64, compared->point->size_bytes);
        text_table_add(table, "%u", compared->point->count);
        text_table_add(table, "%.3f", compared->point->time_us);
        text_table_add(table, "%.3f", compared->predicted_us);
        text_table_add(table, "%.4f", compared_error(compared));
        text_table_add(table, "%s", compared->series->source);
    }
    text_table_write_csv(table, out);
}

void comparison_add_errors_json(json_object *parent, const Comparison *comparison)
{
    json_add_count(parent, "points", comparison->points->len);
    json_add_real(parent, "mean_error", comparison_mean_error(comparison));
    json_add_real(parent, "mean_error_from_1MiB",
                  size_errors_mean(&comparison->errors, SIZES_LARGE));
    json_add_real(parent, "mean_error_below_1MiB",
                  size_errors_mean(&comparison->errors, SIZES_SMALL));
}

void comparison_add_json(json_object *document, const Comparison *comparison)
{
    json_object *list = json_add_array(document, "collectives");
    for (guint i = 0; i < comparison->points->len; i++) {
        const ComparedPoint *compared = point_at(comparison, i);
        json_object *item = json_append_object(list);
        json_add_text(item, "collective", collective_names[compared->series->kind]);
        json_add_count(item, "ranks", compared->series->ranks);
        json_add_count(item, "nodes", compared->series->nodes);
        json_add_count(item, "size_bytes", compared->point->size_bytes);
        json_add_count(item, "count", compared->point->count);
        json_add_real(item, "measured_us", compared->point->time_us);
        json_add_real(item, "predicted_us", compared->predicted_us);
        json_add_real(item, "error", compared_error(compared));
        /* nccl-tests gives one time for all ranks, so it shows no waiting. */
        json_object_object_add(item, "wait_us", NULL);
        json_add_text(item, "file", compared->series->source);
    }
    comparison_add_errors_json(json_add_object(document, "summary"), comparison);
}
