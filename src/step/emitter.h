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
} Price;

/* Starts zeroed, but for the members above `stage`. */
typedef struct {
    const Workload *workload;
    const Comm *comm;
    Notes *notes;
    GArray *ops;        /* of Op */
    const Lanes *lanes; /* NULL where no rank is slow */
    uint32_t lane;

    uint32_t stage;
    uint32_t first_account;
    Pace pace;
    double stage_nic_factor;
    GroupShape shapes[GROUP_COUNT]; /* of no ranks until they are needed */
    Price prices[PRICE_CACHE_SIZE];
    bool is_full; /* ops were dropped at the limit */
} Emitter;

/* A stage's accounts: one for each phase of each line, then those of these two lines. */
enum { LINE_PP_SEND, LINE_PP_RECEIVE, PP_LINES };

void emitter_begin_stage(Emitter *emitter, uint32_t stage, uint32_t first_account);

static inline uint32_t emitter_account(const Emitter *emitter, uint32_t line, Phase phase)
{
    return emitter->first_account + line * PHASE_COUNT + phase;
}

void emit(Emitter *emitter, Op op);
void emit_compute(Emitter *emitter, uint32_t account, int64_t time_ns);

/* Compute that takes `paired_ns` longer once its pass is paired with another. */
void emit_pairable_compute(Emitter *emitter, uint32_t account, int64_t time_ns, int64_t paired_ns);

/* Waits until the streams, a bit each, are empty. */
void emit_drain(Emitter *emitter, uint32_t streams);

/* The op that starts a collective, lengthened by `delay_ns`; false for one that is free. */
bool emitter_price(Emitter *emitter, Collective collective, int64_t delay_ns, uint32_t account,
                   Op *op);

/* The op that sends one pipeline message to another stage. Stream and channel are left open. */
Op emitter_price_send(Emitter *emitter, uint32_t to_stage, uint32_t account);
