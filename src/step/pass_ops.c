#include "step/pass_ops.h"

static uint32_t channel_into(const Emitter *emitter, uint32_t position, PassKind direction)
{
    return emitter->lane * lane_channel_count(emitter->workload) + position * PASS_DIRECTIONS +
           direction;
}

static uint32_t message_account(const RowOps *ops, uint32_t pp_line, PassKind direction)
{
    return emitter_account(ops->emitter, ops->stage->line_count + pp_line,
                           direction == PASS_FORWARD ? PHASE_FORWARD : PHASE_INPUT_GRAD);
}

/* Whether a neighbouring position exists, and is on another stage. */
static bool is_remote(const RowOps *ops, uint32_t position)
{
    const Workload *workload = ops->emitter->workload;
    return position < workload_position_count(workload) &&
           workload_stage_at(workload, position) != ops->emitter->stage;
}

static void emit_send(const RowOps *ops, uint32_t to_position, PassKind direction)
{
    Emitter *emitter = ops->emitter;
    uint32_t to_stage = workload_stage_at(emitter->workload, to_position);
    Op send = emitter_price_send(emitter, to_stage, message_account(ops, LINE_PP_SEND, direction));
    bool goes_down =
        emitter->workload->is_folded ? to_stage > emitter->stage : direction == PASS_FORWARD;
    send.stream = goes_down ? GROUP_PP : STREAM_PP_BACKWARD;
    send.channel = channel_into(emitter, to_position, direction);
    emit(emitter, send);
    if (!step_overlaps(ops->options, OVERLAP_PP))
        emit_drain(emitter, 1U << send.stream);
}

bool pass_ops_differ(const RowOps *ops, PassRole role)
{
    if (role.is_last && ops->stage->loss.count > 0)
        return true;
    return role.kind == PASS_FORWARD ? role.is_first && weight_sync_gathers_in_buckets(ops->sync)
                                     : role.is_last && weight_sync_reduces_in_buckets(ops->sync);
}

/* The stage before waits for the message, and nothing for the chunk's last bucket. So that leaves
 * second, rather than take the link from the send. */
static void emit_last_backward(const RowOps *ops, Span rows, uint32_t target)
{
    row_ops_backward(ops, (Span){rows.first + 1, rows.count - 1}, PASS_BACKWARD, true);
    row_ops_backward(ops, (Span){rows.first, 1}, PASS_BACKWARD, false);
    emit_send(ops, target, PASS_BACKWARD);
    weight_sync_after_backward(ops->sync, rows, rows.first, true);
}

void pass_ops_emit(const RowOps *ops, PassRole role)
{
    Emitter *emitter = ops->emitter;
    const Workload *workload = emitter->workload;
    bool is_forward = role.kind == PASS_FORWARD;
    bool has_messages = role.kind != PASS_WEIGHT_GRAD;
    uint32_t position = workload_position(workload, emitter->stage, role.chunk);
    /* Before position 0, these wrap to one that does not exist. */
    uint32_t source = is_forward ? position - 1 : position + 1;
    uint32_t target = is_forward ? position + 1 : position - 1;
    Span rows = workload_chunk(workload, ops->stage, role.variant, role.chunk);
    bool has_loss = role.is_last && position + 1 == workload_position_count(workload);
    Span loss = has_loss ? ops->stage->loss : (Span){0};

    if (has_messages && is_remote(ops, source))
        emit(emitter, (Op){.kind = OP_RECEIVE,
                           .channel = channel_into(emitter, position, pass_direction(role.kind))});
    if (is_forward) {
        row_ops_forward(ops, rows, role.is_first || workload->gathers_every_pass);
        row_ops_forward(ops, loss, false);
    } else {
        RowOps pass = *ops;
        pass.is_last_pass = role.is_last;
        row_ops_backward(ops, loss, role.kind, false);
        if (role.kind == PASS_BACKWARD && role.is_last && rows.count > 0 &&
            !workload->gathers_backward && is_remote(ops, target) &&
            weight_sync_reduces_in_buckets(ops->sync)) {
            emit_last_backward(&pass, rows, target);
            return;
        }

        row_ops_backward(&pass, rows, role.kind,
                         role.is_last || workload->reduces_every_pass ||
                             workload->gathers_backward);
    }
    if (has_messages && is_remote(ops, target))
        emit_send(ops, target, pass_direction(role.kind));
}

void pass_ops_emit_opening(const RowOps *ops)
{
    weight_sync_emit_gathers(ops->sync);
    row_ops_forward(ops, ops->stage->frame, false);
}

void pass_ops_emit_closing(const RowOps *ops)
{
    row_ops_backward(ops, ops->stage->frame, PASS_BACKWARD, false);
    weight_sync_emit_reductions(ops->sync);
    emit_drain(ops->emitter, ALL_STREAMS);
}

void pass_ops_emit_optimizer(const RowOps *ops)
{
    emit(ops->emitter, (Op){.kind = OP_BARRIER});
    row_ops_forward(ops, ops->stage->optimizer, false);
    row_ops_backward(ops, ops->stage->optimizer, PASS_BACKWARD, false);
    emit_drain(ops->emitter, ALL_STREAMS);
}

void pass_ops_describe_channels(const RowOps *ops, Channel *channels)
{
    const Emitter *emitter = ops->emitter;
    const Workload *workload = emitter->workload;
    for (uint32_t chunk = 0; chunk < workload->chunks; chunk++) {
        uint32_t position = workload_position(workload, emitter->stage, chunk);
        for (PassKind direction = 0; direction <= PASS_BACKWARD; direction++)
            channels[channel_into(emitter, position, direction)] =
                (Channel){emitter->lane * workload->layout.pp + emitter->stage,
                          message_account(ops, LINE_PP_RECEIVE, direction)};
    }
}
