#include "comm/perf_test.h"

#include <inttypes.h>
#include <string.h>

#include "base/names.h"
#include "base/units.h"
#include "comm/hindrance.h"

enum { SHARE_ALIGNMENT_BYTES = 16 };

bool perf_test_parse_collective(const char *text, CollectiveKind *kind, GError **error)
{
    const char *slash = strrchr(text, '/');
    g_autofree char *name = g_strdup(slash ? slash + 1 : text);
    static const char *const endings[] = {"_mpi", "_perf"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i]))
            name[strlen(name) - strlen(endings[i])] = '\0';
    *kind = collective_from_name(name);
    if (*kind != COLLECTIVE_NONE)
        return true;
    g_autofree char *hint = names_hint(collective_names + 1, name);
    return fail(error, ERROR_USAGE, "unknown collective '%.60s'; %s", text, hint);
}

static bool check_sizes(const SizeSteps *sizes, GError **error)
{
    if (sizes->min_bytes > sizes->max_bytes)
        return fail(error, ERROR_USAGE,
                    "the sizes start at %" PRIu64 " bytes and end at %" PRIu64
                    "; expected -b to be at most -e",
                    sizes->min_bytes, sizes->max_bytes);
    bool grows = sizes->step_factor > 1 ? sizes->min_bytes > 0 : sizes->step_bytes > 0;
    if (grows || sizes->min_bytes == sizes->max_bytes)
        return true;
    return fail(error, ERROR_USAGE, "the size would never grow; expected %s",
                sizes->step_factor > 1 ? "-b above 0 with -f" : "-i above 0, or -f above 1");
}

/* False after the last size. */
static bool step(const SizeSteps *sizes, uint64_t *bytes)
{
    uint64_t next = *bytes + sizes->step_bytes;
    if (sizes->step_factor > 1 && !g_uint64_checked_mul(&next, *bytes, sizes->step_factor))
        return false;
    if (next <= *bytes || next > sizes->max_bytes)
        return false;
    *bytes = next;
    return true;
}

static PerfRow row_of_size(const PerfTest *test, Element element, uint64_t bytes)
{
    uint32_t element_bytes = data_type_bytes[element.type];
    bool is_split = collective_has_shares(test->kind) || test->kind == COLLECTIVE_ALLTOALL;
    uint32_t shares = is_split ? test->shape.ranks : 1;
    uint64_t share_bytes = bytes / shares;
    share_bytes -= share_bytes % (is_split ? SHARE_ALIGNMENT_BYTES : element_bytes);
    return (PerfRow){share_bytes * shares, share_bytes / element_bytes, element};
}

static bool add_rows(const PerfTest *test, Element element, const Comm *comm, Notes *notes,
                     GArray *rows, GError **error)
{
    /* Only --busbw tells groups apart: a test stands for tensor-parallel or pipeline traffic. */
    Group group = test->kind == COLLECTIVE_SENDRECV ? GROUP_PP : GROUP_TP;
    uint64_t bytes = test->sizes.min_bytes;
    do {
        if (rows->len == LIMIT_PERF_ROWS)
            return fail(error, ERROR_USAGE,
                        "the table would be too long; the limit is %s rows; expected -f 2, or a "
                        "larger -i",
                        units_format_count(LIMIT_PERF_ROWS).text);
        PerfRow row = row_of_size(test, element, bytes);
        CommCall call = {{test->kind, group, row.size_bytes}, test->shape, element};
        CommCost cost;
        if (!comm_try_cost(comm, &call, notes, &cost, error))
            return false;
        if (comm->model != COMM_BUSBW)
            hindrance_note(comm->cluster, &call, &cost, notes);
        double time_ns = cost.latency_ns + cost.transfer_ns;
        row.time_us = time_ns / NS_PER_US;
        row.algbw_GBps = time_ns > 0 ? (double)row.size_bytes / time_ns : 0;
        row.busbw_GBps = row.algbw_GBps * collective_bus_factor(test->kind, test->shape.ranks);
        row.pair = (Pair){cost.algorithm, cost.protocol};
        g_array_append_val(rows, row);
    } while (step(&test->sizes, &bytes));
    return true;
}

GArray *perf_test_run(const PerfTest *test, const Comm *comm, Notes *notes, GError **error)
{
    if (!check_sizes(&test->sizes, error))
        return NULL;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(PerfRow));
    int redops = collective_reduces(test->kind) ? test->redops : 1 << REDOP_SUM;
    for (DataType type = 0; type < TYPE_COUNT; type++)
        for (Redop redop = 0; redop < REDOP_COUNT; redop++)
            if (test->types & 1 << type && redops & 1 << redop &&
                !add_rows(test, (Element){type, redop}, comm, notes, rows, error))
                return NULL;
    return g_steal_pointer(&rows);
}
