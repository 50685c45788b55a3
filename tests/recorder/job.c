/* A job of several processes. Each rank has a caller's thread, and a proxy's that trails it. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stand_in.h"

enum { MOST_RANKS = 64, STEPS_AHEAD = 4 };
enum { STEP_US = 10000, ALL_REDUCE_US = 400, ALL_GATHER_US = 30, ALL_TO_ALL_US = 100 };

typedef struct {
    Task all_reduce;
    Task all_gather;
    Task exchanges[2 * MOST_RANKS];
    size_t exchange_count;
} Step;

/* Shared by the processes. The job's time begins when all ranks have their communicators. */
typedef struct {
    atomic_long ready_ranks;
    _Atomic uint64_t began_ns;
} Start;

typedef struct {
    const Options *options;
    Plugin *plugin;
    int rank;
    Start *start;
    Comm world;
    Comm node;
    Step steps[STEPS_AHEAD];
    atomic_long queued;
    atomic_long ended;
} Rank;

static void wait_until(const Rank *rank, uint64_t job_us)
{
    uint64_t due_ns = rank->start->began_ns + 1000 * job_us;
    uint64_t now_ns = clock_ns();
    if (rank->options->pace && now_ns < due_ns)
        sleep_us((due_ns - now_ns) / 1000 + 1);
}

/* Each GPU has a clock of its own. */
static uint64_t gpu_ns(const Rank *rank, uint64_t job_us)
{
    return 1000000000 * (uint64_t)(5 + rank->rank) + 1000 * job_us;
}

/* All start before any ends. */
static void run(const Rank *rank, const Comm *comm, const Task *tasks, size_t count,
                uint64_t start_us, uint64_t end_us)
{
    void *firsts[2 * MOST_RANKS];
    wait_until(rank, start_us);
    for (size_t i = 0; i < count; i++)
        firsts[i] = nccl_start_channel(comm, &tasks[i], 0, gpu_ns(rank, start_us));
    wait_until(rank, end_us);
    for (size_t i = 0; i < count; i++) {
        Task others = tasks[i];
        others.channels--;
        nccl_run(comm, &others, gpu_ns(rank, start_us) + 7, gpu_ns(rank, end_us));
        nccl_end_channel(comm, firsts[i], gpu_ns(rank, end_us) - (others.channels ? 9 : 0));
    }
}

static void *be_proxy(void *data)
{
    Rank *rank = data;
    const Options *options = rank->options;
    uint64_t late_us = options->late >= 0 ? (uint64_t)options->late_us : 0;
    for (long number = 0; number < options->steps; number++) {
        while (rank->queued <= number)
            sleep_us(50);
        const Step *step = &rank->steps[number % STEPS_AHEAD];
        uint64_t start_us = (uint64_t)(number + 1) * STEP_US;
        uint64_t all_in_us = start_us + late_us;
        run(rank, &rank->world, &step->all_reduce, 1,
            rank->rank == options->late ? all_in_us : start_us, all_in_us + ALL_REDUCE_US);
        run(rank, &rank->node, &step->all_gather, 1, all_in_us + 500,
            all_in_us + 500 + ALL_GATHER_US);
        run(rank, &rank->world, step->exchanges, step->exchange_count, all_in_us + 1000,
            all_in_us + 1000 + ALL_TO_ALL_US);
        rank->ended++;
    }
    return NULL;
}

static Task all_reduce(const Rank *rank, long number)
{
    return (Task){"AllReduce",
                  (uint64_t)number,
                  4194304,
                  "ncclBfloat16",
                  "RING",
                  "SIMPLE",
                  .channels = (uint8_t)rank->options->channels};
}

static void queue_step(Rank *rank, long number)
{
    Step *step = &rank->steps[number % STEPS_AHEAD];
    uint8_t channels = (uint8_t)rank->options->channels;
    step->all_reduce = all_reduce(rank, number);
    step->all_gather = (Task){"AllGather", (uint64_t)number,    1048576, "ncclInt8", "RING",
                              "LL128",     .channels = channels};
    step->exchange_count = 0;
    for (int i = 0; i < 2 * rank->options->ranks; i++)
        if (i / 2 != rank->rank)
            step->exchanges[step->exchange_count++] =
                (Task){i % 2 ? "Recv" : "Send", 0, 262144, "ncclBfloat16", .peer = i / 2,
                       .channels = channels};
    nccl_launch(&rank->world, &step->all_reduce, 1, NULL);
    nccl_launch(&rank->node, &step->all_gather, 1, NULL);
    nccl_launch(&rank->world, step->exchanges, step->exchange_count, NULL);
    rank->queued++;
}

static void enter_for_ever(const Rank *rank)
{
    Task task = all_reduce(rank, rank->options->steps);
    uint64_t start_us = (uint64_t)(rank->options->steps + 1) * STEP_US;
    nccl_launch(&rank->world, &task, 1, NULL);
    wait_until(rank, start_us);
    for (int channel = 0; channel < task.channels; channel++)
        nccl_start_channel(&rank->world, &task, channel, gpu_ns(rank, start_us));
}

static void *be_caller(void *data)
{
    Rank *rank = data;
    const Options *options = rank->options;
    int in_node = (int)(options->ranks / options->nodes);
    rank->world = nccl_init(rank->plugin, 0x9f3c5a7e12b4d680, "world", (int)options->nodes,
                            (int)options->ranks, rank->rank);
    rank->node = nccl_init(rank->plugin, 0x51d0c2aa7be39f10 + (uint64_t)(rank->rank / in_node),
                           NULL, 1, in_node, rank->rank % in_node);
    if (++rank->start->ready_ranks == options->ranks)
        rank->start->began_ns = clock_ns();
    for (int waited_ms = 0; !rank->start->began_ns; waited_ms++) {
        require(waited_ms < 60000, "every rank to start");
        sleep_us(1000);
    }
    pthread_t proxy;
    require(pthread_create(&proxy, NULL, be_proxy, rank) == 0, "a thread");
    for (long number = 0; number < options->steps; number++) {
        wait_until(rank, (uint64_t)number * STEP_US + STEP_US / 2);
        while (number - rank->ended >= STEPS_AHEAD)
            sleep_us(50);
        queue_step(rank, number);
    }
    pthread_join(proxy, NULL);
    if (options->hung >= 0 && options->hung != rank->rank)
        enter_for_ever(rank);
    if (options->hung < 0 && options->finalize) {
        nccl_finalize(&rank->node);
        nccl_finalize(&rank->world);
    }
    return NULL;
}

static void be_process(const Options *options, long first_rank, Start *start)
{
    static Plugin plugin;
    static Rank ranks[MOST_RANKS];
    pthread_t callers[MOST_RANKS];
    nccl_load(&plugin, (int)options->table);
    for (long i = 0; i < options->gpus; i++) {
        ranks[i] = (Rank){options, &plugin, (int)(first_rank + i), start};
        require(pthread_create(&callers[i], NULL, be_caller, &ranks[i]) == 0, "a thread");
    }
    for (long i = 0; i < options->gpus; i++)
        pthread_join(callers[i], NULL);
    if (options->hung >= 0) {
        sleep_us(1000 * (uint64_t)options->hang_ms);
        raise(SIGKILL);
    }
    if (options->finalize)
        nccl_unload(&plugin);
    exit(0);
}

int job_replay(const Options *options)
{
    require(options->ranks > 0 && options->ranks <= MOST_RANKS && options->nodes > 0 &&
                options->gpus > 0 && options->ranks % options->nodes == 0 &&
                options->ranks % options->gpus == 0 && options->channels > 0,
            "at most 64 ranks, that fill the nodes and the processes, and a channel");
    Start *start =
        mmap(NULL, sizeof *start, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(start != MAP_FAILED, "shared memory");
    for (long first_rank = 0; first_rank < options->ranks; first_rank += options->gpus) {
        pid_t child = fork();
        require(child >= 0, "a process");
        if (child == 0)
            be_process(options, first_rank, start);
    }
    bool has_failed = false;
    for (int status = 0; wait(&status) > 0;)
        has_failed |= status != (options->hung >= 0 ? SIGKILL : 0);
    return has_failed;
}
