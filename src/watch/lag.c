#include "watch/lag.h"

#include <math.h>

#include "base/order.h"

/* Ports are read one after another, so the edge of a burst can tilt a single interval. */
enum { LEAST_INTERVALS = 3, MOST_INTERVALS = 5 };

/* Below this, a port carries only housekeeping. */
#define BUSY_GBPS 1.0

typedef struct {
    Port *port;
    double rate_Gbps;
} Entrant;

static bool has_whole_window(const Port *port, Metric metric, uint32_t window)
{
    for (uint32_t age = 0; age < window; age++) {
        const Interval *interval = port_interval(port, age);
        if (!interval || !figure_is_good(interval->figures[metric]))
            return false;
    }
    return true;
}

static int compare_rates(const void *a, const void *b)
{
    return ORDER(((const Entrant *)a)->rate_Gbps, ((const Entrant *)b)->rate_Gbps);
}

static void mark_if_behind(Lag *lag, const char *aspect, double share, double least_share)
{
    if (share < (lag->is_lagging ? lag->share : least_share))
        *lag = (Lag){true, aspect, share};
}

/* The median of a port's busy siblings; NULL where it has none to be held against. `entrants` are
 * in rising order. */
static const Entrant *yardstick_for(const GArray *entrants, const Entrant *own)
{
    const PortReading *reading = own->port->reading;
    g_autoptr(GArray) busy = g_array_new(FALSE, FALSE, sizeof(guint));
    guint family_size = 0;
    for (guint i = 0; i < entrants->len; i++) {
        const Entrant *other = &g_array_index(entrants, Entrant, i);
        if (!g_str_equal(other->port->reading->link_layer, reading->link_layer))
            continue;
        family_size++;
        if (other != own && other->rate_Gbps >= BUSY_GBPS)
            g_array_append_val(busy, i);
    }
    if (busy->len == 0)
        return NULL;
    /* The lower median, so that one hot port does not make the rest look slow. */
    const Entrant *median =
        &g_array_index(entrants, Entrant, g_array_index(busy, guint, (busy->len - 1) / 2));
    /* An idle port may be a spare, or serve storage. It is suspect only among many like it. */
    bool is_alike = fabs(median->port->reading->link_Gbps - reading->link_Gbps) < BUSY_GBPS;
    if (own->rate_Gbps < BUSY_GBPS && (!is_alike || 2 * busy->len <= family_size))
        return NULL;
    return median;
}

static void mark_direction(GPtrArray *ports, Metric metric, uint32_t window, double least_share)
{
    g_autoptr(GArray) entrants = g_array_new(FALSE, FALSE, sizeof(Entrant));
    for (guint i = 0; i < ports->len; i++) {
        Entrant entrant = {ports->pdata[i], port_mean(ports->pdata[i], metric, window).value};
        if (port_reading_is_up(entrant.port->reading) &&
            has_whole_window(entrant.port, metric, window))
            g_array_append_val(entrants, entrant);
    }
    g_array_sort(entrants, compare_rates);
    for (guint i = 0; i < entrants->len; i++) {
        const Entrant *entrant = &g_array_index(entrants, Entrant, i);
        Lag *lag = &entrant->port->lag;
        const Entrant *sibling = yardstick_for(entrants, entrant);
        if (!sibling)
            continue;
        mark_if_behind(lag, metric == METRIC_TX_GBPS ? "TX" : "RX",
                       entrant->rate_Gbps / sibling->rate_Gbps, least_share);
        /* A collective makes its siblings wait for a slow link, so all carry the same bytes. */
        double link_Gbps = entrant->port->reading->link_Gbps;
        double sibling_link_Gbps = sibling->port->reading->link_Gbps;
        if (link_Gbps > 0 && sibling_link_Gbps > 0)
            mark_if_behind(lag, "link", link_Gbps / sibling_link_Gbps, least_share);
    }
}

void lag_mark(GPtrArray *ports, uint64_t interval_count, double least_share)
{
    for (guint i = 0; i < ports->len; i++)
        ((Port *)ports->pdata[i])->lag = (Lag){0};
    if (interval_count < LEAST_INTERVALS)
        return;
    uint32_t window = (uint32_t)MIN(interval_count, MOST_INTERVALS);
    mark_direction(ports, METRIC_TX_GBPS, window, least_share);
    mark_direction(ports, METRIC_RX_GBPS, window, least_share);
}
