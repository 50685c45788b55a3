#include "watch/screen/panels.h"

enum { TIME_WIDTH = 9 };
enum { NAME, SIZE, RANKS, CALLS, MEDIAN, PREDICTED, RATIO, MOST, WAIT, TREND, COLUMN_COUNT };

static void draw_trend(Canvas *canvas, Slot slot, const LatencyRow *row)
{
    if (slot.width == 0)
        return;
    LatencySummary shown = latency_row_summary(row, (uint64_t)slot.width);
    /* Steady calls reach half way, which leaves room for a slow one to stand out. */
    double most_us = MAX(shown.most_us, 2 * shown.median_us);
    g_autofree double *shares = g_new(double, (size_t)slot.width);
    for (int i = 0; i < slot.width; i++) {
        const LiveCall *call = latency_row_call(row, (uint64_t)(slot.width - 1 - i));
        shares[i] = call ? call->times.least_us / most_us : -1;
    }
    canvas_graph(canvas, slot, 1, TONE_TX, shares);
}

static void draw_row(Canvas *canvas, const Column *columns, int at, const LatencyRow *row)
{
    LatencySummary summary = latency_row_summary(row, RECENT_CALLS);
    ShortText cells[TREND] = {
        [RANKS] = row->ranks > 0 ? units_format_count(row->ranks) : (ShortText){"?"},
        [CALLS] = row->count < 100000
                      ? units_format_count(row->count)
                      : figure_format_count((Figure){QUALITY_GOOD, (double)row->count}),
        [MEDIAN] = format_us(summary.median_us),
        [PREDICTED] = format_us(row->predicted_us),
        [RATIO] = {"-"},
        [MOST] = format_us(summary.most_us),
        [WAIT] = format_us(summary.wait_us),
    };
    g_strlcpy(cells[NAME].text, collective_names[row->kind], sizeof cells->text);
    g_snprintf(cells[SIZE].text, sizeof cells->text, "%s%s", latency_row_has_size(row) ? "" : "?x",
               units_format_bytes(row->bytes).text);
    double ratio = row->predicted_us > 0 ? summary.median_us / row->predicted_us : 0;
    if (ratio > 0)
        g_snprintf(cells[RATIO].text, sizeof cells->text, "%s%.*fx", ratio > 9999 ? ">" : "",
                   ratio < 10 ? 2 : 0, MIN(ratio, 9999));
    for (int i = 0; i < TREND; i++) {
        Tone tone = i == MEDIAN ? TONE_STRONG : TONE_PLAIN;
        column_print(&columns[i], canvas, at,
                     i == RATIO && ratio > SLOW_RATIO ? TONE_WARNING : tone, cells[i].text);
    }
    draw_trend(canvas, column_slot(&columns[TREND], at), row);
}

Canvas *panel_collectives(const Latencies *latencies, const Canvas *like)
{
    Canvas *canvas = canvas_new(like->width, 1 + (int)latencies->rows->len, like->has_unicode);
    Column columns[COLUMN_COUNT] = {
        [NAME] = {"Collective", sizeof "reduce_scatter" - 1, 6, true},
        [SIZE] = {"Size", 10, 5},
        [RANKS] = {"Ranks", 5, 3},
        [CALLS] = {"Calls", 6, 3},
        [MEDIAN] = {"Median", TIME_WIDTH, 6},
        [PREDICTED] = {"Predicted", TIME_WIDTH, 5},
        [RATIO] = {"Ratio", 6, 4},
        [MOST] = {"Slowest", TIME_WIDTH, 0},
        [WAIT] = {"Wait", TIME_WIDTH, 2},
        [TREND] = {"Recent calls", 12, 1, true, RECENT_CALLS - 12},
    };
    columns_lay_out(columns, COLUMN_COUNT, canvas, 0);
    for (guint i = 0; i < latencies->rows->len; i++)
        draw_row(canvas, columns, 1 + (int)i, latencies->rows->pdata[i]);
    return canvas;
}
