/* RCCL's latency profiler, whose records stand in the debug log. */
#include "measure/readers/call_line.h"
#include "measure/readers/reader.h"

static LineKind take(const Reading *reading, G_GNUC_UNUSED void *state, const char *line)
{
    CallRecord call;
    LineKind kind = call_line_colltrace(line, &call);
    if (kind == LINE_TAKEN)
        reading_add_call(reading, &call);
    return kind;
}

const Reader colltrace_reader = {
    .format = "rccl-latency-profiler",
    .subject = SUBJECT_COLLECTIVES,
    .take = take,
    .no_records = "the latency profiler printed no whole record; expected 100 launches or more, "
                  "and 8 ranks a host. NCCL_COLLTRACE_MAX_DUMP_SIZE=1 makes it print sooner",
};
