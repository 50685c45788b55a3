#include "report/traffic_report.h"

#include <math.h>

#include "base/units.h"

static const struct {
    const char *key;
    const char *label;
    size_t offset;
} ends[] = {
    {"first_flow_us", "first flow ends", offsetof(TrafficResult, first_end_ns)},
    {"median_flow_us", "half have ended", offsetof(TrafficResult, median_end_ns)},
    {"p99_flow_us", "99% have ended", offsetof(TrafficResult, p99_end_ns)},
    {"last_flow_us", "last flow ends", offsetof(TrafficResult, last_end_ns)},
};

static double end_ns(const TrafficResult *result, size_t index)
{
    return *(const double *)(const void *)((const char *)result + ends[index].offset);
}

void traffic_report_write_table(FILE *out, const TrafficResult *result)
{
    fputc('\n', out);
    text_write_line(out, "%s flow%s, with %s routing", units_format_count(result->flows).text,
                    plural(result->flows), result->routing == ROUTING_ECMP ? "ECMP" : "adaptive");
    g_autoptr(TextTable) table = text_table_new("ll");
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        text_table_add(table, "%s", ends[i].label);
        text_table_add(table, "%s", units_format_time(end_ns(result, i)).text);
    }
    text_table_add(table, "busiest link");
    text_table_add(table, "%s, %.0f%% used", result->busiest_link, 100 * result->utilisation);
    text_table_write(table, out, "  ");
}

void traffic_report_add_headings(TextTable *table)
{
    text_table_add(table, "flows");
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        text_table_add(table, "%s", ends[i].key);
    text_table_add_all(table, (const char *const[]){"busiest_link", "utilisation", NULL});
}

void traffic_report_add_cells(TextTable *table, const TrafficResult *result)
{
    text_table_add(table, "%u", result->flows);
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        text_table_add(table, "%s", units_format_us(llround(end_ns(result, i))).text);
    text_table_add(table, "%s", result->busiest_link);
    text_table_add(table, "%.4f", result->utilisation);
}

void traffic_report_add_json(json_object *document, const TrafficResult *result)
{
    json_add_count(document, "flows", result->flows);
    json_add_amount(document, "flow_bytes", result->bytes);
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        json_add_us(document, ends[i].key, llround(end_ns(result, i)));
    json_add_text(document, "busiest_link", result->busiest_link);
    json_add_real(document, "utilisation", result->utilisation);
}
