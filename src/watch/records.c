#include "watch/records.h"

#include <math.h>

#include "base/escape.h"
#include "base/units.h"
#include "report/json.h"
#include "report/measured/hang_report.h"

#define PORT_COLUMNS                                                                               \
    "time_s,device,port,tx_Gbps,rx_Gbps,tx_packets_per_s,rx_packets_per_s,tx_drops_per_s,"         \
    "rx_drops_per_s,retransmits_per_s,state,link_Gbps,status,lagging,expected_tx_Gbps,"            \
    "expected_rx_Gbps,expected_busy_Gbps,share_of_expected"
#define COLLECTIVE_COLUMNS                                                                         \
    "collective,ranks,size_bytes,count,measured_us,min_us,max_us,wait_us,predicted_us"

#define STEP_COLUMNS "steps,step_us,latest_step_us,predicted_step_us"
#define BLAME_COLUMNS "late_rank,late_process,hang"

/* Digits past these are the clock's jitter. */
#define FINEST_STEPS 1e6

static void add_number(json_object *record, const char *key, bool is_known, double value)
{
    if (is_known)
        json_add_real(record, key, round(value * FINEST_STEPS) / FINEST_STEPS);
    else
        json_add_text(record, key, NULL);
}

static json_object *start_record(json_object *records, const Watch *watch, const char *kind)
{
    json_object *record = json_new_document();
    json_object_array_add(records, record);
    json_add_text(record, "kind", kind);
    add_number(record, "time_s", true, (double)watch->monitor->elapsed_ns / NS_PER_S);
    return record;
}

static void add_expected(json_object *record, const Watch *watch, const Port *port)
{
    const Expectation *expectation = watch->expectation;
    NicRates mean = {0};
    NicRates busy = {0};
    Figure share = {QUALITY_ABSENT};
    if (expectation) {
        mean = nic_mean_rates(expectation_traffic(expectation));
        busy = nic_busy_rates(expectation_traffic(expectation));
        share = expectation_share(expectation, port, watch->average);
    }
    add_number(record, "expected_tx_Gbps", expectation, mean.tx_Gbps);
    add_number(record, "expected_rx_Gbps", expectation, mean.rx_Gbps);
    add_number(record, "expected_busy_Gbps", expectation, MAX(busy.tx_Gbps, busy.rx_Gbps));
    add_number(record, "share_of_expected", figure_is_good(share), share.value);
}

static void add_port(json_object *record, const Watch *watch, const Port *port)
{
    const PortReading *reading = port->reading;
    json_add_text(record, "device", reading->device);
    json_add_count(record, "port", reading->number);
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        Figure figure = port_mean(port, metric, watch->average);
        add_number(record, metric_keys[metric], figure_is_good(figure), figure.value);
    }
    bool is_there = port->intervals_gone == 0;
    json_add_text(record, "state", is_there && reading->state[0] ? reading->state : NULL);
    add_number(record, "link_Gbps", is_there && reading->link_Gbps > 0, reading->link_Gbps);
    json_add_text(record, "status", port_status(port));
    json_add_bool(record, "lagging", port->lag.is_lagging);
    add_expected(record, watch, port);
}

static void add_collective(json_object *record, const LatencyRow *row)
{
    LatencySummary summary = latency_row_summary(row, row->interval_count);
    json_add_text(record, "collective", collective_names[row->kind]);
    add_number(record, "ranks", row->ranks > 0, row->ranks);
    if (latency_row_has_size(row))
        json_add_count(record, "size_bytes", row->bytes);
    else
        json_add_text(record, "size_bytes", NULL);
    json_add_count(record, "count", row->interval_count);
    add_number(record, "measured_us", true, summary.median_us);
    add_number(record, "min_us", true, summary.least_us);
    add_number(record, "max_us", true, summary.most_us);
    add_number(record, "wait_us", true, summary.wait_us);
    add_number(record, "predicted_us", row->predicted_us > 0, row->predicted_us);
    const LiveCall *late = summary.late;
    add_number(record, "late_rank", late, late ? late->times.last_rank : 0);
    json_add_text(record, "late_process",
                  late && *late->times.last_process ? late->times.last_process : NULL);
}

static void add_step(json_object *record, const Steps *steps)
{
    json_add_count(record, "steps", steps->count);
    add_number(record, "step_us", steps->median_us > 0, steps->median_us);
    add_number(record, "latest_step_us", steps->latest_us > 0, steps->latest_us);
    add_number(record, "predicted_step_us", steps->predicted_us > 0, steps->predicted_us);
}

json_object *records_of_interval(const Watch *watch)
{
    json_object *records = json_object_new_array();
    for (guint i = 0; i < watch->monitor->ports->len; i++) {
        const Port *port = monitor_port(watch->monitor, i);
        if (port->intervals_gone <= 1)
            add_port(start_record(records, watch, "port"), watch, port);
    }
    for (guint i = 0; watch->follower && i < watch->follower->latencies->rows->len; i++) {
        const LatencyRow *row = watch->follower->latencies->rows->pdata[i];
        if (row->interval_count > 0)
            add_collective(start_record(records, watch, "collective"), row);
    }
    if (watch_has_steps(watch) && watch->steps->has_changed)
        add_step(start_record(records, watch, "step"), watch->steps);
    GPtrArray *hangs = watch->follower ? watch->follower->recorded->hangs : NULL;
    for (guint i = 0; hangs && i < MIN(hangs->len, SHOWN_HANGS); i++)
        if (!((const Hang *)hangs->pdata[i])->cause)
            hang_add_json(start_record(records, watch, "hang"), hangs->pdata[i], hangs);
    return records;
}

static const char *columns_of(const Watch *watch)
{
    return watch->follower ? PORT_COLUMNS "," COLLECTIVE_COLUMNS "," STEP_COLUMNS "," BLAME_COLUMNS
                           : PORT_COLUMNS;
}

void records_write_csv_header(FILE *out, const Watch *watch)
{
    fprintf(out, "%s\n", columns_of(watch));
}

void records_write_csv(FILE *out, const Watch *watch, json_object *records)
{
    g_auto(GStrv) columns = g_strsplit(columns_of(watch), ",", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < json_object_array_length(records); i++) {
        for (char **column = columns; *column; column++) {
            json_object *cell =
                json_object_object_get(json_object_array_get_idx(records, i), *column);
            if (json_object_is_type(cell, json_type_boolean))
                g_string_append_c(text, json_object_get_boolean(cell) ? '1' : '0');
            else if (cell)
                escape_for_csv(text, json_object_get_string(cell));
            g_string_append_c(text, column[1] ? ',' : '\n');
        }
    }
    fputs(text->str, out);
}

void records_write_json_lines(FILE *out, json_object *records)
{
    for (size_t i = 0; i < json_object_array_length(records); i++) {
        json_write_compact(out, json_object_array_get_idx(records, i));
        fputc('\n', out);
    }
}
