/* A call and its communicator, as the callbacks hand them to the worker. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WORD_BYTES = 24, NAME_BYTES = 128, NO_PEER = -1 };

typedef enum {
    FUNC_ALL_REDUCE,
    FUNC_ALL_GATHER,
    FUNC_REDUCE_SCATTER,
    FUNC_BROADCAST,
    FUNC_REDUCE,
    FUNC_SEND,
    FUNC_RECV,
    FUNC_OTHER,
} Func;

extern const char *const func_names[FUNC_OTHER];

Func func_named(const char *name);

/* How far one run of numbers has come. Each is the highest number plus one. */
typedef struct {
    _Atomic uint64_t queued;
    _Atomic uint64_t started;
    _Atomic uint64_t ended;
    uint64_t written_sum; /* the worker's */
} Tally;

/* The host's clock less the GPU's: the least that was seen in this window and the one before. */
typedef struct {
    bool is_known;
    uint64_t window_ns;
    int64_t least_ns[2];
    int64_t written_ns;
} ClockOffset;

/* It is never freed, since NCCL's threads may use it after it is closed. */
typedef struct Communicator {
    uint64_t id;
    uint64_t index;
    int rank;
    int ranks;
    int nodes;
    char name[NAME_BYTES];
    Tally collectives[FUNC_SEND];
    Tally *peers; /* sends by peer, then receives; freed once it is closed and has no open call */
    atomic_bool has_peers;
    atomic_bool is_closed;
    _Atomic uint64_t open_calls;
    _Atomic uint64_t last_ended_group;
    struct Communicator *next;
    struct Communicator *made_before;
    /* The worker's. */
    bool is_written;
    bool is_leaving;
    unsigned listed_calls;
    ClockOffset clock;
} Communicator;

typedef enum {
    STATUS_WHOLE,
    STATUS_PARTIAL,
    STATUS_UNTIMED,
    STATUS_UNFINISHED,
    STATUS_QUEUED,
    STATUS_RUNNING,
} CallStatus;

/* 0 where it is not known. */
typedef struct {
    uint64_t start_ticks;
    uint64_t end_ticks;
    /* The first report of a channel, by both clocks. */
    uint64_t seen_ticks;
    uint64_t seen_ns;
} CallTimes;

typedef struct {
    Communicator *comm;
    Tally *tally; /* may be NULL; only for use while the call is open */
    uint64_t sequence;
    uint64_t group;
    uint64_t count;
    uint64_t queued_ns;
    CallTimes times;
    int peer;
    uint8_t channels; /* 0 where NCCL does not say */
    CallStatus status;
    char func[WORD_BYTES];
    char type[WORD_BYTES];
    char algorithm[WORD_BYTES];
    char protocol[WORD_BYTES];
} Call;

/* As one word of a file, cut to fit. `text` may be NULL. */
void word_copy(char *word, size_t size, const char *text);

static inline void raise_to(_Atomic uint64_t *highest, uint64_t value)
{
    uint64_t now = *highest;
    while (now < value && !atomic_compare_exchange_weak(highest, &now, value))
        continue;
}
