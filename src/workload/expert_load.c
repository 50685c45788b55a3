#include "workload/expert_load.h"

#include <math.h>
#include <string.h>

#include "base/bounds.h"

/* Shared experts see every token of their own rank, however the rest are routed. */
static bool is_named_for_experts(const Row *row)
{
    return (strstr(row->name, "expert") || strstr(row->name, "moelayer")) &&
           !strstr(row->name, "shared");
}

static bool exchanges_tokens(const Work *work)
{
    return work->comm.kind != COLLECTIVE_NONE && work->comm.group == GROUP_EP;
}

static void load_row(Row *row, bool goes_by_name, double factor)
{
    bool is_for_experts = is_named_for_experts(row);
    for (Work *work = row->work; work < row->work + PHASE_COUNT; work++) {
        if (!exchanges_tokens(work))
            continue;
        work->comm.bytes = (uint64_t)llround(MIN((double)work->comm.bytes * factor, 0x1p62));
        is_for_experts |= !goes_by_name;
    }
    for (Work *work = row->work; is_for_experts && work < row->work + PHASE_COUNT; work++)
        work->compute_ns =
            llround(MIN((double)work->compute_ns * factor, (double)LIMIT_TIME_NS + 1));
}

void workload_load_experts(Workload *workload, double factor)
{
    for (uint32_t i = 0; factor > 1 && i < workload->layout.pp; i++) {
        GArray *rows = workload->stages[i].rows;
        bool goes_by_name = false;
        for (guint j = 0; j < rows->len; j++)
            goes_by_name |= is_named_for_experts(&g_array_index(rows, Row, j));
        for (guint j = 0; j < rows->len; j++)
            load_row(&g_array_index(rows, Row, j), goes_by_name, factor);
    }
}
