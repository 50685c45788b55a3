/* One entry of a trace's traceEvents, as far as it matters here. */
#pragma once

#include "base/json_stream.h"
#include "profile/kernel_names.h"

typedef enum {
    EVENT_IGNORED,
    EVENT_UNTIMED, /* it would matter, but its start or duration makes no sense */
    EVENT_COMPUTE,
    EVENT_COMM,
    EVENT_TRANSFER, /* communication that says nothing of its call */
    EVENT_COPY,     /* GPU work that is none of those */
    EVENT_LAUNCH,
    EVENT_STEP,
    EVENT_NCCL_RANGE,
} EventKind;

enum { EVENT_ABSENT = -1, EVENT_TEXT_BYTES = 256 };

typedef struct {
    EventKind kind;
    KernelClass class; /* of compute */
    int64_t start_ns;
    int64_t duration_ns;
    uint32_t thread; /* a hash of its name */
    /* Each number is EVENT_ABSENT, and each text "", where the event lacks it. */
    int64_t step_number;
    int64_t correlation;
    int64_t device;
    int64_t in_elements;
    int64_t out_elements;
    int64_t group_ranks;
    char type[EVENT_TEXT_BYTES];
    char collective[EVENT_TEXT_BYTES];
    char group_name[EVENT_TEXT_BYTES];
    char group_description[EVENT_TEXT_BYTES];
    char group_members[EVENT_TEXT_BYTES];
} TraceEvent;

/* Reads the stream's next value. Where the stream fails, the event is EVENT_IGNORED. */
void trace_event_read(JsonStream *stream, KernelNames *names, TraceEvent *event);
