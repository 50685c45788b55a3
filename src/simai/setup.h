/* The flags and the header made into one whole job, with a note for each gap that is filled. */
#pragma once

#include "comm/busbw_table.h"
#include "simai/options.h"
#include "workload/file.h"

typedef struct {
    uint32_t gpus;
    uint32_t gpus_per_server;
    uint32_t tp;
    uint32_t ep;
    uint32_t pp;
    uint32_t dp;
    uint32_t vpp;
    uint32_t micro_batches;
    uint64_t pp_bytes;
    SimaiOverlap overlap;

    /* With a path (borrowed) bandwidths are manual, from the table; without, they are automatic. */
    const char *busbw_path;
    BusbwTable busbw;
    double nvlink_GiBps;
    double nic_GiBps;
    uint32_t nics_per_server;
} SimaiSetup;

/* First what the flags alone decide, so that a wrong call fails before a large file is read. */
bool simai_setup_cluster(const SimaiOptions *options, Notes *notes, SimaiSetup *setup,
                         GError **error);

bool simai_setup_layout(const WorkloadFile *file, Notes *notes, SimaiSetup *setup, GError **error);

/* The row that SimAI leaves out of the bubble, and with which AICB starts a micro-batch. */
static inline bool simai_row_is_embedding(const FileRow *row)
{
    return g_str_equal(row->name, "embedding_layer");
}
