#include "step/row_ops.h"

#include "step/footprint.h"

/* How many pieces `tp` overlap cuts a collective and its matrix product into, as Transformer
 * Engine does by default. The last piece has nothing to hide behind. */
enum { TP_PIECES = 4 };
/* It gathers in a ring of copy engines, which one SM drives. */
enum { TP_GATHER_SMS = 1, TP_REDUCE_SMS = 16 };

static void emit_in_pieces(Emitter *emitter, int64_t compute_ns, const Op *transfer)
{
    double hidden = emitter->workload->tp_hidden_share;
    int64_t work_ns = (int64_t)((double)transfer->work_ns * hidden / (TP_PIECES - 1));
    int64_t latency_ns = (int64_t)((double)transfer->latency_ns * hidden / (TP_PIECES - 1));
    for (int64_t i = 0; i < TP_PIECES; i++) {
        emit_compute(emitter, transfer->account,
                     compute_ns * (i + 1) / TP_PIECES - compute_ns * i / TP_PIECES);
        bool is_last = i + 1 == TP_PIECES;
        Op *piece = emitter_next_op(emitter);
        *piece = *transfer;
        piece->work_ns = is_last ? transfer->work_ns - i * work_ns : work_ns;
        piece->latency_ns = is_last ? transfer->latency_ns - i * latency_ns : latency_ns;
        piece->opens_call = i == 0 && transfer->opens_call;
    }
}

static bool price(const RowOps *ops, const Row *row, Phase phase, Op *transfer)
{
    const Work *work = &row->work[phase];
    if (weight_sync_owns(row, phase) ||
        !emitter_price(ops->emitter, work->comm, row->delay_ns,
                       emitter_account(ops->emitter, row->line, phase), transfer))
        return false;
    transfer->work_ns -= (int64_t)((double)transfer->work_ns * (double)work->saved_share);
    if (work->held_sms > 0)
        transfer->footprint =
            footprint_on_sms(ops->emitter->comm, transfer->footprint, work->held_sms);
    return true;
}

/* Starts a collective that need not wait for compute. Returns the bit of its stream if it is left
 * running. CP's ring is built on overlap, so only `none` stops that. */
static uint32_t emit_early(const RowOps *ops, const Row *row, Phase phase)
{
    Op transfer;
    if (row->work[phase].start != START_EARLY || !price(ops, row, phase, &transfer))
        return 0;
    emit(ops->emitter, transfer);
    if (group_traffic(row->work[phase].comm.group) == TRAFFIC_CP
            ? ops->options->overlap != 0
            : step_overlaps(ops->options, OVERLAP_WG))
        return 1U << transfer.stream;
    emit_drain(ops->emitter, 1U << transfer.stream);
    return 0;
}

/* Computes, waits for the streams in `early`, and starts the collective that follows. Returns the
 * bit of its stream, or 0 if none started. */
static uint32_t emit_work(const RowOps *ops, const Row *row, Phase phase, uint32_t early)
{
    const Work *work = &row->work[phase];
    Op transfer;
    bool has_transfer = work->start == START_AFTER && price(ops, row, phase, &transfer);
    if (has_transfer && !early && step_overlaps(ops->options, OVERLAP_TP) &&
        work->comm.group != GROUP_ETP && group_traffic(work->comm.group) == TRAFFIC_TP) {
        transfer.footprint = footprint_on_sms(
            ops->emitter->comm, transfer.footprint,
            work->comm.kind == COLLECTIVE_ALL_GATHER ? TP_GATHER_SMS : TP_REDUCE_SMS);
        emit_in_pieces(ops->emitter, work->compute_ns, &transfer);
        return 1U << transfer.stream;
    }
    emit_pairable_compute(ops->emitter, emitter_account(ops->emitter, row->line, phase),
                          work->compute_ns,
                          phase < PHASE_WEIGHT_GRAD ? row->when_paired_ns[phase] : 0);
    emit_drain(ops->emitter, early);
    if (has_transfer)
        emit(ops->emitter, transfer);
    if (work->start == START_BEHIND && price(ops, row, phase, &transfer)) {
        emit(ops->emitter, transfer);
        emit(ops->emitter,
             (Op){.kind = OP_WAIT, .stream = transfer.stream, .count = ops->options->overlap != 0});
    }
    return has_transfer ? 1U << transfer.stream : 0;
}

static void emit_forward(const RowOps *ops, const Row *row)
{
    uint32_t early = emit_early(ops, row, PHASE_FORWARD);
    emit_drain(ops->emitter, emit_work(ops, row, PHASE_FORWARD, early));
}

/* The weight gradient does not need the sum of the input gradients, but it does need what an
 * all-gather or an all-to-all brings. */
static bool runs_beside_weight_grad(const RowOps *ops, const Row *row)
{
    CollectiveKind kind = row->work[PHASE_INPUT_GRAD].comm.kind;
    return step_overlaps(ops->options, OVERLAP_WG) &&
           (kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_REDUCE_SCATTER);
}

static uint32_t emit_weight_grad(const RowOps *ops, const Row *row)
{
    uint32_t gradient_stream = emit_work(ops, row, PHASE_WEIGHT_GRAD, 0);
    return step_overlaps(ops->options, OVERLAP_DP) ? 0 : gradient_stream;
}

/* Returns the streams that the next row must wait for. Where the two gradients are in different
 * passes, neither has the other's compute to hide its collectives behind. */
static uint32_t emit_backward(const RowOps *ops, const Row *row, PassKind kind)
{
    if (kind == PASS_WEIGHT_GRAD) {
        emit_drain(ops->emitter, emit_early(ops, row, PHASE_WEIGHT_GRAD));
        return emit_weight_grad(ops, row);
    }
    uint32_t early = emit_early(ops, row, PHASE_INPUT_GRAD);
    if (kind == PASS_INPUT_GRAD) {
        Row split = *row;
        split.work[PHASE_INPUT_GRAD].compute_ns += row->when_split_ns;
        return emit_work(ops, &split, PHASE_INPUT_GRAD, early);
    }
    early |= emit_early(ops, row, PHASE_WEIGHT_GRAD);
    uint32_t awaited = emit_work(ops, row, PHASE_INPUT_GRAD, early);
    if (!runs_beside_weight_grad(ops, row)) {
        emit_drain(ops->emitter, awaited);
        awaited = 0;
    }
    return awaited | emit_weight_grad(ops, row);
}

static uint32_t write_row(const RowOps *ops, const Row *row, PassKind kind)
{
    if (kind != PASS_FORWARD)
        return emit_backward(ops, row, kind);
    emit_forward(ops, row);
    return 0;
}

/* Returns the streams that the next row must wait for. */
static inline uint32_t emit_row(const RowOps *ops, const Row *row, PassKind kind)
{
    if (!ops->written)
        return write_row(ops, row, kind);
    WrittenRow *slot = written_rows_slot(ops->written, row, kind);
    if (!written_row_copy(slot, ops->emitter, row)) {
        uint32_t first = ops->emitter->ops->count;
        uint32_t awaited = write_row(ops, row, kind);
        *slot = (WrittenRow){row, {first, ops->emitter->ops->count - first}, awaited};
    }
    return slot->awaited;
}

void row_ops_forward(const RowOps *ops, Span rows, bool syncs_weights)
{
    for (uint32_t i = rows.first; i < span_end(rows) && !ops->emitter->is_full; i++) {
        if (syncs_weights)
            weight_sync_before_forward(ops->sync, rows, i);
        emit_row(ops, stage_row(ops->stage, i), PASS_FORWARD);
    }
}

void row_ops_backward(const RowOps *ops, Span rows, PassKind kind, bool syncs_weights)
{
    for (uint32_t i = span_end(rows); i-- > rows.first;) {
        if (syncs_weights && kind != PASS_WEIGHT_GRAD)
            weight_sync_before_backward(ops->sync, rows, i);
        if (kind != PASS_WEIGHT_GRAD)
            row_ops_forward(ops, stage_row(ops->stage, i)->replay, false);
        uint32_t awaited = emit_row(ops, stage_row(ops->stage, i), kind);
        if (syncs_weights && kind != PASS_INPUT_GRAD)
            weight_sync_after_backward(ops->sync, rows, i, ops->is_last_pass);
        emit_drain(ops->emitter, awaited);
    }
}
