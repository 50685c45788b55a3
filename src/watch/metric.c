#include "watch/metric.h"

#include "base/units.h"

/* InfiniBand counts data in words of four bytes, whatever the lanes. */
#define GBPS_PER_BYTE (BITS_PER_BYTE / BYTES_PER_GB)
#define GBPS_PER_WORD (4 * GBPS_PER_BYTE)

enum { MOST_SOURCES = 8 };

typedef struct {
    const char *counter;
    double scale;
} Source;

const char *const metric_keys[METRIC_COUNT] = {
    "tx_Gbps",        "rx_Gbps",        "tx_packets_per_s",  "rx_packets_per_s",
    "tx_drops_per_s", "rx_drops_per_s", "retransmits_per_s",
};

/* Traffic is the first source that works: EFA, old mlx4, the standard ones, erdma. Faults are the
 * sum of all. */
static const Source sources[METRIC_COUNT][MOST_SOURCES] = {
    [METRIC_TX_GBPS] = {{"hw_counters/tx_bytes", GBPS_PER_BYTE},
                        {"counters_ext/port_xmit_data_64", GBPS_PER_WORD},
                        {"counters/port_xmit_data", GBPS_PER_WORD},
                        {"hw_counters/hw_tx_bytes_cnt", GBPS_PER_BYTE},
                        {"hw_counters/tx_bytes_cnt", GBPS_PER_BYTE}},
    [METRIC_RX_GBPS] = {{"hw_counters/rx_bytes", GBPS_PER_BYTE},
                        {"counters_ext/port_rcv_data_64", GBPS_PER_WORD},
                        {"counters/port_rcv_data", GBPS_PER_WORD},
                        {"hw_counters/hw_rx_bytes_cnt", GBPS_PER_BYTE},
                        {"hw_counters/rx_bytes_cnt", GBPS_PER_BYTE}},
    [METRIC_TX_PACKETS] = {{"hw_counters/tx_pkts", 1},
                           {"counters_ext/port_xmit_packets_64", 1},
                           {"counters/port_xmit_packets", 1},
                           {"hw_counters/hw_tx_packets_cnt", 1},
                           {"hw_counters/tx_packets_cnt", 1}},
    [METRIC_RX_PACKETS] = {{"hw_counters/rx_pkts", 1},
                           {"counters_ext/port_rcv_packets_64", 1},
                           {"counters/port_rcv_packets", 1},
                           {"hw_counters/hw_rx_packets_cnt", 1},
                           {"hw_counters/rx_packets_cnt", 1}},
    [METRIC_TX_DROPS] = {{"counters/port_xmit_discards", 1},
                         {"hw_counters/hw_disable_drop_cnt", 1},
                         {"hw_counters/hw_bps_limit_drop_cnt", 1},
                         {"hw_counters/hw_pps_limit_drop_cnt", 1}},
    [METRIC_RX_DROPS] = {{"hw_counters/rx_drops", 1},
                         {"hw_counters/out_of_buffer", 1},
                         {"counters/port_rcv_errors", 1},
                         {"counters/port_rcv_discards", 1},
                         {"hw_counters/hw_rx_disable_drop_cnt", 1},
                         {"hw_counters/hw_rx_bps_limit_drop_cnt", 1},
                         {"hw_counters/hw_rx_pps_limit_drop_cnt", 1}},
    /* mlx5 does not count the packets that it sends again, only the events that make it. */
    [METRIC_RETRANSMITS] = {{"hw_counters/retrans_pkts", 1},
                            {"hw_counters/roce_adp_retrans", 1},
                            {"hw_counters/local_ack_timeout_err", 1},
                            {"hw_counters/packet_seq_err", 1},
                            {"hw_counters/implied_nak_seq_err", 1},
                            {"hw_counters/rnr_nak_retry_err", 1}},
};

Figure figures_sum(const Figure *parts, size_t count)
{
    Figure sum = {QUALITY_ABSENT};
    for (size_t i = 0; i < count; i++) {
        sum.quality = MAX(sum.quality, parts[i].quality);
        sum.value += parts[i].value;
    }
    if (sum.value > 0)
        sum.quality = QUALITY_GOOD;
    return sum;
}

Figure metric_of(const PortReading *reading, Metric metric)
{
    Figure parts[MOST_SOURCES];
    size_t count = 0;
    for (const Source *source = sources[metric]; source->counter; source++) {
        const Counter *counter = port_reading_find(reading, source->counter);
        if (!counter)
            continue;
        Figure part = {counter->rate.quality, counter->rate.value * source->scale};
        if (metric < METRIC_TX_DROPS && (figure_is_good(part) || part.quality == QUALITY_RESET))
            return part;
        parts[count++] = part;
    }
    return figures_sum(parts, count);
}
