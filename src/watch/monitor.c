#include "watch/monitor.h"

#include "watch/lag.h"

/* Below 0 where the port comes first, and above 0 where the reading does. */
static int order_of(const GPtrArray *ports, guint port, const GPtrArray *readings, guint reading)
{
    if (port == ports->len || reading == readings->len)
        return port == ports->len ? 1 : -1;
    return port_reading_compare(((const Port *)ports->pdata[port])->reading,
                                readings->pdata[reading]);
}

static void read_ports(Monitor *monitor, int64_t length_ns)
{
    const MonitorOptions *options = &monitor->options;
    g_autoptr(GPtrArray) readings =
        sysfs_read_ports(options->root, options->patterns, options->clock);
    GPtrArray *ports = monitor->ports;
    for (guint at = 0, next = 0; at < ports->len || next < readings->len;) {
        int order = order_of(ports, at, readings, next);
        if (order > 0)
            g_ptr_array_insert(ports, (gint)at++, port_new(readings->pdata[next++]));
        else if (order == 0)
            port_advance(ports->pdata[at++], readings->pdata[next++], length_ns);
        else if (monitor_port(monitor, at)->intervals_gone < MONITOR_KEEPS_GONE)
            port_advance(ports->pdata[at++], NULL, length_ns);
        else
            g_ptr_array_remove_index(ports, at);
    }
}

static void free_port(void *port)
{
    port_free(port);
}

Monitor *monitor_new(MonitorOptions options)
{
    Monitor *monitor = g_new(Monitor, 1);
    *monitor = (Monitor){options, g_ptr_array_new_with_free_func(free_port),
                         .start_ns = options.clock.now_ns(options.clock.data)};
    read_ports(monitor, 0);
    return monitor;
}

void monitor_free(Monitor *monitor)
{
    g_ptr_array_unref(monitor->ports);
    g_free(monitor);
}

void monitor_sample(Monitor *monitor)
{
    Clock clock = monitor->options.clock;
    int64_t elapsed_ns = clock.now_ns(clock.data) - monitor->start_ns;
    read_ports(monitor, elapsed_ns - monitor->elapsed_ns);
    monitor->elapsed_ns = elapsed_ns;
    lag_mark(monitor->ports, ++monitor->interval_count, monitor->options.lag_share);
}
