#include "report/trace_profile.h"

#include <inttypes.h>

#include "job/kernel_times.h"
#include "step/weight_sync.h"

#define WAIT_KERNEL "stepsim_wait"
#define TRANSFER_KERNEL "stepsim_transfer"

enum { MOST_LISTED_MEMBERS = 16, LONGEST_ARGUMENTS = 400 };

/* Names that profile/kernel_names.c sorts into their parts. A wait for the host is a gap. */
static const char *const kernel_of_part[COMPUTE_PART_COUNT] = {
    [KERNEL_GEMM] = "gemm",           [KERNEL_EXPERTS] = "grouped_gemm",
    [KERNEL_ATTENTION] = "attention", [KERNEL_POINTWISE] = "elementwise",
    [KERNEL_OPTIMIZER] = "adam",      [KERNEL_COPY] = "copy",
    [KERNEL_OTHER] = "other",         [COMPUTE_SLOWEST_RANK] = WAIT_KERNEL,
};

/* A slice does not say how large its piece of a collective is. But one that had its link to itself
 * took just what that size costs, and only such a time is of use to a fit. */
typedef struct {
    uint64_t key; /* see key_of() */
    uint64_t bytes;
    int64_t delay_ns;
} KnownCall;

struct TraceProfile {
    const JobOutcome *outcome;
    LineParts *lines;
    GHashTable *calls;         /* of KnownCall */
    char *groups[GROUP_COUNT]; /* the arguments that describe each, once it is used */
    bool has_step;
};

static uint64_t key_of(Collective call, int64_t duration_ns)
{
    return ((uint64_t)duration_ns * GROUP_COUNT + call.group) * COLLECTIVE_COUNT + call.kind;
}

static void know_call(TraceProfile *profile, Emitter *emitter, Collective call, int64_t delay_ns)
{
    Op op;
    if (!emitter_price(emitter, call, delay_ns, 0, &op))
        return;
    const KnownCall known = {key_of(call, op.latency_ns + op.work_ns), call.bytes, delay_ns};
    if (!g_hash_table_contains(profile->calls, &known))
        g_hash_table_add(profile->calls, g_memdup2(&known, sizeof known));
}

static void know_buckets(TraceProfile *profile, Emitter *emitter, const Row *row, Phase phase)
{
    Collective whole = row->work[phase].comm;
    g_autoptr(GArray) sizes = weight_sync_bucket_bytes(emitter, row, phase);
    for (guint i = 0; i < sizes->len; i++)
        know_call(profile, emitter,
                  (Collective){whole.kind, whole.group, g_array_index(sizes, uint64_t, i)},
                  row->delay_ns);
}

TraceProfile *trace_profile_new(const JobOutcome *outcome)
{
    TraceProfile *profile = g_new(TraceProfile, 1);
    *profile = (TraceProfile){outcome, line_parts_new(outcome, 0),
                              g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    const Stage *stage = &outcome->workload->stages[0];
    Emitter emitter = {outcome->workload, job_plan_comm(outcome->plan)};
    emitter_begin_stage(&emitter, 0, 0);
    for (uint32_t i = 0; i < stage->rows->len; i++) {
        const Row *row = stage_row(stage, i);
        for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
            know_call(profile, &emitter, row->work[phase].comm, row->delay_ns);
            if (weight_sync_owns(row, phase) && job_plan_is_model(outcome->plan))
                know_buckets(profile, &emitter, row, phase);
        }
    }
    return profile;
}

void trace_profile_free(TraceProfile *profile)
{
    for (Group group = 0; group < GROUP_COUNT; group++)
        g_free(profile->groups[group]);
    g_hash_table_unref(profile->calls);
    g_free(profile->lines);
    g_free(profile);
}

/* A reader rounds a kernel inwards to microseconds, which would shorten each. */
static int64_t to_whole_us(int64_t time_ns)
{
    return (time_ns + 500) / 1000 * 1000;
}

static void add_event(TraceBatch *batch, uint32_t track, int64_t start_ns, int64_t end_ns,
                      const char *category, const char *name, const char *arguments)
{
    if (end_ns > start_ns)
        trace_add_slice(batch, (Track){0, track}, &(Slice){.start_ns = start_ns, .end_ns = end_ns},
                        category, name, arguments);
}

static void add_kernel(TraceBatch *batch, int64_t start_ns, int64_t end_ns, const char *name)
{
    add_event(batch, TRACK_PROFILE_KERNELS, to_whole_us(start_ns), to_whole_us(end_ns), "kernel",
              name, "");
}

static void add_compute(const TraceProfile *profile, const Slice *slice, TraceBatch *batch)
{
    const double *shares = profile->lines[slice->line].shares[slice->phase];
    double time_ns = (double)(slice->end_ns - slice->start_ns);
    double share = 0;
    int64_t start_ns = slice->start_ns;
    for (size_t part = 0; part < COMPUTE_HOST; part++) {
        share += shares[part];
        int64_t end_ns = slice->start_ns + (int64_t)(MIN(share, 1) * time_ns);
        add_kernel(batch, start_ns, end_ns, kernel_of_part[part]);
        start_ns = end_ns;
    }
}

/* PyTorch too cuts a long list of members short. */
static char *describe_group(const Layout *layout, Group group)
{
    g_autofree uint32_t *ranks = g_new(uint32_t, layout_group_ranks(layout, group));
    uint32_t count = layout_sibling_ranks(layout, group, 0, 0, ranks);
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "\"Group size\":%u,\"Process Group Name\":\"%s\",\"Process Group "
                    "Description\":\"%s\",\"Process Group Ranks\":\"[",
                    count, group_name(group), group_name(group));
    for (uint32_t i = 0; i < MIN(count, MOST_LISTED_MEMBERS); i++)
        g_string_append_printf(text, "%s%u", i > 0 ? ", " : "", ranks[i]);
    g_string_append(text, count > MOST_LISTED_MEMBERS ? ", ...]\"" : "]\"");
    return g_string_free(text, FALSE);
}

static void add_transfer(TraceProfile *profile, const Slice *slice, TraceBatch *batch)
{
    const Result *result = profile->outcome->result;
    Collective call = result->stages[0].lines[slice->line].cells[slice->phase].comm;
    uint32_t track = TRACK_PROFILE_STREAMS + slice->stream;
    bool is_memcpy = group_traffic(call.group) == TRAFFIC_HOST;
    const KnownCall *known = g_hash_table_lookup(
        profile->calls, &(uint64_t){key_of(call, slice->end_ns - slice->start_ns)});
    if (is_memcpy || !known) {
        add_event(batch, track, slice->start_ns, slice->end_ns, is_memcpy ? "gpu_memcpy" : "kernel",
                  is_memcpy ? "Memcpy" : TRANSFER_KERNEL, "");
        return;
    }
    if (!profile->groups[call.group])
        profile->groups[call.group] = describe_group(&result->layout, call.group);
    uint32_t shares =
        call.kind == COLLECTIVE_ALL_GATHER ? layout_group_ranks(&result->layout, call.group) : 1;
    char arguments[LONGEST_ARGUMENTS];
    g_snprintf(arguments, sizeof arguments,
               "\"Collective name\":\"%s\",\"dtype\":\"Byte\",\"In msg nelems\":%" PRIu64
               ",\"Out msg nelems\":%" PRIu64 ",%s",
               collective_names[call.kind], known->bytes / shares, known->bytes,
               profile->groups[call.group]);
    int64_t met_ns = slice->start_ns + known->delay_ns;
    add_event(batch, track, slice->start_ns, met_ns, "kernel", WAIT_KERNEL, "");
    add_event(batch, track, met_ns, slice->end_ns, "kernel", "nccl", arguments);
}

void trace_profile_add(TraceProfile *profile, const Slice *slice, TraceBatch *batch)
{
    const JobOutcome *outcome = profile->outcome;
    if (slice->stage != 0)
        return;
    if (!profile->has_step)
        add_event(batch, TRACK_PROFILE_STEP, 0, outcome->result->step_ns, "user_annotation",
                  "ProfilerStep#0", "");
    profile->has_step = true;
    /* A stage waits for the others inside a receive. */
    bool is_receive =
        slice->kind == SLICE_BUBBLE ||
        (slice->kind == SLICE_EXPOSED && slice->line >= outcome->workload->stages[0].line_count);
    if (slice->kind == SLICE_COMPUTE)
        add_compute(profile, slice, batch);
    else if (slice->kind == SLICE_TRANSFER)
        add_transfer(profile, slice, batch);
    else if (is_receive)
        add_kernel(batch, slice->start_ns, slice->end_ns, WAIT_KERNEL);
}

json_object *trace_profile_facts(const JobOutcome *outcome)
{
    json_object *facts = json_object_new_object();
    json_object *job = json_add_object(facts, "distributedInfo");
    json_add_count(job, "rank", 0);
    json_add_count(job, "world_size", outcome->result->layout.gpus);
    json_add_text(json_append_object(json_add_array(facts, "deviceProperties")), "name",
                  job_plan_cluster(outcome->plan)->gpu.name);
    return facts;
}
