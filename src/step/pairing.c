#include "step/pairing.h"

/* One of the two passes. */
typedef struct {
    Span left; /* its ops that are not yet written */
    /* Of uint32_t, for each of its transfers: how many the pair had started, that one included. */
    GArray *started[ENGINE_STREAMS];
} Side;

typedef struct {
    Emitter *emitter;
    uint32_t started[ENGINE_STREAMS];
} Pairing;

/* A side must not wait for the transfers that the other has started since its own. */
static void emit_own_wait(const Pairing *pairing, const Side *side, uint8_t stream, uint32_t left)
{
    const GArray *own = side->started[stream];
    uint32_t all = pairing->started[stream];
    uint32_t count = left < own->len ? all - g_array_index(own, uint32_t, own->len - 1 - left)
                                     : all + (left - own->len);
    emit(pairing->emitter, (Op){.kind = OP_WAIT, .stream = stream, .count = count});
}

static void take_turn(Pairing *pairing, Side *side)
{
    while (side->left.count > 0) {
        Op op = g_array_index(pairing->emitter->ops, Op, side->left.first);
        side->left = (Span){side->left.first + 1, side->left.count - 1};
        if (op.kind == OP_WAIT)
            emit_own_wait(pairing, side, op.stream, op.count);
        else if (op.kind != OP_DRAIN)
            emit(pairing->emitter, op);
        for (uint8_t stream = 0; op.kind == OP_DRAIN && stream < ENGINE_STREAMS; stream++)
            if (op.streams & 1U << stream)
                emit_own_wait(pairing, side, stream, 0);
        if (op.kind != OP_TRANSFER)
            continue;
        pairing->started[op.stream]++;
        g_array_append_val(side->started[op.stream], pairing->started[op.stream]);
        if (op.stream == GROUP_EP)
            return;
    }
}

void pairing_emit(Emitter *emitter, Span forward, Span backward)
{
    Pairing pairing = {emitter};
    Side sides[] = {{forward}, {backward}};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        for (size_t stream = 0; stream < ENGINE_STREAMS; stream++)
            sides[i].started[stream] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    while (sides[0].left.count + sides[1].left.count > 0) {
        take_turn(&pairing, &sides[0]);
        take_turn(&pairing, &sides[1]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        for (size_t stream = 0; stream < ENGINE_STREAMS; stream++)
            g_array_unref(sides[i].started[stream]);
}
