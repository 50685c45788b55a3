/*
 * One line of RCCL's latency profiler (CollTrace) or of NCCL Inspector as one call, behind any
 * launcher's prefix. `call` is meaningful only after LINE_TAKEN.
 */
#pragma once

#include "measure/data/call_record.h"
#include "measure/data/log_text.h"

/* What a line of Inspector's hands on to the next. One for each log; it starts zeroed. */
typedef struct {
    CallRecord header;
    bool is_cpu_timed; /* the last record was timed on the host, which is less exact */
} CallLineState;

/* The record has neither the group's size nor a rank. */
LineKind call_line_colltrace(const char *line, CallRecord *call);

/* A send or a receive becomes a sendrecv of two ranks. */
LineKind call_line_inspector(CallLineState *state, const char *line, CallRecord *call);

/* Either. */
LineKind call_line_parse(CallLineState *state, const char *line, CallRecord *call);
