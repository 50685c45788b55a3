/* Lists of node and GPU counts, as the allocations that they stand for. */
#pragma once

#include "cluster/allocation.h"

enum { LIMIT_SHAPES = 1024 };

/* Each list is like "2,4,8", or NULL. */
typedef struct {
    char *cluster;
    GPtrArray *overrides;
    char *nodes;
    char *gpus;
    char *gpus_per_node;
} ShapeListOptions;

extern const Field shape_list_fields[];

/* An array of AllocationOptions, which borrow from `options`: one for every combination, except
 * that lists of both nodes and GPUs go in pairs. */
GArray *shape_list_expand(const ShapeListOptions *options, GError **error);
