#include "base/bounds.h"
#include "base/names.h"
#include "comm/world.h"
#include "command/command.h"
#include "command/idle_flags.h"
#include "report/coll_report.h"

/* nccl-tests' flags that change nothing in a prediction. */
typedef struct {
    uint32_t iters;
    uint32_t warmup_iters;
    uint32_t check;
    uint32_t run_cycles;
    uint32_t parallel_init;
    uint32_t blocking;
    uint32_t cudagraph;
    uint32_t average;
    uint32_t timeout_s;
    uint32_t agg_iters;
} IgnoredOptions;

typedef struct {
    SizeSteps sizes;
    uint32_t gpus_per_thread;
    uint32_t threads;
    char *datatype;
    int redops;
    uint32_t root;
    IgnoredOptions ignored;
    AllocationOptions allocation;
    CommOptions comm;
    NetworkOptions network;
    FormatOptions format;
} CollOptions;

#define AT(member) offsetof(CollOptions, member)

static const Field test_fields[] = {
    {"minbytes", FIELD_BYTES, AT(sizes.min_bytes), 0, LIMIT_MESSAGE_BYTES, "32M", "the first size",
     .letter = 'b'},
    {"maxbytes", FIELD_BYTES, AT(sizes.max_bytes), 0, LIMIT_MESSAGE_BYTES, "32M",
     "the largest size", .letter = 'e'},
    {"stepbytes", FIELD_BYTES, AT(sizes.step_bytes), 0, LIMIT_MESSAGE_BYTES, "1M",
     "what each size adds to the last", .letter = 'i'},
    {"stepfactor", FIELD_COUNT, AT(sizes.step_factor), 1, UINT32_MAX, "1",
     "above 1, what multiplies each size instead", .letter = 'f'},
    {"ngpus", FIELD_COUNT, AT(gpus_per_thread), 1, 1024,
     .help = "GPUs of a thread; sets the ranks only without --nodes and --gpus", .letter = 'g'},
    {"nthreads", FIELD_COUNT, AT(threads), 1, 1024, .help = "threads of a process; likewise",
     .letter = 't'},
    {"datatype", FIELD_TEXT, AT(datatype), .fallback = "float",
     .help = "half, bfloat16, int8, f8e4m3 and so on, or all", .value_name = "TYPE", .letter = 'd'},
    {"op", FIELD_CHOICES, AT(redops), .fallback = "sum", .help = "the reduction",
     .choices = redop_names, .letter = 'o'},
    {"root", FIELD_COUNT, AT(root), 0, LIMIT_GPUS, "0", "the root of a broadcast or reduce",
     .letter = 'r'},
    {0},
};

#define IGNORED(name, member, flag, what)                                                          \
    {                                                                                              \
        name, FIELD_COUNT, AT(ignored.member), 0, UINT32_MAX, .help = (what), .letter = (flag)     \
    }

static const Field ignored_fields[] = {
    IGNORED("iters", iters, 'n', "timed calls"),
    IGNORED("warmup_iters", warmup_iters, 'w', "calls before those"),
    IGNORED("check", check, 'c', "checks of the result"),
    IGNORED("run_cycles", run_cycles, 'N', "repeats of the table"),
    IGNORED("parallel_init", parallel_init, 'p', "threads start NCCL"),
    IGNORED("blocking", blocking, 'z', "wait after each call"),
    IGNORED("cudagraph", cudagraph, 'G', "replays of a CUDA graph"),
    IGNORED("average", average, 'a', "how the ranks' times are combined"),
    IGNORED("timeout", timeout_s, 'T', "seconds for each test"),
    IGNORED("agg_iters", agg_iters, 'm', "calls in a group; each is priced alone"),
    {0},
};

static bool read_elements(const CollOptions *options, PerfTest *test, GError **error)
{
    if (options->redops == 0)
        return fail(error, ERROR_USAGE, "--op names no reduction; expected one such as sum");
    test->redops = options->redops;
    test->types = (1 << TYPE_COUNT) - 1;
    if (names_match(options->datatype, "all"))
        return true;
    DataType type = TYPE_FP32;
    if (!data_type_parse(options->datatype, &type, error))
        return false;
    test->types = 1 << type;
    return true;
}

/* Without a launcher, nccl-tests is one process, and so stays on one node. */
static bool take_process_gpus(const CollOptions *options, Allocation *allocation, GError **error)
{
    if (allocation->gpus > 0 || (options->gpus_per_thread == 0 && options->threads == 0))
        return true;
    allocation->gpus = MAX(options->gpus_per_thread, 1) * MAX(options->threads, 1);
    if (allocation->gpus <= allocation->ranks_per_node)
        return true;
    return fail(error, ERROR_INPUT,
                "one process cannot drive %u GPUs on a node with %u; expected a smaller -g, or "
                "--nodes or --gpus for several processes",
                allocation->gpus, allocation->ranks_per_node);
}

static bool place_ranks(CollOptions *options, Notes *notes, Allocation *allocation, Wiring **wiring,
                        GroupShape *shape, GError **error)
{
    if (!allocation_resolve(&options->allocation, notes, allocation, error) ||
        !wiring_load(&options->network, &options->allocation, allocation, notes, wiring, error) ||
        !take_process_gpus(options, allocation, error) ||
        !world_shape(allocation, *wiring, shape, error))
        return false;
    if (options->root >= shape->ranks)
        return fail(error, ERROR_USAGE, "--root: there is no rank %u; expected 0 to %u",
                    options->root, shape->ranks - 1);
    if (shape->ranks == 1)
        notes_add(notes,
                  "one rank has no one to talk to, so every time is 0; add --nodes or --gpus");
    options->allocation.gpus = shape->ranks;
    options->allocation.nodes = shape->nodes;
    options->allocation.gpus_per_node = MIN(allocation->ranks_per_node, shape->ranks);
    return true;
}

static void note_idle_flags(const Invocation *invocation, const PerfTest *test, const Comm *comm)
{
    Lacks lacks = lacks_of_collectives(comm, test->kind, &test->shape);
    lacks_set(&lacks, LACK_BENCHMARK, true);
    lacks_set(&lacks, LACK_PROCESS,
              g_hash_table_contains(invocation->given, "nodes") ||
                  g_hash_table_contains(invocation->given, "gpus"));
    lacks_set(&lacks, LACK_SIZE_RANGE, test->sizes.min_bytes == test->sizes.max_bytes);
    lacks_set(&lacks, LACK_EVEN_STEPS, test->sizes.step_factor > 1);
    lacks_set(&lacks, LACK_ROOT,
              test->kind != COLLECTIVE_BROADCAST && test->kind != COLLECTIVE_REDUCE);
    lacks_set(&lacks, LACK_REDUCTION, !collective_reduces(test->kind));
    idle_flags_note(invocation, lacks);
}

typedef struct {
    PerfTest test;
    Allocation allocation;
    Wiring *wiring;
    Comm comm;
    GArray *rows;
} Benchmark;

static void clear(void *state)
{
    Benchmark *benchmark = state;
    g_clear_pointer(&benchmark->rows, g_array_unref);
    g_clear_pointer(&benchmark->wiring, wiring_unref);
}

static bool predict(Invocation *invocation, Progress *progress, GError **error)
{
    CollOptions *options = invocation->options;
    Benchmark *benchmark = invocation->state;
    PerfTest *test = &benchmark->test;
    *test = (PerfTest){.sizes = options->sizes, .root = options->root};
    if (!perf_test_parse_collective(invocation->arguments[0], &test->kind, error) ||
        !read_elements(options, test, error) ||
        !place_ranks(options, invocation->notes, &benchmark->allocation, &benchmark->wiring,
                     &test->shape, error) ||
        !comm_init(&benchmark->comm, &options->comm, &benchmark->allocation.cluster, error))
        return false;
    benchmark->comm.wiring = benchmark->wiring;
    benchmark->rows = perf_test_run(test, &benchmark->comm, invocation->notes, error);
    if (!benchmark->rows)
        return false;
    note_idle_flags(invocation, test, &benchmark->comm);
    return progress_check(progress, error);
}

static void write_json(FILE *out, const Invocation *invocation, const CollReport *report)
{
    g_autoptr(json_object) document = json_new_document();
    coll_report_add_json(document, report);
    json_add_notes(document, invocation->notes);
    json_object *settings = invocation_add_settings(invocation, document);
    for (const Field *field = ignored_fields; field->name; field++)
        json_object_object_del(settings, field->name);
    json_add_cluster(settings, report->comm->cluster);
    json_write(out, document);
}

static void write_result(FILE *out, const Invocation *invocation, Format format,
                         G_GNUC_UNUSED Style style)
{
    const Benchmark *benchmark = invocation->state;
    const CollReport report = {&benchmark->test, &benchmark->comm, benchmark->rows};
    if (format == FORMAT_TABLE)
        coll_report_write_table(out, &report);
    else if (format == FORMAT_CSV)
        coll_report_write_csv(out, &report);
    else
        write_json(out, invocation, &report);
}

static const FlagGroup groups[] = {
    {"Cluster (by default, one full node)", allocation_fields, AT(allocation)},
    {NULL, comm_fields, AT(comm)},
    {"Network", network_fields, AT(network)},
    {"As in nccl-tests", test_fields, 0},
    {"Accepted from nccl-tests, with no effect", ignored_fields, 0},
    {"Output", format_fields, AT(format)},
    {0},
};

const Command coll_command = {
    .name = "coll",
    .summary = "predict the table that nccl-tests would print",
    .arguments = "COLLECTIVE",
    .least_arguments = 1,
    .most_arguments = 1,
    .groups = groups,
    .options_size = sizeof(CollOptions),
    .examples = "stepsim coll all_reduce_perf -b 8 -e 8G -f 2 -g 1 --cluster p5 --nodes 2\n"
                "stepsim coll all_gather -b 8 -e 8G -f 2 --nodes 4 --gpus 16 --format csv\n"
                "stepsim coll all_reduce -b 1M -e 1G -f 4 --nodes 8 --comm nccl --algo Ring",
    .state_size = sizeof(Benchmark),
    .clear = clear,
    .work = predict,
    .write = write_result,
};
