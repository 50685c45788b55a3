#include "step/row_ops.h"

/* How many pieces `tp` overlap cuts a collective and its matrix product into, as Transformer
 * Engine does by default. The last piece has nothing to hide behind. */
enum { TP_PIECES = 4 };

static int64_t piece_of(int64_t whole, int64_t piece)
{
    return whole * (piece + 1) / TP_PIECES - whole * piece / TP_PIECES;
}

static void emit_in_pieces(Emitter *emitter, int64_t compute_ns, Op transfer)
{
    for (int64_t i = 0; i < TP_PIECES; i++) {
        Op piece = transfer;
        piece.work_ns = piece_of(transfer.work_ns, i);
        piece.latency_ns = piece_of(transfer.latency_ns, i);
        piece.opens_call = i == 0;
        emit_compute(emitter, transfer.account, piece_of(compute_ns, i));
        emit(emitter, piece);
    }
}

/* Computes, and starts the collective. Returns the bit of its stream, or 0 if none started. */
static uint32_t emit_work(const RowOps *ops, const Row *row, Phase phase)
{
    const Work *work = &row->work[phase];
    uint32_t account = emitter_account(ops->emitter, row->line, phase);
    Op transfer;
    if (weight_sync_owns(row, phase) ||
        !emitter_price(ops->emitter, work->comm, row->delay_ns, account, &transfer)) {
        emit_compute(ops->emitter, account, work->compute_ns);
        return 0;
    }
    if (step_overlaps(ops->options, OVERLAP_TP) && group_traffic(work->comm.group) == TRAFFIC_TP) {
        emit_in_pieces(ops->emitter, work->compute_ns, transfer);
    } else {
        emit_compute(ops->emitter, account, work->compute_ns);
        emit(ops->emitter, transfer);
    }
    return 1U << transfer.stream;
}

void row_ops_forward(const RowOps *ops, Span rows, bool awaits_weights)
{
    for (uint32_t i = rows.first; i < span_end(rows) && !ops->emitter->is_full; i++) {
        if (awaits_weights)
            weight_sync_emit_wait(ops->sync, i);
        emit_drain(ops->emitter, emit_work(ops, stage_row(ops->stage, i), PHASE_FORWARD));
    }
}

/* The weight gradient does not need the sum of the input gradients, but it does need what an
 * all-gather or an all-to-all brings. */
static bool runs_beside_weight_grad(const RowOps *ops, const Row *row)
{
    CollectiveKind kind = row->work[PHASE_INPUT_GRAD].comm.kind;
    return step_overlaps(ops->options, OVERLAP_WG) &&
           (kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_REDUCE_SCATTER);
}

static void emit_backward(const RowOps *ops, const Row *row, bool reduces_gradients)
{
    row_ops_forward(ops, row->replay, false);
    uint32_t awaited = emit_work(ops, row, PHASE_INPUT_GRAD);
    if (!runs_beside_weight_grad(ops, row)) {
        emit_drain(ops->emitter, awaited);
        awaited = 0;
    }
    uint32_t gradient_stream = emit_work(ops, row, PHASE_WEIGHT_GRAD);
    if (!step_overlaps(ops->options, OVERLAP_DP))
        awaited |= gradient_stream;
    if (reduces_gradients)
        weight_sync_emit_bucket(ops->sync, row);
    emit_drain(ops->emitter, awaited);
}

void row_ops_backward(const RowOps *ops, Span rows, bool reduces_gradients)
{
    for (uint32_t i = span_end(rows); i > rows.first; i--)
        emit_backward(ops, stage_row(ops->stage, i - 1), reduces_gradients);
}
