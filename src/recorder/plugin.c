/* The tables that NCCL and RCCL look for. Whatever happens, every function reports success. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "recorder/summary.h"
#include "recorder/system.h"
#include "recorder/worker.h"

/* NULL where it could not start, and in a forked child, which has no worker. */
static _Atomic(Recorder *) the_recorder;

/* They are kept on purpose, and this chain tells the job's leak checker so. */
static _Atomic(Communicator *) newest_comm;

/* The context of a communicator that is not recorded. NCCL would not finalize a null one. */
static Communicator unrecorded;

/* What NCCL holds is a number with one of these in its lowest bits, and never an address. */
typedef enum { TAG_GROUP = 1, TAG_CALL, TAG_CHANNEL } Tag;
enum { TAG_BITS = 2, TAG_MASK = 3 };

static void *tagged(uintptr_t value, Tag tag)
{
    return value ? (void *)(value | tag) : NULL;
}

static uintptr_t untagged(const void *handle, Tag tag)
{
    return ((uintptr_t)handle & TAG_MASK) == tag ? (uintptr_t)handle - tag : 0;
}

static void on_fork_in_child(void)
{
    the_recorder = NULL;
}

static void on_process_exit(void)
{
    Recorder *recorder = the_recorder;
    if (!recorder)
        return;
    recorder->is_exiting = true;
    worker_flush(recorder);
}

static void start_recorder(void)
{
    Recorder *recorder = system_reserve(sizeof *recorder);
    if (!recorder || pthread_atfork(NULL, NULL, on_fork_in_child) != 0 ||
        atexit(on_process_exit) != 0)
        return;
    settings_read(&recorder->settings);
    if (worker_start(recorder))
        the_recorder = recorder;
}

static void say_nothing(int level, unsigned long subsystems, const char *file, int line,
                        const char *format, ...)
{
    (void)level, (void)subsystems, (void)file, (void)line, (void)format;
}

static Communicator *new_comm(int ranks, int rank)
{
    Communicator *comm = rank >= 0 && rank < ranks ? calloc(1, sizeof *comm) : NULL;
    if (comm && !(comm->peers = calloc(2 * (size_t)ranks, sizeof *comm->peers))) {
        free(comm);
        return NULL;
    }
    return comm;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the mask is written, by a builtin. */
static int init_v5(void **context, uint64_t id, int *mask, const char *name, int nodes, int ranks,
                   int rank, NcclLogger *logger)
{
    system_run_once(start_recorder);
    Recorder *recorder = the_recorder;
    logger = logger ? logger : say_nothing;
    *context = &unrecorded;
    int events = 0;
    if (recorder)
        events = NCCL_COLL | NCCL_P2P | (recorder->settings.gpu_times ? NCCL_KERNEL_CHANNEL : 0);
    /* All communicators share the mask, and other threads are reading it. */
    __atomic_store_n(mask, events, __ATOMIC_RELAXED);
    if (!recorder) {
        SUMMARY_SAY(logger, NCCL_LOG_WARN,
                    "not recording: this process was forked, or lacks memory or a thread");
        return NCCL_SUCCESS;
    }
    Communicator *comm = new_comm(ranks, rank);
    if (!comm) {
        recorder->lost_comms++;
        return NCCL_SUCCESS;
    }
    comm->made_before = atomic_exchange(&newest_comm, comm);
    comm->id = id;
    comm->index = recorder->made_comms++;
    comm->rank = rank;
    comm->ranks = ranks;
    comm->nodes = nodes;
    word_copy(comm->name, sizeof comm->name, name);
    recorder->logger = logger;
    recorder->live_comms++;
    comm->next = recorder->new_comms;
    while (!atomic_compare_exchange_weak(&recorder->new_comms, &comm->next, comm))
        continue;
    *context = comm;
    return NCCL_SUCCESS;
}

static int init_v4(void **context, int *mask, const char *name, uint64_t id, int nodes, int ranks,
                   int rank, NcclLogger *logger)
{
    return init_v5(context, id, mask, name, nodes, ranks, rank, logger);
}

static void copy_type(Call *call, const char *type)
{
    bool has_prefix = type && strncmp(type, "nccl", strlen("nccl")) == 0;
    word_copy(call->type, sizeof call->type, has_prefix ? type + strlen("nccl") : type);
}

static void describe_coll(Call *call, const NcclColl *coll)
{
    word_copy(call->func, sizeof call->func, coll->func);
    word_copy(call->algorithm, sizeof call->algorithm, coll->algorithm);
    word_copy(call->protocol, sizeof call->protocol, coll->protocol);
    copy_type(call, coll->type);
    Func func = func_named(coll->func ? coll->func : "");
    call->sequence = coll->sequence;
    call->count = coll->count;
    call->peer = func == FUNC_BROADCAST || func == FUNC_REDUCE ? coll->root : NO_PEER;
    /* NCCL leaves it unset for CollNet. */
    bool is_collnet =
        coll->algorithm && strncmp(coll->algorithm, "COLLNET", strlen("COLLNET")) == 0;
    call->channels = is_collnet ? 0 : coll->channels;
    if (func < FUNC_SEND) {
        call->tally = &call->comm->collectives[func];
        raise_to(&call->tally->queued, call->sequence + 1);
    }
}

static void describe_p2p(Call *call, const NcclP2p *p2p)
{
    Communicator *comm = call->comm;
    word_copy(call->func, sizeof call->func, p2p->func);
    word_copy(call->algorithm, sizeof call->algorithm, NULL);
    word_copy(call->protocol, sizeof call->protocol, NULL);
    copy_type(call, p2p->type);
    Func func = func_named(p2p->func ? p2p->func : "");
    call->count = p2p->count;
    call->peer = p2p->peer;
    call->channels = p2p->channels;
    if ((func == FUNC_SEND || func == FUNC_RECV) && p2p->peer >= 0 && p2p->peer < comm->ranks) {
        call->tally =
            &comm->peers[(func == FUNC_RECV ? (size_t)comm->ranks : 0) + (size_t)p2p->peer];
        call->sequence = call->tally->queued++;
        if (!comm->has_peers)
            comm->has_peers = true;
    }
}

static void *start_call(Recorder *recorder, Communicator *comm, uint64_t type,
                        const NcclEvent *event, const void *group)
{
    if (!comm || comm == &unrecorded || comm->is_closed)
        return NULL;
    Call call = {.comm = comm, .queued_ns = system_now_ns(), .status = STATUS_UNTIMED};
    call.group = untagged(group, TAG_GROUP) >> TAG_BITS;
    if (call.group == 0)
        call.group = ++recorder->groups;
    if (type == NCCL_COLL)
        describe_coll(&call, &event->coll);
    else
        describe_p2p(&call, &event->p2p);
    if (recorder->settings.gpu_times)
        return tagged(pool_open(&recorder->pool, &call), TAG_CALL);
    ring_add(&recorder->pool.ended, &call);
    return NULL;
}

/* The events of the API are declined: under CUDA graphs they come only once, at the capture. */
static void *start_event(void *context, uint64_t type, const NcclEvent *event, const void *group)
{
    Recorder *recorder = the_recorder;
    if (!recorder)
        return NULL;
    if (type == NCCL_KERNEL_CHANNEL) {
        CallHandle call = untagged(event->parent, TAG_CALL);
        bool is_open = pool_start_channel(&recorder->pool, call, event->channel.start_ticks);
        return is_open ? tagged(call, TAG_CHANNEL) : NULL;
    }
    if (type == NCCL_COLL || type == NCCL_P2P)
        return start_call(recorder, context, type, event, group);
    return type == NCCL_GROUP ? tagged((uintptr_t)++recorder->groups << TAG_BITS, TAG_GROUP) : NULL;
}

static int start_event_v4(void *context, void **handle, const NcclEvent *event)
{
    *handle = start_event(context, event->type_v4, event, event->parent);
    return NCCL_SUCCESS;
}

static int start_event_v5(void *context, void **handle, const NcclEvent *event)
{
    uint64_t type = event->type_v5;
    const void *group = type == NCCL_COLL  ? event->coll.group_v5
                        : type == NCCL_P2P ? event->p2p.group_v5
                                           : NULL;
    *handle = start_event(context, type, event, group);
    return NCCL_SUCCESS;
}

/* A call's stop only means that it is queued, and a channel's follows its end. */
static int stop_event(void *handle)
{
    (void)handle;
    return NCCL_SUCCESS;
}

static int record_state(void *handle, int state, const uint64_t *end_ticks)
{
    Recorder *recorder = the_recorder;
    CallHandle call = untagged(handle, TAG_CHANNEL);
    if (recorder && call && state == NCCL_STATE_CHANNEL_END)
        pool_end_channel(&recorder->pool, call, end_ticks ? *end_ticks : 0);
    return NCCL_SUCCESS;
}

/* It waits for the worker, since a process may now leave by _exit(), as Python's children do. */
static int finalize(void *context)
{
    Recorder *recorder = the_recorder;
    Communicator *comm = context;
    if (recorder && comm && comm != &unrecorded && !atomic_exchange(&comm->is_closed, true)) {
        worker_flush(recorder);
        recorder->live_comms--;
    }
    return NCCL_SUCCESS;
}

#define EXPORTED __attribute__((visibility("default")))

EXPORTED const NcclTableV4 ncclProfiler_v4 = {
    "stepsim", init_v4, {start_event_v4, stop_event, record_state, finalize}};
EXPORTED const NcclTableV5 ncclProfiler_v5 = {
    "stepsim", init_v5, {start_event_v5, stop_event, record_state, finalize}};
