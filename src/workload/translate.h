/* What a file's row means: which ranks its policy gives to each column. */
#pragma once

#include "workload/faults.h"

/* How a file is to be read: all that the header, the flags and the defaults have settled. */
typedef struct {
    Layout layout;
    uint32_t chunks;
    bool is_folded;
    uint64_t pp_bytes;
    bool is_forward_only;
    bool gathers_shards; /* an all-gather's size is one rank's share, as in ASTRA-sim */
    Faults faults;
    unsigned repairs; /* a bit for each TrafficFault */
} FilePlan;

/* The work of the file's row of that index. Its place in a stage is left for the caller. */
Row translate_row(const WorkloadFile *file, const FilePlan *plan, uint32_t index);

/* Says which of the file's collectives take no time, and why. */
void translate_note_free_collectives(const WorkloadFile *file, const FilePlan *plan, Notes *notes);
