/* Finds the micro-batches that a file writes out one after another, and keeps one of each kind. */
#pragma once

#include "workload/file.h"

/* Spans count the file's rows. */
typedef struct {
    Span body; /* all the micro-batches; the rows before and after it run once */
    uint32_t micro_batches;
    GArray *variants;   /* of Span: the first micro-batch of each kind */
    GArray *variant_of; /* of uint32_t, by micro-batch */
    uint32_t held_rows; /* the rows that run once, and those of the variants */
} Folding;

/* With `is_one_pass`, the body is one micro-batch whatever its names. */
Folding *folding_new(const WorkloadFile *file, bool is_one_pass, Notes *notes, GError **error);
void folding_free(Folding *folding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folding, folding_free)
