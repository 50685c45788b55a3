#include "watch/screen/prose.h"

#include <inttypes.h>
#include <string.h>

#include "measure/data/hang.h"
#include "watch/screen/columns.h"

#define PROGRAM "stepsim watch"

enum { S_PER_MINUTE = 60, S_PER_HOUR = 3600, KEY_WIDTH = 16 };

typedef struct {
    const char *key;
    const char *meaning;
} Hint;

int prose_title(Canvas *canvas, int row, const Watch *watch)
{
    g_autoptr(GString) state = g_string_new(watch->recording ? "recording  " : "");
    if (watch->average > 1)
        g_string_append_printf(state, "average of %u  ", watch->average);
    int64_t elapsed_s = (int64_t)((double)watch->monitor->elapsed_ns / NS_PER_S + 0.1);
    g_string_append_printf(state, "every %g s  %" PRId64 ":%02" PRId64 ":%02" PRId64,
                           watch->interval_s, elapsed_s / S_PER_HOUR,
                           elapsed_s % S_PER_HOUR / S_PER_MINUTE, elapsed_s % S_PER_MINUTE);
    Slot slot = canvas_row(canvas, row);
    canvas_print_right(canvas, slot, TONE_PLAIN, state->str);
    slot.width -= (int)state->len + 2;
    if (slot.width >= (int)strlen(PROGRAM))
        canvas_print(canvas, canvas_print(canvas, slot, TONE_STRONG, PROGRAM), TONE_PLAIN, "  %s",
                     watch->host);
    return row + 1;
}

static ShortText format_Gbps(double rate_Gbps)
{
    return figure_format_Gbps((Figure){QUALITY_GOOD, rate_Gbps});
}

static int describe_expectation(Canvas *canvas, int row, const Expectation *expectation)
{
    const NicTraffic *traffic = expectation_traffic(expectation);
    NicRates mean = nic_mean_rates(traffic);
    NicRates busy = nic_busy_rates(traffic);
    Slot slot = canvas_row(canvas, row);
    if (expectation->stage_count > 1)
        slot = canvas_print(canvas, slot, TONE_PLAIN, "Stage %u (0-%u) of ", expectation->stage,
                            expectation->stage_count - 1);
    canvas_print(canvas, slot, TONE_PLAIN, "%s", expectation->subject);
    slot = canvas_print(canvas, canvas_row(canvas, row + 1), TONE_PLAIN, "A NIC should carry ");
    slot = canvas_print(canvas, slot, TONE_STRONG, "%s Gb/s",
                        format_Gbps(MAX(mean.tx_Gbps, mean.rx_Gbps)).text);
    slot = canvas_print(canvas, slot, TONE_PLAIN,
                        expectation->is_step ? " over a step of %s" : " at one call every %s",
                        units_format_time(traffic->period_ns).text);
    if (expectation->is_step && traffic->busy_ns > 0)
        canvas_print(canvas, slot, TONE_PLAIN, ", in bursts of %s",
                     format_Gbps(MAX(busy.tx_Gbps, busy.rx_Gbps)).text);
    return row + 2;
}

static int describe_steps(Canvas *canvas, int row, const Steps *steps)
{
    Slot slot = canvas_print(canvas, canvas_row(canvas, row), TONE_PLAIN, "Step ");
    if (steps->median_us > 0)
        slot = canvas_print(canvas, slot, TONE_STRONG, "%s", format_us(steps->median_us).text);
    else
        slot = canvas_print(canvas, slot, TONE_FAINT, "not measured yet");
    if (steps->predicted_us > 0)
        slot = canvas_print(canvas, slot, TONE_PLAIN, ", predicted %s",
                            format_us(steps->predicted_us).text);
    else
        slot = canvas_print(canvas, slot, TONE_FAINT, ", no prediction");
    double ratio = steps->predicted_us > 0 ? steps->median_us / steps->predicted_us : 0;
    if (ratio > 0)
        slot = canvas_print(canvas, slot, ratio > SLOW_RATIO ? TONE_WARNING : TONE_PLAIN,
                            " (%.2fx)", ratio);
    if (steps->median_us > 0)
        canvas_print(canvas, slot, TONE_FAINT, "  median of %u; the latest %s",
                     MIN(steps->count, STEPS_RECENT), format_us(steps->latest_us).text);
    return row + 1;
}

/* A long sentence loses its end, which says least. */
static int describe_hang(Canvas *canvas, int row, const GPtrArray *hangs)
{
    g_autofree char *hang = hang_text(hangs->pdata[0]);
    g_autoptr(GString) text = g_string_new("! Hang: ");
    g_string_append(text, hang);
    if (hangs->len > 1)
        g_string_append_printf(text, ". %u more call%s not ended", hangs->len - 1,
                               hangs->len > 2 ? "s have" : " has");
    g_autoptr(Canvas) part = canvas_new(canvas->width, PROSE_HANG_ROWS, canvas->has_unicode);
    int rows = canvas_paragraph(part, 0, TONE_FAULT, text->str);
    canvas_paste(canvas, row, part, 0);
    return row + MIN(rows, PROSE_HANG_ROWS);
}

static int describe_late_rank(Canvas *canvas, int row, const GPtrArray *rows)
{
    const LiveCall *worst = NULL;
    CollectiveKind kind = COLLECTIVE_NONE;
    for (guint i = 0; i < rows->len; i++) {
        const LiveCall *late = latency_row_summary(rows->pdata[i], RECENT_CALLS).late;
        if (late &&
            (!worst || call_times_wait_us(&late->times) > call_times_wait_us(&worst->times))) {
            worst = late;
            kind = ((const LatencyRow *)rows->pdata[i])->kind;
        }
    }
    if (!worst)
        return row;
    Slot slot = canvas_print(canvas, canvas_row(canvas, row), TONE_WARNING, "  rank %u",
                             worst->times.last_rank);
    if (*worst->times.last_process)
        slot = canvas_print(canvas, slot, TONE_WARNING, " (%s)", worst->times.last_process);
    canvas_print(canvas, slot, TONE_WARNING, " came %s late to %s %" PRIu64,
                 format_us(call_times_wait_us(&worst->times)).text, collective_names[kind],
                 worst->sequence);
    return row + 1;
}

int prose_findings(Canvas *canvas, int row, const Watch *watch)
{
    if (watch->follower && watch->follower->recorded->hangs->len > 0)
        row = describe_hang(canvas, row, watch->follower->recorded->hangs);
    if (watch->expectation)
        row = describe_expectation(canvas, row, watch->expectation);
    if (watch_has_steps(watch))
        row = describe_steps(canvas, row, watch->steps);
    const Port *worst = NULL;
    unsigned count = 0;
    for (guint i = 0; i < watch->monitor->ports->len; i++) {
        const Port *port = monitor_port(watch->monitor, i);
        count += port->lag.is_lagging;
        if (port->lag.is_lagging && (!worst || port->lag.share < worst->lag.share))
            worst = port;
    }
    /* The row is there in any case, so that the table does not jump. */
    Slot slot = canvas_row(canvas, row);
    if (worst)
        slot = canvas_print(canvas, slot, TONE_WARNING, "! %s lags: %s at %.0f%% of its siblings",
                            worst->label, worst->lag.aspect, 100 * worst->lag.share);
    if (count > 1)
        canvas_print(canvas, slot, TONE_WARNING, ", and %u more", count - 1);
    if (watch->monitor->ports->len == 0)
        canvas_print(canvas, slot, TONE_FAINT, "No RDMA device in %s",
                     watch->monitor->options.root);
    return row + 1;
}

int prose_log_state(Canvas *canvas, int row, const Follower *follower)
{
    g_autofree char *problem = follower_problem(follower);
    row = describe_late_rank(canvas, row, follower->latencies->rows);
    if (problem)
        canvas_print(canvas, canvas_row(canvas, row++), TONE_WARNING, "  %s", problem);
    else if (follower->latencies->rows->len == 0 && follower->recorded->line_count > 0)
        canvas_print(canvas, canvas_row(canvas, row++), TONE_FAINT,
                     "  no recorded call has the times of all its ranks yet");
    else if (follower->latencies->rows->len == 0)
        canvas_print(canvas, canvas_row(canvas, row++), TONE_FAINT,
                     "  no CollTrace or Inspector record yet, in %s line%s",
                     units_format_count(follower->line_count).text, plural(follower->line_count));
    if (follower_damaged_count(follower) > 0)
        canvas_print(canvas, canvas_row(canvas, row++), TONE_FAINT, "  %s damaged line%s skipped",
                     units_format_count(follower_damaged_count(follower)).text,
                     plural(follower_damaged_count(follower)));
    return row;
}

int prose_notes(Canvas *canvas, int row, const Notes *notes)
{
    for (guint i = 0; i < notes->lines->len; i++) {
        g_autofree char *text = g_strconcat("note: ", notes->lines->pdata[i], NULL);
        row = canvas_paragraph(canvas, row, TONE_FAINT, text);
    }
    return row;
}

static int list_hints(Canvas *canvas, int row, const char *title, const Hint *hints)
{
    canvas_print(canvas, canvas_row(canvas, row++), TONE_HEADING, "  %-*s", canvas->width - 2,
                 title);
    for (const Hint *hint = hints; hint->key; hint++) {
        Slot slot = canvas_print(canvas, canvas_row(canvas, row++), TONE_STRONG, "  %-*s",
                                 KEY_WIDTH, hint->key);
        canvas_print(canvas, slot, TONE_PLAIN, "%s", hint->meaning);
    }
    return row;
}

int prose_help(Canvas *canvas, int row, const Watch *watch)
{
    static const Hint keys[] = {
        {"Up Down, j k", "choose a port, or scroll; also PgUp, PgDn, Home and End"},
        {"Enter, Esc", "a port's history and counters, and back"},
        {"Left Right", "there, the port before or after"},
        {"Tab", "all collectives of --follow, and back"},
        {"a, + -", "rolling average on or off; over more or fewer intervals"},
        {"< >", "refresh more or less often"},
        {"s", "expect the traffic of the next pipeline stage"},
        {"Ctrl-L", "redraw"},
        {"h ?, q", "help; quit"},
        {0},
    };
    static const Hint marks[] = {
        {"bars", "the share of the link's rate; the tick is the expected rate"},
        {"!", "the port carries less than its siblings, or has a slower link"},
        {"Expect, Got", "the simulated mean in Gb/s; the real one as a share of it"},
        {"-, n/a", "no such counter, or no rate yet; it cannot be read"},
        {"reset, satur.", "the counter went back; it is stuck at its limit"},
        {"Median, Ratio", "of the last 100 calls; over the prediction"},
        {"Step", "the median of a training log's last 20 reports"},
        {"Wait", "how much longer a call's slowest rank took than its fastest"},
        {0},
    };
    row = list_hints(canvas, row, "Keys", keys);
    row = list_hints(canvas, row + 1, "On the screen", marks);
    return watch->notes->lines->len > 0 ? prose_notes(canvas, row + 1, watch->notes) : row;
}

void prose_keys(Canvas *canvas, int row, const Watch *watch, Page page)
{
    bool has_ports = watch->monitor->ports->len > 0;
    bool is_list = page == PAGE_PORTS && has_ports;
    bool has_rates = is_list || page == PAGE_DETAIL;
    bool has_stages = watch->expectation && watch->expectation->stage_count > 1;
    const Hint hints[] = {
        {"q", "quit"},
        {"h", page == PAGE_HELP ? NULL : "help"},
        {"Esc", page == PAGE_PORTS ? NULL : "back"},
        {"Enter", is_list ? "detail" : NULL},
        {"j k", is_list ? NULL : "scroll"},
        {"Tab", is_list && watch->follower ? "collectives" : NULL},
        {"a", has_rates ? "average" : NULL},
        {"< >", page == PAGE_HELP ? NULL : "refresh"},
        {"Left Right", page == PAGE_DETAIL ? "port" : NULL},
        {"s", has_rates && has_stages ? "stage" : NULL},
    };
    Slot slot = canvas_row(canvas, row);
    for (const Hint *hint = hints; hint < hints + G_N_ELEMENTS(hints); hint++) {
        if (!hint->meaning || (int)(strlen(hint->key) + strlen(hint->meaning)) + 1 > slot.width)
            continue;
        slot = canvas_print(canvas, slot, TONE_STRONG, "%s", hint->key);
        slot = canvas_print(canvas, slot, TONE_FAINT, " %s", hint->meaning);
        slot = (Slot){row, slot.column + 2, slot.width - 2};
    }
}
