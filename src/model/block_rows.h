/* A block's rows, from its operators: their times, their replay, and the wait for the host. */
#pragma once

#include "comm/comm.h"
#include "model/block.h"
#include "model/recompute.h"
#include "step/solo.h"

/* What serves all the blocks of one layout. */
typedef struct {
    Workload frame;
    Emitter emitter;
    Solo *solo;
    bool times_split; /* without it, rows are wrong where the backward pass is split */
    bool times_pairs; /* likewise, for passes that run in pairs */
} RowTools;

/* The rows will be right for any schedule, and for the layout's own overlap. */
void row_tools_init(RowTools *tools, const Training *training, const Comm *comm);
void row_tools_clear(RowTools *tools);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowTools, row_tools_clear)

/* `clock` is what the GPU sustains under these operators. It is worked out where it is 0. */
void block_add_rows(Block *block, const Operators *ops, Replay replay, RowTools *tools,
                    double *clock);
