/* A stage repeats its rows for each layer, for its first and last pass, and in replays. The ops of
 * a row that is like an earlier one are copied, and need not be worked out again. */
#pragma once

#include "step/emitter.h"
#include "step/schedule.h"

enum { WRITTEN_ROW_BITS = 6 };

typedef struct {
    const Row *row;
    Span ops;
    uint32_t awaited; /* the streams that the next row must wait for, a bit each */
} WrittenRow;

/* Of one stage of one lane, by hash: a new row takes the place of an old one. Starts zeroed. */
typedef struct {
    WrittenRow slots[1 << WRITTEN_ROW_BITS][PASS_KIND_COUNT];
} WrittenRows;

static inline WrittenRow *written_rows_slot(WrittenRows *written, const Row *row, PassKind kind)
{
    const Work *work = &row->work[kind == PASS_FORWARD ? PHASE_FORWARD : PHASE_INPUT_GRAD];
    uint64_t key = (uint64_t)work->compute_ns * 31 + work->comm.bytes + work->comm.kind;
    return &written->slots[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WRITTEN_ROW_BITS)][kind];
}

/* Writes its ops again, on the accounts of `row`; false if that is not like it. */
static inline bool written_row_copy(const WrittenRow *earlier, Emitter *emitter, const Row *row)
{
    if (!earlier->row || !rows_work_alike(earlier->row, row))
        return false;
    OpList *ops = emitter->ops;
    uint32_t count = earlier->ops.count;
    if (count > ops->capacity - ops->count && !emitter_make_room(emitter, count))
        return true;
    uint32_t shift = (row->line - earlier->row->line) * PHASE_COUNT;
    const Op *from = ops->at + earlier->ops.first;
    Op *to = ops->at + ops->count;
    for (uint32_t i = 0; i < count; i++) {
        to[i] = from[i];
        if (to[i].kind == OP_COMPUTE || to[i].kind == OP_TRANSFER)
            to[i].account += shift;
    }
    ops->count += count;
    return true;
}
