/* NCCL's Inspector plugin: a file for each process, with a JSON object on each line. */
#include "measure/readers/call_line.h"
#include "measure/readers/reader.h"

static LineKind take(const Reading *reading, void *state, const char *line)
{
    CallRecord call;
    LineKind kind = call_line_inspector(state, line, &call);
    if (kind != LINE_TAKEN)
        return kind;
    reading_add_call(reading, &call);
    if (((const CallLineState *)state)->is_cpu_timed)
        notes_add(reading->notes, "Inspector timed some calls on the host rather than on the GPU, "
                                  "so their times are less exact");
    return kind;
}

const Reader inspector_reader = {
    .format = "nccl-inspector",
    .subject = SUBJECT_COLLECTIVES,
    .state_size = sizeof(CallLineState),
    .take = take,
    .no_records = "Inspector wrote no whole record; expected one on each line, and calls of 8 KiB "
                  "or more. Set NCCL_INSPECTOR_DUMP_THREAD_INTERVAL_MICROSECONDS=500",
};
