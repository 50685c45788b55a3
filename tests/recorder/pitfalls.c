/* What NCCL and jobs do that a plugin may trip over, each on rank 0 of two. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "stand_in.h"

enum { START_NS = 1000000, TIME_NS = 5000 };

typedef struct {
    const Options *options;
    Plugin plugin;
    Comm comm;
    uint64_t calls;
} Scene;

static Comm new_comm(Scene *scene, uint64_t id)
{
    return nccl_init(&scene->plugin, id, "two words\n", 1, 2, 0);
}

static Task next_task(Scene *scene)
{
    return (Task){"AllReduce",
                  scene->calls++,
                  256,
                  "ncclFloat32",
                  "TREE",
                  "LL",
                  .channels = (uint8_t)scene->options->channels};
}

static Task launch(Scene *scene)
{
    Task task = next_task(scene);
    nccl_launch(&scene->comm, &task, 1, NULL);
    return task;
}

static void run(const Comm *comm, const Task *task)
{
    nccl_run(comm, task, START_NS, START_NS + TIME_NS);
}

static void run_calls(Scene *scene, long count)
{
    for (long i = 0; i < count; i++) {
        Task task = launch(scene);
        run(&scene->comm, &task);
    }
}

/* Closing a communicator waits for the worker. */
static void await_worker(Scene *scene)
{
    Comm other = new_comm(scene, 2);
    nccl_finalize(&other);
}

static void plain(Scene *scene)
{
    run_calls(scene, scene->options->steps);
    if (scene->options->hung < 0)
        return;
    sleep_us(1000 * (uint64_t)scene->options->hang_ms);
    raise(SIGKILL);
}

/* Calls 0 to 5: channels before the stop; a lost end; no channel; an end before its start; no count
 * of channels; no names. */
static void odd_reports(Scene *scene)
{
    const Comm *comm = &scene->comm;
    Task task = next_task(scene);
    nccl_launch(comm, &task, 1, run);
    task = launch(scene);
    nccl_start_channel(comm, &task, 0, START_NS);
    nccl_end_channel(comm, nccl_start_channel(comm, &task, 1, START_NS), START_NS + 3000);
    launch(scene);
    task = launch(scene);
    nccl_run(comm, &task, START_NS, START_NS - 100);
    task = next_task(scene);
    task.algorithm = "COLLNET_CHAIN";
    nccl_launch(comm, &task, 1, run);
    task = next_task(scene);
    task.func = task.type = task.protocol = NULL;
    nccl_launch(comm, &task, 1, run);
    sleep_us(1000 * (uint64_t)scene->options->hang_ms);
    await_worker(scene);
    raise(SIGKILL);
}

static void no_reports(Scene *scene)
{
    launch(scene);
    sleep_us(1000 * (uint64_t)scene->options->hang_ms);
    await_worker(scene);
    raise(SIGKILL);
}

/* Call 0 hangs, and the host queues more than the pool holds. Then call 1 reports after all. */
static void full_pool(Scene *scene)
{
    Task hung = launch(scene);
    nccl_start_channel(&scene->comm, &hung, 0, START_NS);
    Task evicted = launch(scene);
    for (long i = 2; i < scene->options->steps; i++)
        launch(scene);
    run(&scene->comm, &evicted);
    await_worker(scene);
    raise(SIGKILL);
}

static void late_children(Scene *scene)
{
    Task task = launch(scene);
    void *channel = nccl_start_channel(&scene->comm, &task, 0, START_NS);
    Comm closed = scene->comm;
    nccl_finalize(&closed);
    nccl_unload(&scene->plugin);
    nccl_end_channel(&closed, channel, START_NS + TIME_NS);
    nccl_start_channel(&closed, &task, 1, START_NS);
    nccl_load(&scene->plugin, (int)scene->options->table);
    scene->comm = new_comm(scene, 3);
    run_calls(scene, 1);
}

static void forked(Scene *scene)
{
    run_calls(scene, 1);
    await_worker(scene);
    run_calls(scene, 1);
    pid_t child = fork();
    if (child == 0) {
        run_calls(scene, 5);
        nccl_finalize(&scene->comm);
        await_worker(scene);
        require(scene->plugin.mask == 0, "a child to ask for no events");
        exit(0);
    }
    int status = -1;
    require(waitpid(child, &status, 0) == child && status == 0, "the child to end well");
    run_calls(scene, 1);
}

/* The worker is held in the logger, as it would be by a disk that does not answer. */
static void stuck_worker(Scene *scene)
{
    while (nccl_logged == 0)
        sleep_us(1000);
    run_calls(scene, scene->options->steps);
    nccl_log_is_stuck = !scene->options->finalize;
}

/* The limit on a file's size stands in for a full disk, which later has room again. */
static void full_disk(Scene *scene)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4000, limit.rlim_max});
    run_calls(scene, scene->options->steps - 1);
    await_worker(scene);
    setrlimit(RLIMIT_FSIZE, &limit);
    await_worker(scene);
    run_calls(scene, 1);
}

static void long_then_hung(Scene *scene)
{
    for (long done = 0; done < scene->options->steps; done += 10000) {
        run_calls(scene, 10000);
        await_worker(scene);
    }
    Task task = launch(scene);
    nccl_start_channel(&scene->comm, &task, 0, START_NS);
    await_worker(scene);
    raise(SIGKILL);
}

/* A job that waits for a signal must get it, so no thread of the plugin's may take it. */
static void awaited_signal(Scene *scene)
{
    sigset_t term;
    int got = 0;
    await_worker(scene);
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &term, NULL);
    kill(getpid(), SIGTERM);
    await_worker(scene);
    require(sigwait(&term, &got) == 0 && got == SIGTERM, "the signal");
}

static uint64_t thread_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

/* Prints this thread's time for a collective in ns, and the process's peak memory in KiB. */
static void bench(Scene *scene)
{
    enum { BATCH = 20000 };
    uint64_t busy_ns = 0;
    for (long done = 0; done < scene->options->steps; done += BATCH) {
        uint64_t before_ns = thread_ns();
        run_calls(scene, BATCH);
        busy_ns += thread_ns() - before_ns;
        /* A dropped call costs less, so the ring must never fill. */
        await_worker(scene);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%.0f %ld\n", (double)busy_ns / (double)scene->calls, usage.ru_maxrss);
}

int pitfall_replay(const char *name, const Options *options)
{
    static const struct {
        const char *name;
        void (*replay)(Scene *scene);
    } pitfalls[] = {
        {"plain", plain},
        {"odd-reports", odd_reports},
        {"no-reports", no_reports},
        {"full-pool", full_pool},
        {"late-children", late_children},
        {"fork", forked},
        {"stuck-worker", stuck_worker},
        {"full-disk", full_disk},
        {"long-then-hung", long_then_hung},
        {"signal", awaited_signal},
        {"bench", bench},
    };
    static Scene scene;
    for (size_t i = 0; i < sizeof pitfalls / sizeof *pitfalls; i++) {
        if (strcmp(name, pitfalls[i].name) != 0)
            continue;
        scene.options = options;
        nccl_log_is_stuck = pitfalls[i].replay == stuck_worker;
        nccl_load(&scene.plugin, (int)options->table);
        scene.comm = new_comm(&scene, 1);
        pitfalls[i].replay(&scene);
        if (options->finalize) {
            nccl_finalize(&scene.comm);
            nccl_unload(&scene.plugin);
        }
        return 0;
    }
    require(false, "the name of a pitfall");
    return 2;
}
