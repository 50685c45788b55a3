#include "report/share_table.h"

#include <math.h>

#include "base/units.h"

enum { BAR_COLUMNS = 40, LONGEST_NAME = 32 };

static char *bar(double share, Style style)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    long length = lround(share * BAR_COLUMNS * (style.has_unicode ? 8 : 1));
    if (!style.has_unicode)
        return g_strnfill((gsize)length, '#');
    GString *text = g_string_new(NULL);
    for (long i = 0; i < length / 8; i++)
        g_string_append(text, "█");
    return g_string_free(g_string_append(text, eighths[length % 8]), FALSE);
}

static double share_of_step(double time_ns, int64_t step_ns)
{
    return step_ns > 0 ? time_ns / (double)step_ns : 0;
}

void share_table_add_name(TextTable *table, const char *name)
{
    glong length = g_utf8_strlen(name, -1);
    g_autofree char *start = g_utf8_substring(name, 0, MIN(length, LONGEST_NAME));
    text_table_add(table, "%s%s", start, length > LONGEST_NAME ? "..." : "");
}

void share_table_add_time(TextTable *table, double time_ns, int64_t step_ns)
{
    text_table_add(table, "%s", units_format_time(time_ns).text);
    text_table_add(table, "%.1f%%", 100 * share_of_step(time_ns, step_ns));
}

/* Indented, as they are part of the line above. */
static void add_slowed(TextTable *table, const Breakdown *breakdown, int64_t step_ns)
{
    for (size_t i = 0; i < SLOWING_TRAFFIC_COUNT; i++) {
        if (breakdown->slowed_ns[i] == 0)
            continue;
        g_autofree char *name = g_ascii_strup(traffic_names[i], -1);
        text_table_add(table, "  of it, slowed by %s", name);
        share_table_add_time(table, (double)breakdown->slowed_ns[i], step_ns);
        text_table_add(table, "%s", "");
    }
}

void share_table_write(FILE *out, const Breakdown *breakdown, int64_t step_ns,
                       const char *traffic_prefix, Style style)
{
    g_autoptr(TextTable) table = text_table_new("lrrl");
    for (size_t i = 0; i < SHARE_COUNT; i++) {
        double time_ns = (double)breakdown->share_ns[i];
        if (time_ns <= 0 && i != SHARE_COMPUTE)
            continue;
        bool is_traffic = i >= SHARE_EXPOSED && i < SHARE_BUBBLE;
        const char *word = is_traffic ? traffic_names[i - SHARE_EXPOSED] : share_names[i];
        bool is_short = is_traffic && i != SHARE_EXPOSED + TRAFFIC_HOST;
        g_autofree char *name = is_short ? g_ascii_strup(word, -1) : g_strdup(word);
        g_autofree char *drawn = bar(share_of_step(time_ns, step_ns), style);
        text_table_add(table, "%s%s", is_traffic ? traffic_prefix : "", name);
        share_table_add_time(table, time_ns, step_ns);
        text_table_add(table, "%s", drawn);
        if (i == SHARE_COMPUTE)
            add_slowed(table, breakdown, step_ns);
    }
    text_table_write(table, out, "  ");
}

void share_table_write_title(FILE *out, const char *title, const char *aside, Style style)
{
    fprintf(out, "\n%s%s%s", style_bold(style), title, style_plain(style));
    if (aside)
        fprintf(out, " (%s)", aside);
    fputc('\n', out);
}
