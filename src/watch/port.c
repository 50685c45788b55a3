#include "watch/port.h"

static void rate_counters(PortReading *reading, const PortReading *before)
{
    for (guint i = 0; i < reading->counters->len; i++) {
        Counter *counter = &g_array_index(reading->counters, Counter, i);
        counter->rate =
            counter_rate(before ? port_reading_find(before, counter->name) : NULL, counter);
    }
    if (metric_of(reading, METRIC_TX_GBPS).quality != QUALITY_RESET &&
        metric_of(reading, METRIC_RX_GBPS).quality != QUALITY_RESET)
        return;
    /* The others have started again too, even if they seem to have risen or wrapped. */
    for (guint i = 0; i < reading->counters->len; i++) {
        Counter *counter = &g_array_index(reading->counters, Counter, i);
        if (figure_is_good(counter->rate))
            counter->rate = (Figure){QUALITY_RESET};
    }
}

Port *port_new(PortReading *reading)
{
    Port *port = g_new(Port, 1);
    *port = (Port){
        .reading = reading,
        .label = g_strdup_printf("%s:%u", reading->device, reading->number),
        .is_new = true,
        .history = g_new(Interval, PORT_HISTORY),
    };
    rate_counters(reading, NULL);
    return port;
}

void port_advance(Port *port, PortReading *reading, int64_t length_ns)
{
    Interval *interval = &port->history[port->interval_count++ % PORT_HISTORY];
    *interval = (Interval){length_ns};
    if (!reading) {
        port->intervals_gone++;
        rate_counters(port->reading, NULL);
        return;
    }
    port->is_new = port->intervals_gone > 0;
    port->intervals_gone = 0;
    rate_counters(reading, port->is_new ? NULL : port->reading);
    port_reading_free(port->reading);
    port->reading = reading;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        interval->figures[metric] = metric_of(reading, metric);
}

void port_free(Port *port)
{
    port_reading_free(port->reading);
    g_free(port->history);
    g_free(port->label);
    g_free(port);
}

const Interval *port_interval(const Port *port, uint64_t age)
{
    if (age >= MIN(port->interval_count, PORT_HISTORY))
        return NULL;
    return &port->history[(port->interval_count - 1 - age) % PORT_HISTORY];
}

Figure port_mean(const Port *port, Metric metric, uint32_t intervals)
{
    const Interval *interval = port_interval(port, 0);
    if (!interval)
        return (Figure){QUALITY_ABSENT};
    if (intervals <= 1 || !figure_is_good(interval->figures[metric]))
        return interval->figures[metric];
    double sum = 0;
    double time_ns = 0;
    for (uint32_t age = 0; age < intervals && (interval = port_interval(port, age)); age++) {
        if (figure_is_good(interval->figures[metric])) {
            sum += interval->figures[metric].value * (double)interval->length_ns;
            time_ns += (double)interval->length_ns;
        }
    }
    return (Figure){QUALITY_GOOD, time_ns > 0 ? sum / time_ns : 0};
}

uint32_t port_intervals_in(const Port *port, double time_ns)
{
    const Interval *interval = NULL;
    for (uint32_t age = 0; (interval = port_interval(port, age)); age++) {
        time_ns -= (double)interval->length_ns;
        /* To the nearest interval, as no two are quite the same length. */
        if (time_ns < (double)interval->length_ns / 2)
            return age + 1;
    }
    return 0;
}

const char *port_status(const Port *port)
{
    if (port->intervals_gone > 0)
        return "gone";
    if (!port_reading_is_up(port->reading))
        return "down";
    if (port->is_new)
        return "new";
    Quality tx = port_mean(port, METRIC_TX_GBPS, 1).quality;
    Quality rx = port_mean(port, METRIC_RX_GBPS, 1).quality;
    if (MAX(tx, rx) == QUALITY_RESET)
        return "reset";
    if (MAX(tx, rx) == QUALITY_SATURATED)
        return "saturated";
    return tx == QUALITY_GOOD && rx == QUALITY_GOOD ? "ok" : "unreadable";
}
