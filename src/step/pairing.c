#include "step/pairing.h"

#include "step/footprint.h"

/* A layer has two exchanges in each direction. */
enum { EXCHANGES_TO_PUT_OFF = 2 };

/* One of the two passes. */
typedef struct {
    Span left;           /* its ops that are not yet written */
    const Op *even_ops;  /* see PassToPair; from the first of those on */
    double left_ns;      /* their times, one after another */
    double exchanged_ns; /* when its last collective over the experts is expected to end */
    uint32_t blocking;   /* its streams of TP and CP that are busy, a bit each */
    /* Of uint32_t, for each of its transfers: how many the pair had started, that one included.
     * NULL until there is one. */
    GArray *started[ENGINE_STREAMS];
} Side;

typedef struct {
    Op op;
    double time_ns;
    guint exchanges; /* that its side had started by then */
} PutOff;

typedef struct {
    Emitter *emitter;
    double slowed_speed; /* of compute beside the latest exchange */
    uint32_t started[ENGINE_STREAMS];
    double now_ns;
    double exchanged_ns;
    GArray *put_off; /* of PutOff, oldest first */
} Pairing;

/* It lasts until the next op is written. */
static const Op *op_at(const Pairing *pairing, uint32_t index)
{
    return &pairing->emitter->ops->at[index];
}

static int64_t paired_work_ns(const Op *op)
{
    return op->work_ns + (op->kind == OP_COMPUTE ? op->paired_ns : 0);
}

static double paired_time_ns(const Op *op)
{
    return (double)(paired_work_ns(op) + op->latency_ns);
}

/* The first of the ops that a side has left. */
static const Op *planned_ops(const Pairing *pairing, const Side *side)
{
    return side->even_ops ? side->even_ops : op_at(pairing, side->left.first);
}

static uint32_t started_count(const Side *side, uint8_t stream)
{
    return side->started[stream] ? side->started[stream]->len : 0;
}

/* A side must not wait for the transfers that the other has started since its own. */
static void emit_own_wait(const Pairing *pairing, const Side *side, uint8_t stream, uint32_t left)
{
    const GArray *own = side->started[stream];
    uint32_t all = pairing->started[stream];
    uint32_t own_count = started_count(side, stream);
    uint32_t count = left < own_count ? all - g_array_index(own, uint32_t, own_count - 1 - left)
                                      : all + (left - own_count);
    *emitter_next_op(pairing->emitter) = (Op){.kind = OP_WAIT, .stream = stream, .count = count};
}

static void take_compute(Pairing *pairing, Op op, double time_ns)
{
    double beside_ns =
        CLAMP(pairing->exchanged_ns - pairing->now_ns, 0, time_ns / pairing->slowed_speed);
    pairing->now_ns += time_ns + beside_ns * (1 - pairing->slowed_speed);
    emit(pairing->emitter, op);
}

static void take_oldest_put_off(Pairing *pairing)
{
    const PutOff *oldest = &g_array_index(pairing->put_off, PutOff, 0);
    take_compute(pairing, oldest->op, oldest->time_ns);
    g_array_remove_index(pairing->put_off, 0);
}

static bool needs_weight_grads(const Pairing *pairing, Op transfer)
{
    const GArray *put_off = pairing->put_off;
    bool is_for_weights =
        transfer.stream < GROUP_COUNT && group_traffic(transfer.stream) == TRAFFIC_DP;
    return put_off->len > 0 &&
           (is_for_weights ||
            g_array_index(put_off, PutOff, put_off->len - 1).op.account == transfer.account);
}

static void take_transfer(Pairing *pairing, Side *side, Op op, double time_ns, Footprint footprint)
{
    while (needs_weight_grads(pairing, op))
        take_oldest_put_off(pairing);
    emit(pairing->emitter, op);
    pairing->started[op.stream]++;
    if (!side->started[op.stream])
        side->started[op.stream] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_val(side->started[op.stream], pairing->started[op.stream]);
    Traffic traffic = op.stream < GROUP_COUNT ? group_traffic(op.stream) : TRAFFIC_PP;
    if (traffic == TRAFFIC_EP) {
        pairing->exchanged_ns = MAX(pairing->exchanged_ns, pairing->now_ns) + time_ns;
        side->exchanged_ns = pairing->exchanged_ns;
        pairing->slowed_speed = 1 - footprint_lone_loss(pairing->emitter->comm, footprint);
    } else if (traffic == TRAFFIC_TP || traffic == TRAFFIC_CP) {
        side->blocking |= 1U << op.stream;
        pairing->now_ns += time_ns;
    }
}

static void take_drain(Pairing *pairing, Side *side, Op op)
{
    for (uint32_t left = op.streams; left; left &= left - 1)
        emit_own_wait(pairing, side, (uint8_t)__builtin_ctz(left), 0);
    side->blocking &= ~op.streams;
    if (op.streams & 1U << GROUP_EP)
        pairing->now_ns = MAX(pairing->now_ns, side->exchanged_ns);
}

static void take_op(Pairing *pairing, Side *side)
{
    Op op = *op_at(pairing, side->left.first);
    op.work_ns = paired_work_ns(&op);
    const Op *planned = planned_ops(pairing, side);
    double time_ns = paired_time_ns(planned);
    side->left = (Span){side->left.first + 1, side->left.count - 1};
    side->left_ns -= time_ns;
    if (side->even_ops)
        side->even_ops++;
    /* One that runs beside a collective of TP stays there. */
    if (op.kind == OP_COMPUTE && op.account % PHASE_COUNT == PHASE_WEIGHT_GRAD && !side->blocking)
        g_array_append_vals(pairing->put_off, &(PutOff){op, time_ns, started_count(side, GROUP_EP)},
                            1);
    else if (op.kind == OP_COMPUTE)
        take_compute(pairing, op, time_ns);
    else if (op.kind == OP_TRANSFER)
        take_transfer(pairing, side, op, time_ns, planned->footprint);
    else if (op.kind == OP_DRAIN)
        take_drain(pairing, side, op);
    else if (op.kind == OP_WAIT)
        emit_own_wait(pairing, side, op.stream, op.count);
    else
        emit(pairing->emitter, op);
}

static bool awaits_exchange(const Pairing *pairing, const Side *side)
{
    if (side->left.count == 0)
        return false;
    const Op *next = op_at(pairing, side->left.first);
    return next->kind == OP_DRAIN && next->streams & 1U << GROUP_EP;
}

/* When a side can take its next op. */
static double ready_ns(const Pairing *pairing, const Side *side)
{
    if (side->left.count == 0)
        return G_MAXDOUBLE;
    return MAX(awaits_exchange(pairing, side) ? side->exchanged_ns : 0, pairing->now_ns);
}

/* Once both can go on, the longer pass has the right of way. */
static bool gives_way(const Pairing *pairing, const Side *side, const Side *other)
{
    if (side->left.count > 0 && side->blocking)
        return false;
    if (ready_ns(pairing, other) < ready_ns(pairing, side))
        return true;
    return ready_ns(pairing, other) <= pairing->now_ns && awaits_exchange(pairing, other) &&
           other->left_ns > side->left_ns && op_at(pairing, side->left.first)->kind == OP_COMPUTE;
}

static void interleave(Pairing *pairing, Side *sides)
{
    const GArray *put_off = pairing->put_off;
    for (size_t at = 0; sides[0].left.count + sides[1].left.count + put_off->len > 0;) {
        at ^= gives_way(pairing, &sides[at], &sides[!at]);
        bool is_due =
            put_off->len > 0 && !sides[at].blocking &&
            (ready_ns(pairing, &sides[at]) > pairing->now_ns ||
             started_count(&sides[1], GROUP_EP) - g_array_index(put_off, PutOff, 0).exchanges >
                 EXCHANGES_TO_PUT_OFF);
        if (is_due || sides[at].left.count == 0)
            take_oldest_put_off(pairing);
        else
            take_op(pairing, &sides[at]);
    }
}

void pairing_emit(Emitter *emitter, PassToPair forward, PassToPair backward)
{
    g_autoptr(GArray) put_off = g_array_new(FALSE, FALSE, sizeof(PutOff));
    Pairing pairing = {emitter, 1, .put_off = put_off};
    Side sides[] = {{forward.ops, forward.even_ops}, {backward.ops, backward.even_ops}};
    for (Side *side = sides; side < sides + G_N_ELEMENTS(sides); side++) {
        const Op *planned = planned_ops(&pairing, side);
        for (uint32_t i = 0; i < side->left.count; i++)
            side->left_ns += paired_time_ns(&planned[i]);
    }
    interleave(&pairing, sides);
    for (Side *side = sides; side < sides + G_N_ELEMENTS(sides); side++)
        for (size_t stream = 0; stream < ENGINE_STREAMS; stream++)
            g_clear_pointer(&side->started[stream], g_array_unref);
}
