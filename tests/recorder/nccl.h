/*
 * Plays NCCL's part towards a profiler plugin. It lays descriptors out by their offsets, and shares
 * no declaration with the recorder, so that a wrong one there shows.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    void *library;
    const struct Table *table;
    int version;
    int mask;
} Plugin;

typedef struct {
    Plugin *plugin;
    void *context;
} Comm;

/* A send or a receive has no algorithm. */
typedef struct {
    const char *func;
    uint64_t sequence;
    uint64_t count;
    const char *type;
    const char *algorithm;
    const char *protocol;
    int peer;
    uint8_t channels;
    void *handle; /* set by nccl_launch() */
} Task;

/* While this is set, the logger does not return. `nccl_logged` counts its calls as they begin. */
extern atomic_bool nccl_log_is_stuck;
extern atomic_int nccl_logged;

/* Ends the process unless it holds. */
void require(bool holds, const char *what);

void sleep_us(uint64_t us);
uint64_t clock_ns(void);

/* The library that NCCL_PROFILER_PLUGIN names. */
void nccl_load(Plugin *plugin, int version);
void nccl_unload(Plugin *plugin);

Comm nccl_init(Plugin *plugin, uint64_t id, const char *name, int nodes, int ranks, int rank);
void nccl_finalize(const Comm *comm);

/* The caller's side of one group. `before_stop` may be NULL. */
void nccl_launch(const Comm *comm, Task *tasks, size_t count,
                 void (*before_stop)(const Comm *comm, const Task *task));

/* The proxy's side. */
void *nccl_start_channel(const Comm *comm, const Task *task, int channel, uint64_t ticks);
void nccl_end_channel(const Comm *comm, void *handle, uint64_t ticks);

/* All its channels. The first is the last to start. Each ends later than the one before, which
 * costs a recorder most. */
void nccl_run(const Comm *comm, const Task *task, uint64_t start_ticks, uint64_t end_ticks);
