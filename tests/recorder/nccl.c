#include "nccl.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    GROUP = 1,
    COLL = 2,
    P2P = 4,
    KERNEL_CH = 64,
    GROUP_API = 256,
    COLL_API = 512,
    P2P_API = 1024
};
enum { V4_BYTES = 104, V5_BYTES = 112, CHANNEL_END = 22, WARNING = 2 };

typedef void Logger(int, unsigned long, const char *, int, const char *, ...);

struct Table {
    const char *name;
    union {
        int (*v4)(void **, int *, const char *, uint64_t, int, int, int, Logger *);
        int (*v5)(void **, uint64_t, int *, const char *, int, int, int, Logger *);
    } init;
    int (*start)(void *, void **, void *);
    int (*stop)(void *);
    int (*state)(void *, int, void *);
    int (*finalize)(void *);
};

atomic_bool nccl_log_is_stuck;
atomic_int nccl_logged;

void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "nccl-stand-in: expected %s\n", what);
    _exit(3);
}

void sleep_us(uint64_t us)
{
    nanosleep(&(struct timespec){(time_t)(us / 1000000), (long)(us % 1000000 * 1000)}, NULL);
}

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

__attribute__((format(printf, 5, 6))) static void
log_line(int level, unsigned long subsystems, const char *file, int line, const char *format, ...)
{
    (void)line;
    require(file && subsystems, "a file and a subsystem in each message");
    nccl_logged++;
    while (nccl_log_is_stuck)
        sleep_us(1000);
    char text[8192];
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is, just above. */
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (level == WARNING || getenv("NCCL_DEBUG"))
        fprintf(stderr, "NCCL %s %s\n", level == WARNING ? "WARN" : "INFO", text);
}

void nccl_load(Plugin *plugin, int version)
{
    const char *path = getenv("NCCL_PROFILER_PLUGIN");
    require(path, "NCCL_PROFILER_PLUGIN");
    *plugin = (Plugin){dlopen(path, RTLD_NOW | RTLD_LOCAL), .version = version};
    require(plugin->library, dlerror());
    plugin->table = dlsym(plugin->library, version == 4 ? "ncclProfiler_v4" : "ncclProfiler_v5");
    require(plugin->table && plugin->table->name, "a table with a name");
}

void nccl_unload(Plugin *plugin)
{
    require(dlclose(plugin->library) == 0, "dlclose to succeed");
}

Comm nccl_init(Plugin *plugin, uint64_t id, const char *name, int nodes, int ranks, int rank)
{
    Comm comm = {plugin, NULL};
    const struct Table *table = plugin->table;
    int *mask = &plugin->mask;
    int status = plugin->version == 4
                     ? table->init.v4(&comm.context, mask, name, id, nodes, ranks, rank, log_line)
                     : table->init.v5(&comm.context, id, mask, name, nodes, ranks, rank, log_line);
    require(status == 0 && comm.context, "init to succeed, with a context");
    return comm;
}

void nccl_finalize(const Comm *comm)
{
    require(comm->plugin->table->finalize(comm->context) == 0, "finalize to succeed");
}

static bool wants(const Comm *comm, int types)
{
    return __atomic_load_n(&comm->plugin->mask, __ATOMIC_RELAXED) & types;
}

typedef struct {
    _Alignas(8) unsigned char bytes[V5_BYTES];
} Space;

#define PUT(event, offset, type, value) memcpy((event) + (offset), &(type){value}, sizeof(type))

/* It ends where `space` does, so that ASan sees a read past it. What is not set is rubbish. */
static unsigned char *new_event(const Comm *comm, Space *space, uint64_t type, void *parent)
{
    bool is_v4 = comm->plugin->version == 4;
    unsigned char *event = space->bytes + (is_v4 ? V5_BYTES - V4_BYTES : 0);
    memset(space, 0xa5, sizeof *space);
    if (is_v4)
        PUT(event, 0, uint8_t, (uint8_t)type);
    else
        PUT(event, 0, uint64_t, type);
    PUT(event, 8, void *, parent);
    return event;
}

static void *start(const Comm *comm, unsigned char *event)
{
    void *handle = event;
    require(comm->plugin->table->start(comm->context, &handle, event) == 0 && handle != event,
            "startEvent to succeed, and write the handle");
    return handle;
}

static void stop(const Comm *comm, void *handle)
{
    require(!handle || comm->plugin->table->stop(handle) == 0, "stopEvent to succeed");
}

static void *start_plain(const Comm *comm, uint64_t type, void *parent)
{
    Space space;
    return start(comm, new_event(comm, &space, type, parent));
}

static void *start_task(const Comm *comm, const Task *task, void *group)
{
    Space space;
    bool is_v4 = comm->plugin->version == 4;
    unsigned char *event =
        new_event(comm, &space, task->algorithm ? COLL : P2P, is_v4 ? group : task->handle);
    if (task->algorithm) {
        PUT(event, 24, uint64_t, task->sequence);
        PUT(event, 32, const char *, task->func);
        PUT(event, 56, uint64_t, task->count);
        PUT(event, 64, int, task->peer);
        PUT(event, 72, const char *, task->type);
        if (task->algorithm[0] != 'C') /* CollNet */
            PUT(event, 80, uint8_t, task->channels);
        PUT(event, 88, const char *, task->algorithm);
        PUT(event, 96, const char *, task->protocol);
    } else {
        PUT(event, 24, const char *, task->func);
        PUT(event, 40, const char *, task->type);
        PUT(event, 48, uint64_t, task->count);
        PUT(event, 56, int, task->peer);
        PUT(event, 60, uint8_t, task->channels);
    }
    if (!is_v4)
        PUT(event, task->algorithm ? 104 : 64, void *, group);
    return start(comm, event);
}

void nccl_launch(const Comm *comm, Task *tasks, size_t count,
                 void (*before_stop)(const Comm *comm, const Task *task))
{
    for (size_t i = 0; i < count; i++)
        tasks[i].handle = NULL;
    if (!wants(comm, COLL | P2P | KERNEL_CH))
        return;
    bool has_api = comm->plugin->version > 4;
    void *group_api = has_api ? start_plain(comm, GROUP_API, NULL) : NULL;
    for (size_t i = 0; has_api && i < count; i++) {
        tasks[i].handle = start_plain(comm, tasks[i].algorithm ? COLL_API : P2P_API, group_api);
        stop(comm, tasks[i].handle);
    }
    void *group = start_plain(comm, GROUP, NULL);
    for (size_t i = 0; i < count; i++)
        tasks[i].handle = start_task(comm, &tasks[i], group);
    for (size_t i = 0; i < count; i++) {
        if (before_stop)
            before_stop(comm, &tasks[i]);
        stop(comm, tasks[i].handle);
    }
    stop(comm, group);
    stop(comm, group_api);
}

void *nccl_start_channel(const Comm *comm, const Task *task, int channel, uint64_t ticks)
{
    if (!wants(comm, KERNEL_CH))
        return NULL;
    Space space;
    unsigned char *event = new_event(comm, &space, KERNEL_CH, task->handle);
    PUT(event, 24, uint8_t, (uint8_t)channel);
    PUT(event, 32, uint64_t, ticks);
    return start(comm, event);
}

void nccl_end_channel(const Comm *comm, void *handle, uint64_t ticks)
{
    require(!handle || comm->plugin->table->state(handle, CHANNEL_END, &ticks) == 0,
            "recordEventState to succeed");
    stop(comm, handle);
}

void nccl_run(const Comm *comm, const Task *task, uint64_t start_ticks, uint64_t end_ticks)
{
    for (int channel = 0; channel < task->channels; channel++) {
        void *handle = nccl_start_channel(comm, task, channel,
                                          start_ticks + (channel == 0 && task->channels > 1));
        nccl_end_channel(comm, handle, end_ticks - (uint64_t)(task->channels - 1 - channel));
    }
}
