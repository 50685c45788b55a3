#include "watch/screen/panels.h"

#define UNKNOWN_LINK_GBPS 100.0
/* A port that carries less of the expected traffic than this stands out. */
#define LOW_SHARE 0.8

enum { WIDEST_NAME = 24, WIDEST_BAR = 40 };

enum {
    NAME,
    STATE,
    LINK,
    TX,
    TX_BAR,
    RX,
    RX_BAR,
    EXPECTED,
    SHARE,
    TX_PACKETS,
    RX_PACKETS,
    DROPS,
    RETRANSMITS,
    COLUMN_COUNT,
};

typedef struct {
    const Watch *watch;
    Canvas *canvas;
    Column columns[COLUMN_COUNT];
} Table;

double panel_full_Gbps(const Port *port)
{
    return port->reading->link_Gbps > 0 ? port->reading->link_Gbps : UNKNOWN_LINK_GBPS;
}

const char *panel_state(const Port *port, Tone *tone)
{
    *tone =
        port->intervals_gone == 0 && port_reading_is_up(port->reading) ? TONE_PLAIN : TONE_FAULT;
    if (port->intervals_gone > 0)
        return "GONE";
    return port->reading->state[0] ? port->reading->state : "?";
}

static void print_Gbps(Table *table, int column, int row, Figure figure, Tone tone)
{
    column_print(&table->columns[column], table->canvas, row, figure_tone(figure, tone),
                 figure_format_Gbps(figure).text);
}

static void print_count(Table *table, int column, int row, Figure figure, Tone tone)
{
    column_print(&table->columns[column], table->canvas, row, figure_tone(figure, tone),
                 figure_format_count(figure).text);
}

static void print_figures(Table *table, int row, const Figure *figures)
{
    print_Gbps(table, TX, row, figures[METRIC_TX_GBPS], TONE_STRONG);
    print_Gbps(table, RX, row, figures[METRIC_RX_GBPS], TONE_STRONG);
    print_count(table, TX_PACKETS, row, figures[METRIC_TX_PACKETS], TONE_PLAIN);
    print_count(table, RX_PACKETS, row, figures[METRIC_RX_PACKETS], TONE_PLAIN);
    Figure drops[] = {figures[METRIC_TX_DROPS], figures[METRIC_RX_DROPS]};
    print_count(table, DROPS, row, figures_sum(drops, G_N_ELEMENTS(drops)), TONE_FAULT);
    print_count(table, RETRANSMITS, row, figures[METRIC_RETRANSMITS], TONE_FAULT);
}

static void draw_bar(Table *table, int row, const Port *port, Metric metric, Figure figure)
{
    const Expectation *expectation = table->watch->expectation;
    double full_Gbps = panel_full_Gbps(port);
    bool is_tx = metric == METRIC_TX_GBPS;
    Tone tone = port->lag.is_lagging ? TONE_WARNING : is_tx ? TONE_TX : TONE_RX;
    if (figure_is_good(figure))
        canvas_bar(table->canvas, column_slot(&table->columns[is_tx ? TX_BAR : RX_BAR], row), tone,
                   figure.value / full_Gbps,
                   expectation ? expectation_Gbps(expectation, metric) / full_Gbps : -1);
}

static void print_expected(Table *table, int row, const Port *port)
{
    const Expectation *expectation = table->watch->expectation;
    NicRates rates = nic_mean_rates(expectation_traffic(expectation));
    print_Gbps(table, EXPECTED, row, (Figure){QUALITY_GOOD, MAX(rates.tx_Gbps, rates.rx_Gbps)},
               TONE_PLAIN);
    Figure share = expectation_share(expectation, port, table->watch->average);
    ShortText shown = {"-"};
    if (figure_is_good(share))
        g_snprintf(shown.text, sizeof shown.text, "%s%.0f%%", share.value > 9.99 ? ">" : "",
                   MIN(100 * share.value, 999));
    Tone tone = share.value < LOW_SHARE ? TONE_WARNING : TONE_PLAIN;
    column_print(&table->columns[SHARE], table->canvas, row,
                 figure_is_good(share) ? tone : TONE_FAINT, shown.text);
}

static void draw_port(Table *table, int row, const Port *port, bool is_selected, Figure *totals)
{
    Canvas *canvas = table->canvas;
    Tone tone = port->lag.is_lagging ? TONE_WARNING : is_selected ? TONE_STRONG : TONE_PLAIN;
    canvas_print(canvas, canvas_row(canvas, row), tone, "%c%c", is_selected ? '>' : ' ',
                 port->lag.is_lagging ? '!' : ' ');
    column_print(&table->columns[NAME], canvas, row, tone, port->label);
    const char *state = panel_state(port, &tone);
    column_print(&table->columns[STATE], canvas, row, tone, state);
    double link_Gbps = port->intervals_gone > 0 ? 0 : port->reading->link_Gbps;
    g_autofree char *link = link_Gbps > 0 ? g_strdup_printf("%gG", link_Gbps) : g_strdup("-");
    column_print(&table->columns[LINK], canvas, row, TONE_FAINT, link);

    Figure figures[METRIC_COUNT];
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        figures[metric] = port_mean(port, metric, table->watch->average);
        totals[metric] = figures_sum((Figure[]){totals[metric], figures[metric]}, 2);
    }
    print_figures(table, row, figures);
    draw_bar(table, row, port, METRIC_TX_GBPS, figures[METRIC_TX_GBPS]);
    draw_bar(table, row, port, METRIC_RX_GBPS, figures[METRIC_RX_GBPS]);
    if (table->watch->expectation)
        print_expected(table, row, port);
}

Canvas *panel_ports(const Watch *watch, const Port *selected, const Canvas *like)
{
    const Monitor *monitor = watch->monitor;
    int count = (int)monitor->ports->len;
    int name_width = (int)sizeof "Total";
    for (guint i = 0; i < monitor->ports->len; i++)
        name_width = MAX(name_width, canvas_measure(like, monitor_port(monitor, i)->label));
    Table table = {
        watch,
        canvas_new(like->width, 1 + count + (count > 1), like->has_unicode),
        {
            [NAME] = {"Port", MIN(name_width, WIDEST_NAME), 6, true},
            [STATE] = {"State", 6, 5, true},
            [LINK] = {"Link", 5, 0},
            [TX] = {"TX Gb/s", 7, 6},
            [TX_BAR] = {"", 5, 3, .stretch = WIDEST_BAR},
            [RX] = {"RX Gb/s", 7, 6},
            [RX_BAR] = {"", 5, 3, .stretch = WIDEST_BAR},
            [EXPECTED] = {"Expect", watch->expectation ? 6 : 0, 4},
            [SHARE] = {"Got", watch->expectation ? 5 : 0, 4},
            [TX_PACKETS] = {"TX pps", 6, 1},
            [RX_PACKETS] = {"RX pps", 6, 1},
            [DROPS] = {"Drop/s", 6, 2},
            [RETRANSMITS] = {"Retx/s", 6, 2},
        },
    };
    columns_lay_out(table.columns, COLUMN_COUNT, table.canvas, 0);
    Figure totals[METRIC_COUNT] = {0};
    for (int i = 0; i < count; i++) {
        const Port *port = monitor_port(monitor, (guint)i);
        draw_port(&table, 1 + i, port, port == selected, totals);
    }
    column_print(&table.columns[NAME], table.canvas, 1 + count, TONE_FAINT, "Total");
    print_figures(&table, 1 + count, totals);
    return table.canvas;
}
