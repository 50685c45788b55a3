/* What the engine runs. It knows streams, links and messages, and nothing of transformers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ENGINE_STREAMS = 19, ENGINE_LINKS = 4 };

#define NO_CHANNEL UINT32_MAX
#define NEVER_NS INT64_MAX

/* A rank's compute stream takes ops in order. */
typedef enum {
    OP_COMPUTE,  /* works for `work_ns` */
    OP_TRANSFER, /* queues a transfer on `stream`, and goes on at once */
    OP_WAIT,     /* until no more than `count` transfers are left on `stream` */
    OP_WAIT_NTH, /* until `stream` has finished `count` transfers since the start */
    OP_DRAIN,    /* until every one of `streams` is empty */
    OP_RECEIVE,  /* until a message is there on `channel`, and takes it */
    OP_BARRIER,  /* until every rank is at a barrier */
} OpKind;

enum { FOOTPRINT_PARTS = 50000 };

/* What a transfer takes of its GPU while it holds its link, in FOOTPRINT_PARTS. */
typedef struct {
    uint16_t sms;
    uint16_t hbm; /* of the bandwidth; 1/k of this where k transfers share the link */
} Footprint;

/* The share of its speed that compute loses where so many parts are taken. */
static inline double footprint_loss(double sms, double hbm)
{
    if (sms >= FOOTPRINT_PARTS || hbm >= FOOTPRINT_PARTS)
        return 1;
    return 1 - (1 - sms * (1.0 / FOOTPRINT_PARTS)) * (1 - hbm * (1.0 / FOOTPRINT_PARTS));
}

typedef struct {
    int64_t work_ns;    /* of a transfer: with its link to itself */
    int64_t latency_ns; /* comes first, and holds no link */
    uint32_t account;   /* the index of the Tally that its time goes to */
    union {
        uint32_t channel; /* a transfer's end puts a message there, unless it is NO_CHANNEL */
        uint32_t count;
        uint32_t streams;   /* a bit each */
        uint32_t paired_ns; /* for whoever joins two routines: what compute then gains */
    };
    Footprint footprint;
    OpKind kind : 8;
    uint8_t stream;
    uint8_t link;
    bool opens_call : 1; /* false for the later pieces of a collective that is cut up */
    bool meets : 1;      /* starts only once the rank's whole cohort has come to it */
} Op;

/* What it takes with nothing beside it. */
static inline double op_time_ns(Op op)
{
    return (double)(op.work_ns + op.latency_ns);
}

static inline bool transfer_is_shared(const Op *op)
{
    return op->channel != NO_CHANNEL || op->meets;
}

/* Whether it is a transfer that the next op, which comes before `end`, waits for. */
static inline bool is_awaited_transfer(const Op *op, const Op *end)
{
    return op->kind == OP_TRANSFER && op + 1 < end && op[1].kind == OP_DRAIN &&
           op[1].streams & 1U << op->stream;
}

/* Whether an op concerns its own rank alone, and goes the same way wherever it starts. */
static inline bool op_is_local(const Op *op)
{
    return op->kind == OP_COMPUTE || op->kind == OP_WAIT || op->kind == OP_DRAIN ||
           (op->kind == OP_TRANSFER && !transfer_is_shared(op));
}

typedef struct {
    int64_t compute_ns;
    int64_t comm_ns;    /* from the head of its stream to its end */
    int64_t exposed_ns; /* the idle time of the compute stream that its end ended */
    int64_t slowed_ns;  /* what it added to the compute beside it, of any account */
    int64_t calls;
} Tally;
