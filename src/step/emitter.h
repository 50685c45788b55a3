/* Writes the engine's ops for one stage at a time, pricing collectives as it goes. */
#pragma once

#include "comm/comm.h"
#include "engine/op.h"
#include "step/lanes.h"

enum { PRICE_CACHE_SIZE = 64 };

/* Each group has a stream; sends to earlier stages have one more. */
enum { STREAM_PP_BACKWARD = GROUP_COUNT, ALL_STREAMS = (1 << (GROUP_COUNT + 1)) - 1 };

typedef struct {
    CommCall call;
    CommCost cost;
    Op transfer; /* where no NIC is slow; zeroed until it is needed */
} Price;

typedef struct {
    Op *at;
    uint32_t count;
    uint32_t capacity;
} OpList;

/* With room, so that even an empty one has an array to point into. */
static inline OpList op_list_new(void)
{
    return (OpList){g_new(Op, 1), .capacity = 1};
}

void op_list_reserve(OpList *ops, uint64_t capacity);

static inline void op_list_clear(OpList *ops)
{
    g_clear_pointer(&ops->at, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OpList, op_list_clear)

/* Starts zeroed, but for the members above `stage`. */
typedef struct {
    const Workload *workload;
    const Comm *comm;
    Notes *notes;
    OpList *ops;
    const Lanes *lanes; /* NULL where no rank is slow */
    uint32_t lane;

    uint32_t stage;
    uint32_t first_account;
    Pace pace;
    double stage_nic_factor;
    GroupShape shapes[GROUP_COUNT]; /* of no ranks until they are needed */
    Price prices[PRICE_CACHE_SIZE];
    bool is_full; /* ops were dropped at the limit */
    Op dropped;
} Emitter;

/* A stage's accounts: one for each phase of each line, then those of these two lines. */
enum { LINE_PP_SEND, LINE_PP_RECEIVE, PP_LINES };

void emitter_begin_stage(Emitter *emitter, uint32_t stage, uint32_t first_account);

static inline uint32_t emitter_account(const Emitter *emitter, uint32_t line, Phase phase)
{
    return emitter->first_account + line * PHASE_COUNT + phase;
}

/* For so many more ops. False at the limit. */
bool emitter_make_room(Emitter *emitter, uint32_t count);

/* The place for one more op. Building it there is faster than copying it in. */
static inline Op *emitter_next_op(Emitter *emitter)
{
    if (G_LIKELY(emitter->ops->count < emitter->ops->capacity) || emitter_make_room(emitter, 1))
        return &emitter->ops->at[emitter->ops->count++];
    return &emitter->dropped;
}

static inline void emit(Emitter *emitter, Op op)
{
    *emitter_next_op(emitter) = op;
}

void emit_compute(Emitter *emitter, uint32_t account, int64_t time_ns);

/* Compute that takes `paired_ns` longer once its pass is paired with another. */
void emit_pairable_compute(Emitter *emitter, uint32_t account, int64_t time_ns, int64_t paired_ns);

/* Waits until the streams, a bit each, are empty. */
static inline void emit_drain(Emitter *emitter, uint32_t streams)
{
    if (streams != 0)
        *emitter_next_op(emitter) = (Op){.kind = OP_DRAIN, .streams = streams};
}

/* The op that starts a collective, lengthened by `delay_ns`; false for one that is free. */
bool emitter_price(Emitter *emitter, Collective collective, int64_t delay_ns, uint32_t account,
                   Op *op);

/* The op that sends one pipeline message to another stage. Stream and channel are left open. */
Op emitter_price_send(Emitter *emitter, uint32_t to_stage, uint32_t account);
