/*
 * A SimAI, AICB or ASTRA-sim workload file as it was written: nothing is yet made of its policy or
 * names. Equal rows are held once, so a repeated micro-batch costs four bytes a row.
 */
#pragma once

#include "base/notes.h"
#include "base/text_reader.h"
#include "workload/file_parts.h"

typedef struct {
    char *name;
    FileHeader header;
    GPtrArray *distinct_rows; /* of FileRow * */
    GArray *order;            /* of uint32_t: for each row of the file, its index in the above */
    GStringChunk *row_names;
} WorkloadFile;

WorkloadFile *workload_file_read(TextReader *reader, Notes *notes, GError **error);

/* "-" is standard input. */
WorkloadFile *workload_file_load(const char *path, Progress *progress, Notes *notes,
                                 GError **error);

void workload_file_free(WorkloadFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkloadFile, workload_file_free)

static inline uint32_t workload_file_row_id(const WorkloadFile *file, uint32_t index)
{
    return g_array_index(file->order, uint32_t, index);
}

static inline const FileRow *workload_file_row(const WorkloadFile *file, uint32_t index)
{
    return file->distinct_rows->pdata[workload_file_row_id(file, index)];
}

static inline Place workload_file_header_place(const WorkloadFile *file)
{
    return (Place){file->name, file->header.line};
}

static inline bool policy_is_transformer(Policy policy)
{
    return policy == POLICY_TRANSFORMER || policy == POLICY_TRANSFORMER_FWD_IN_BCKWD;
}
