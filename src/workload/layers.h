/* Finds the layers in one micro-batch of a file, and cuts them into the parts of a pipeline. */
#pragma once

#include "workload/file.h"

typedef struct {
    uint32_t rows;   /* that belong to layers: not the embedding, head or loss */
    uint32_t layers; /* 0 where the names do not show them */
} LayerCount;

LayerCount layers_count(const WorkloadFile *file, Span micro_batch);

typedef struct {
    uint32_t part;
    float bucket; /* see Row */
} RowPlace;

/* A place for each row of the micro-batch, in an array that the caller frees. The cuts fall between
 * layers where there are enough of them, and otherwise at equal compute time. */
RowPlace *layers_cut(const WorkloadFile *file, Span micro_batch, uint32_t parts);
