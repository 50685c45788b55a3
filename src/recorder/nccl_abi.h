/*
 * The parts of NCCL's profiler interface that the recorder uses. NCCL ships no header for it. The
 * offsets are those in the debug information of NCCL 2.32.3 for x86-64.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { NCCL_SUCCESS = 0 };
enum { NCCL_GROUP = 1, NCCL_COLL = 2, NCCL_P2P = 4, NCCL_KERNEL_CHANNEL = 64 };
enum { NCCL_STATE_CHANNEL_END = 22 };
enum { NCCL_LOG_WARN = 2, NCCL_LOG_INFO = 3 };
enum { NCCL_SUBSYSTEM_INIT = 1, NCCL_SUBSYSTEM_PROFILE = 16384 };

typedef void NcclLogger(int level, unsigned long subsystems, const char *file, int line,
                        const char *format, ...);

typedef struct {
    uint64_t sequence;
    const char *func;
    const void *send_buffer;
    void *receive_buffer;
    size_t count;
    int root;
    const char *type;
    uint8_t channels;
    uint8_t warps;
    const char *algorithm;
    const char *protocol;
    void *group_v5;
} NcclColl;

typedef struct {
    const char *func;
    void *buffer;
    const char *type;
    size_t count;
    int peer;
    uint8_t channels;
    void *group_v5;
} NcclP2p;

typedef struct {
    uint8_t id;
    uint64_t start_ticks;
} NcclChannel;

/* In v4 it is 8 bytes shorter, so it is never copied whole. */
typedef struct {
    union {
        uint8_t type_v4;
        uint64_t type_v5;
    };
    void *parent;
    int rank;
    union {
        NcclColl coll;
        NcclP2p p2p;
        NcclChannel channel;
    };
} NcclEvent;

typedef struct {
    int (*start_event)(void *context, void **handle, const NcclEvent *event);
    int (*stop_event)(void *handle);
    int (*record_state)(void *handle, int state, const uint64_t *end_ticks);
    int (*finalize)(void *context);
} NcclCallbacks;

typedef struct {
    const char *name;
    int (*init)(void **context, int *mask, const char *name, uint64_t id, int nodes, int ranks,
                int rank, NcclLogger *logger);
    NcclCallbacks callbacks;
} NcclTableV4;

typedef struct {
    const char *name;
    int (*init)(void **context, uint64_t id, int *mask, const char *name, int nodes, int ranks,
                int rank, NcclLogger *logger);
    NcclCallbacks callbacks;
} NcclTableV5;

#if UINTPTR_MAX == UINT64_MAX
#define NCCL_OFFSET(member, bytes) _Static_assert(offsetof(NcclEvent, member) == (bytes), #member)
NCCL_OFFSET(parent, 8);
NCCL_OFFSET(rank, 16);
NCCL_OFFSET(coll.sequence, 24);
NCCL_OFFSET(coll.func, 32);
NCCL_OFFSET(coll.count, 56);
NCCL_OFFSET(coll.root, 64);
NCCL_OFFSET(coll.type, 72);
NCCL_OFFSET(coll.channels, 80);
NCCL_OFFSET(coll.algorithm, 88);
NCCL_OFFSET(coll.protocol, 96);
NCCL_OFFSET(coll.group_v5, 104);
NCCL_OFFSET(p2p.func, 24);
NCCL_OFFSET(p2p.type, 40);
NCCL_OFFSET(p2p.count, 48);
NCCL_OFFSET(p2p.peer, 56);
NCCL_OFFSET(p2p.channels, 60);
NCCL_OFFSET(p2p.group_v5, 64);
NCCL_OFFSET(channel.start_ticks, 32);
_Static_assert(sizeof(NcclEvent) == 112, "a descriptor of v5");
_Static_assert(sizeof(NcclTableV4) == 48 && sizeof(NcclTableV5) == 48, "six pointers");
#endif
