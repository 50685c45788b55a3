#include "watch/latencies.h"

#include "base/order.h"
#include "base/units.h"
#include "base/whole.h"
#include "comm/world.h"
#include "measure/data/spread.h"

static void free_row(void *row)
{
    g_array_unref(((LatencyRow *)row)->calls);
    g_free(row);
}

Latencies *latencies_new(const Allocation *allocation, const Comm *comm, uint32_t ranks,
                         Notes *notes)
{
    Latencies *latencies = g_new(Latencies, 1);
    *latencies = (Latencies){allocation,
                             comm,
                             notes,
                             ranks,
                             g_ptr_array_new_with_free_func(free_row),
                             g_string_chunk_new(LABEL_BYTES)};
    return latencies;
}

void latencies_free(Latencies *latencies)
{
    g_ptr_array_unref(latencies->rows);
    g_string_chunk_free(latencies->processes);
    g_free(latencies);
}

static double predict_us(const Latencies *latencies, const LatencyRow *row)
{
    if (row->ranks == 0) {
        notes_add(latencies->notes, "CollTrace does not log the size of a group, so there is no "
                                    "prediction; give it with --ranks");
        return 0;
    }
    Allocation group = *latencies->allocation;
    group.gpus = row->ranks;
    group.ranks_per_node = divide_up(row->ranks, row->nodes);
    CommCall call = {{row->kind, GROUP_DP, row->bytes}};
    if (group.ranks_per_node > group.cluster.gpus_per_node ||
        !world_shape(&group, latencies->comm->wiring, &call.shape, NULL)) {
        notes_add(latencies->notes,
                  "a group in the log does not fit the nodes or the network of %s, so it has no "
                  "prediction; see --cluster",
                  group.cluster.name);
        return 0;
    }
    CommCost cost = comm_cost(latencies->comm, &call, NULL);
    return (cost.latency_ns + cost.transfer_ns) / NS_PER_US;
}

static int compare_rows(const void *a, const void *b)
{
    return ORDER((*(LatencyRow *const *)b)->total_us, (*(LatencyRow *const *)a)->total_us);
}

static LatencyRow *row_of(Latencies *latencies, const CallRecord *record)
{
    LatencyRow key = {record->kind, record->ranks ? record->ranks : latencies->ranks,
                      record->nodes};
    if (key.nodes == 0)
        key.nodes = call_nodes_spanned(key.ranks, 1, latencies->allocation->ranks_per_node);
    key.bytes = call_size_bytes(record, key.ranks);
    GPtrArray *rows = latencies->rows;
    guint lightest = 0;
    for (guint i = 0; i < rows->len; i++) {
        LatencyRow *row = rows->pdata[i];
        if (row->kind == key.kind && row->bytes == key.bytes && row->ranks == key.ranks &&
            row->nodes == key.nodes)
            return row;
        if (compare_rows(&rows->pdata[i], &rows->pdata[lightest]) > 0)
            lightest = i;
    }
    if (rows->len == LATENCY_ROWS) {
        g_ptr_array_remove_index(rows, lightest);
        notes_add(
            latencies->notes,
            "the log has over %d different collectives; those that took least time are dropped",
            LATENCY_ROWS);
    }
    key.predicted_us = predict_us(latencies, &key);
    key.calls = g_array_new(FALSE, FALSE, sizeof(LiveCall));
    g_ptr_array_add(rows, g_memdup2(&key, sizeof key));
    return rows->pdata[rows->len - 1];
}

static LiveCall *call_at(const LatencyRow *row, uint64_t age)
{
    if (age >= row->calls->len)
        return NULL;
    return &g_array_index(row->calls, LiveCall, (row->count - 1 - age) % LATENCY_CALLS);
}

const LiveCall *latency_row_call(const LatencyRow *row, uint64_t age)
{
    return call_at(row, age);
}

static LiveCall *find_call(const LatencyRow *row, const LiveCall *wanted)
{
    LiveCall *call = NULL;
    for (uint64_t age = 0; (call = call_at(row, age)); age++)
        if (call->sequence == wanted->sequence && call->communicator == wanted->communicator)
            /* Whoever reports a number again has started to count anew. */
            return call->first_reporter == wanted->first_reporter ? NULL : call;
    return NULL;
}

/* In place of the oldest, once the ring is full. */
static LiveCall *add_call(LatencyRow *row, const LiveCall *call)
{
    if (row->calls->len < LATENCY_CALLS)
        g_array_set_size(row->calls, row->calls->len + 1);
    LiveCall *slot = &g_array_index(row->calls, LiveCall, row->count++ % LATENCY_CALLS);
    *slot = *call;
    return slot;
}

void latencies_add(Latencies *latencies, const CallRecord *record, uint32_t reporter)
{
    LatencyRow *row = row_of(latencies, record);
    const LiveCall name = {record->communicator, record->sequence, reporter};
    LiveCall *call = record->is_local ? NULL : find_call(row, &name);
    if (!call)
        call = add_call(row, &name);
    double earlier_us = call->times.least_us;
    call_times_add(&call->times, record,
                   g_string_chunk_insert_const(latencies->processes, record->process));
    row->total_us += call->times.least_us - earlier_us;
}

void latencies_end_interval(Latencies *latencies)
{
    g_ptr_array_sort(latencies->rows, compare_rows);
    for (guint i = 0; i < latencies->rows->len; i++) {
        LatencyRow *row = latencies->rows->pdata[i];
        row->interval_count = row->count - row->earlier_count;
        row->earlier_count = row->count;
    }
}

LatencySummary latency_row_summary(const LatencyRow *row, uint64_t calls)
{
    g_autoptr(GArray) times_us = figures_new();
    size_t count = (size_t)MIN(calls, row->calls->len);
    g_assert(count > 0);
    double wait_us = 0;
    const LiveCall *late = NULL;
    for (size_t age = 0; age < count; age++) {
        const LiveCall *call = call_at(row, age);
        g_array_append_vals(times_us, &call->times.least_us, 1);
        wait_us += call_times_wait_us(&call->times);
        if (call->times.last_rank != NO_RANK && call_times_are_late(&call->times, row->kind) &&
            (!late || call_times_wait_us(&call->times) > call_times_wait_us(&late->times)))
            late = call;
    }
    Spread spread = spread_of(times_us);
    return (LatencySummary){spread.median, spread.least, spread.most, wait_us / (double)count,
                            late};
}
