/* From the calls that a process launched together to collectives, all-to-alls and pairs. */
#pragma once

#include "measure/data/call_log.h"
#include "measure/data/standings.h"

typedef struct {
    const CommRank *seat;
    uint32_t index; /* of its communicator, in the process */
    uint64_t group;
    CollectiveKind kind;
    CallLane lane;
    uint64_t number;
    uint64_t bytes; /* as in a CallRecord */
    uint64_t start_ns;
    uint64_t end_ns;
    bool is_timed;     /* one that is not has been counted as skipped */
    bool is_open;      /* it only says that its group is not over */
    bool is_fresh;     /* it came after the last tick, so more of its group may be on the way */
    bool is_after_gap; /* some of its group may be in a part that is gone */
} GroupedCall;

/* Adds each group of the list that is over to the log, and removes it and all that are open. Fresh
 * sends and receives stay, unless they make an all-to-all: part of one would pass for pairs. */
void recorded_groups_take(GArray *list, Standings *standings, CallLog *log, const char *source);
