#include <inttypes.h>
#include <string.h>

#include "watch/screen/panels.h"

enum { WIDEST_COUNTER_NAME = 40, AXIS_WIDTH = 6, COUNTER_GAP = 3 };
enum { NAME, TOTAL, RATE, COLUMN_COUNT };

static void draw_direction(Canvas *canvas, int row, int graph_rows, const Watch *watch,
                           const Port *port, Metric metric)
{
    Slot graph = {row + 1, AXIS_WIDTH, MAX(canvas->width - AXIS_WIDTH, 1)};
    double full_Gbps = panel_full_Gbps(port);
    g_autofree double *shares = g_new(double, (size_t)graph.width);
    Figure peak = {QUALITY_ABSENT};
    double shown_ns = 0;
    for (int age = 0; age < graph.width; age++) {
        const Interval *interval = port_interval(port, (uint64_t)age);
        Figure figure = interval ? interval->figures[metric] : (Figure){QUALITY_ABSENT};
        shares[graph.width - 1 - age] = figure_is_good(figure) ? figure.value / full_Gbps : -1;
        shown_ns += interval ? (double)interval->length_ns : 0;
        if (figure_is_good(figure) && figure.value >= peak.value)
            peak = figure;
    }
    bool is_tx = metric == METRIC_TX_GBPS;
    Slot slot = canvas_print(canvas, canvas_row(canvas, row), TONE_STRONG, "%s %s Gb/s",
                             is_tx ? "TX" : "RX",
                             figure_format_Gbps(port_mean(port, metric, watch->average)).text);
    if (watch->expectation)
        slot = canvas_print(
            canvas, slot, TONE_PLAIN, "   expected %s",
            figure_format_Gbps((Figure){QUALITY_GOOD, expectation_Gbps(watch->expectation, metric)})
                .text);
    if (figure_is_good(peak))
        canvas_print(canvas, slot, TONE_PLAIN, "   mean %s and peak %s in the last %.*f s",
                     figure_format_Gbps(port_mean(port, metric, (uint32_t)graph.width)).text,
                     figure_format_Gbps(peak).text, shown_ns < 10 * NS_PER_S, shown_ns / NS_PER_S);
    if (graph_rows == 0)
        return;
    g_autofree char *top = g_strdup_printf("%g", full_Gbps);
    canvas_print_right(canvas, (Slot){row + graph_rows, 0, AXIS_WIDTH - 1}, TONE_FAINT, "0");
    canvas_print_right(canvas, (Slot){row + 1, 0, AXIS_WIDTH - 1}, TONE_FAINT, top);
    canvas_graph(canvas, graph, graph_rows, is_tx ? TONE_TX : TONE_RX, shares);
}

static void draw_faults(Canvas *canvas, int row, const Watch *watch, const Port *port)
{
    static const char *const labels[METRIC_COUNT] = {
        [METRIC_TX_PACKETS] = "Packets/s TX ",      [METRIC_RX_PACKETS] = " RX ",
        [METRIC_TX_DROPS] = "   drops/s TX ",       [METRIC_RX_DROPS] = " RX ",
        [METRIC_RETRANSMITS] = "   retransmits/s ",
    };
    Slot slot = canvas_row(canvas, row);
    for (Metric metric = METRIC_TX_PACKETS; metric < METRIC_COUNT; metric++) {
        Figure figure = port_mean(port, metric, watch->average);
        slot = canvas_print(canvas, slot, TONE_PLAIN, "%s", labels[metric]);
        slot = canvas_print(
            canvas, slot, figure_tone(figure, metric < METRIC_TX_DROPS ? TONE_STRONG : TONE_FAULT),
            "%s", figure_format_count(figure).text);
    }
}

Canvas *panel_history(const Watch *watch, const Port *port, int graph_rows, const Canvas *like)
{
    Canvas *canvas = canvas_new(like->width, 4 + 2 * graph_rows, like->has_unicode);
    const PortReading *reading = port->reading;
    Tone tone = TONE_PLAIN;
    const char *state = panel_state(port, &tone);
    Slot slot = canvas_print(canvas, canvas_row(canvas, 0), TONE_STRONG, "%s", port->label);
    slot = canvas_print(canvas, slot, tone, "  %s", state);
    if (reading->link_Gbps > 0)
        slot = canvas_print(canvas, slot, TONE_PLAIN, "  %g Gb/s", reading->link_Gbps);
    if (reading->link_layer[0] && !g_str_equal(reading->link_layer, "Unknown"))
        slot = canvas_print(canvas, slot, TONE_PLAIN, "  %s", reading->link_layer);
    if (port->lag.is_lagging)
        canvas_print(canvas, slot, TONE_WARNING, "  ! %s at %.0f%% of its siblings",
                     port->lag.aspect, 100 * port->lag.share);
    draw_direction(canvas, 1, graph_rows, watch, port, METRIC_TX_GBPS);
    draw_direction(canvas, 2 + graph_rows, graph_rows, watch, port, METRIC_RX_GBPS);
    draw_faults(canvas, 3 + 2 * graph_rows, watch, port);
    return canvas;
}

/* Without its folder, unless another folder has the name too. */
static const char *short_name(const PortReading *reading, const Counter *counter)
{
    const char *name = strchr(counter->name, '/');
    for (guint i = 0; i < reading->counters->len; i++) {
        const Counter *other = &g_array_index(reading->counters, Counter, i);
        if (other != counter && g_str_equal(strchr(other->name, '/'), name))
            return counter->name;
    }
    return name + 1;
}

static ShortText total_of(const Counter *counter)
{
    ShortText total = {"n/a"};
    if (counter->is_readable)
        g_snprintf(total.text, sizeof total.text, "%" PRIu64, counter->value);
    return total;
}

static void draw_counter(Canvas *canvas, const Column *columns, int row, const char *name,
                         const Counter *counter)
{
    column_print(&columns[NAME], canvas, row, TONE_PLAIN, name);
    column_print(&columns[TOTAL], canvas, row, counter->value > 0 ? TONE_PLAIN : TONE_FAINT,
                 total_of(counter).text);
    column_print(&columns[RATE], canvas, row, figure_tone(counter->rate, TONE_STRONG),
                 figure_format_count(counter->rate).text);
}

Canvas *panel_counters(const Port *port, const Canvas *like)
{
    const PortReading *reading = port->reading;
    int count = (int)reading->counters->len;
    Column columns[COLUMN_COUNT] = {{"Counter", 7, 1, true}, {"Total", 5, 0}, {"Per s", 7, 1}};
    for (int i = 0; i < count; i++) {
        const Counter *counter = &g_array_index(reading->counters, Counter, i);
        int name_width = canvas_measure(like, short_name(reading, counter));
        columns[NAME].width = MAX(columns[NAME].width, MIN(name_width, WIDEST_COUNTER_NAME));
        columns[TOTAL].width = MAX(columns[TOTAL].width, (int)strlen(total_of(counter).text));
    }
    /* A wide terminal has several tables side by side. */
    int pitch = columns[NAME].width + columns[TOTAL].width + columns[RATE].width + 2 + COUNTER_GAP;
    int tables = CLAMP((like->width + COUNTER_GAP - COLUMNS_MARGIN) / pitch, 1, MAX(count, 1));
    int rows = MAX((count + tables - 1) / tables, 1);
    Canvas *canvas = canvas_new(like->width, 1 + rows, like->has_unicode);
    columns_lay_out(columns, COLUMN_COUNT, canvas, 0);
    for (int i = 0; i < count; i++) {
        for (int column = 0; i > 0 && i % rows == 0 && column < COLUMN_COUNT; column++) {
            columns[column].start += pitch;
            column_print(&columns[column], canvas, 0, TONE_HEADING, columns[column].heading);
        }
        const Counter *counter = &g_array_index(reading->counters, Counter, i);
        draw_counter(canvas, columns, 1 + i % rows, short_name(reading, counter), counter);
    }
    return canvas;
}
