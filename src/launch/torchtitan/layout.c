#include "launch/torchtitan/layout.h"

#include <string.h>

#include "base/bounds.h"
#include "base/names.h"
#include "launch/syntax/flag_settings.h"
#include "launch/torchtitan/keys.h"

enum { DEFAULT_LOCAL_BATCH = 8, DEFAULT_SEQ = 2048, DEFAULT_MICRO_TOKENS = 16384 };

#define STAGE_MODULES "parallelism.module_fqns_per_model_part"

typedef struct {
    const char *name;
    ScheduleId id;
    uint32_t chunks; /* by default; 1 where it can have no more */
    bool is_rough;   /* `id` is only the nearest that stepsim has */
} TitanSchedule;

static const TitanSchedule titan_schedules[] = {
    {"1F1B", SCHEDULE_1F1B, 1},
    {"GPipe", SCHEDULE_GPIPE, 1},
    {"Interleaved1F1B", SCHEDULE_INTERLEAVED, 2},
    {"FlexibleInterleaved1F1B", SCHEDULE_INTERLEAVED, 2},
    {"DualPipeV", SCHEDULE_DUALPIPE_V, 2},
    {"LoopedBFS", SCHEDULE_INTERLEAVED, 2, true},
    {"InterleavedZeroBubble", SCHEDULE_INTERLEAVED, 2, true},
    {"ZBVZeroBubble", SCHEDULE_DUALPIPE_V, 2, true},
    {"PipelineScheduleMulti", SCHEDULE_INTERLEAVED, 2, true},
    {"PipelineScheduleRuntime", SCHEDULE_INTERLEAVED, 2, true},
    {"PipelineScheduleSingle", SCHEDULE_1F1B, 1, true},
};

const char *titan_schedule_name(ScheduleId schedule, uint32_t chunks)
{
    for (size_t i = 0; i < G_N_ELEMENTS(titan_schedules); i++) {
        const TitanSchedule *row = &titan_schedules[i];
        if (row->id == schedule && !row->is_rough && (row->chunks > 1) == (chunks > 1))
            return row->name;
    }
    return NULL;
}

int titan_overlap(ScheduleId schedule, bool has_async_tp)
{
    return 1 << OVERLAP_DP | schedules[schedule]->overlaps_sends << OVERLAP_PP |
           has_async_tp << OVERLAP_TP | (schedule == SCHEDULE_DUALPIPE_V) << OVERLAP_EP;
}

static uint32_t state_size(Translation *from, const char *key, const char *name)
{
    state_copy(from, titan_key(from, key), name, from->settings->syntax == SYNTAX_LOG ? NULL : "1");
    return stated_job_count(from->job, name, 1);
}

static void describe_groups(Translation *from)
{
    uint32_t tp = state_size(from, TITAN_TP, "tp");
    if (!given_switch(from, "parallelism.enable_sequence_parallel", true) && tp > 1)
        state_switch(from, "no-sequence-parallel", true);
    state_size(from, TITAN_PP, "pp");

    static const char *const rotations[] = {"allgather", "alltoall", NULL};
    state_size(from, TITAN_CP, "cp");
    bool is_ring = given_choice(from, titan_key(from, TITAN_ROTATION), rotations, 0) == 1;
    state_text(from, "cp-comm", is_ring ? "ring" : "allgather");

    /* Without EP, the experts are split over TP like any other matrix. */
    uint32_t ep = state_size(from, TITAN_EP, "ep");
    const char *etp = titan_key(from, TITAN_ETP);
    const char *key = titan_key(from, TITAN_DISPATCHER);
    if (ep == 1)
        return;
    state_copy(from, etp, "etp", "1");
    const char *dispatcher = given_text(from, key);
    bool is_fused =
        dispatcher && (names_match(dispatcher, "deepep") || names_match(dispatcher, "hybridep"));
    state_text(from, "ep-comm", is_fused ? dispatcher : "alltoall");
    if (dispatcher && !is_fused && !names_match(dispatcher, "standard"))
        state_not_modelled(from, key);
}

/* Returns the ranks of DP, or 0 where they follow from the GPUs. */
static uint64_t describe_sharding(Translation *from)
{
    static const char *const policies[] = {"default", "always", "never", NULL};
    enum { BY_PIPELINE, ALWAYS, NEVER };
    uint64_t cp = stated_job_count(from->job, "cp", 1);
    bool has_stages = stated_job_count(from->job, "pp", 1) > 1;
    int policy = given_choice(from, titan_key(from, TITAN_RESHARD), policies, BY_PIPELINE);
    uint64_t shard = titan_open_count(from, TITAN_SHARD);
    uint64_t replicas = given_count(from, titan_key(from, TITAN_REPLICATE), 1);
    bool is_ddp = (shard == 1 && replicas > 1 && cp == 1) ||
                  given_lists(from, "training.data_parallel_type", "ddp");
    bool keeps_weights = policy == NEVER || (policy == BY_PIPELINE && has_stages);
    state_count(from, "zero", is_ddp ? 0 : keeps_weights ? 2 : 3);
    /* A schedule holds the gradients back until its last micro-batch. */
    state_text(from, "accumulate", "by-pipeline");
    if (replicas != 1 && !is_ddp)
        state_count(from, STATED_REPLICAS, replicas);
    if (shard > 0)
        state_count(from, STATED_DP, shard * replicas);
    return shard * replicas;
}

static const TitanSchedule *given_schedule(Translation *from)
{
    const char *names[G_N_ELEMENTS(titan_schedules) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(titan_schedules); i++)
        names[i] = titan_schedules[i].name;
    const char *key = titan_key(from, TITAN_SCHEDULE);
    const char *name = given_text(from, key);
    /* A fork's own schedule must not keep its log from being read. */
    bool is_foreign = from->settings->syntax == SYNTAX_LOG && name && names_find(names, name) < 0;
    const TitanSchedule *schedule =
        &titan_schedules[is_foreign ? 0 : given_choice(from, key, names, 0)];
    if (is_foreign || schedule->is_rough)
        state_not_modelled(from, key);
    return schedule;
}

/* Where each chunk's modules are listed. Returns how many chunks there are, or 0. */
static uint32_t describe_listed_chunks(Translation *from)
{
    g_autoptr(GString) split = g_string_new(NULL);
    uint32_t count = 0;
    for (;; count++) {
        g_autofree char *key = g_strdup_printf(STAGE_MODULES ".%u", count);
        const char *modules = given_text(from, key);
        if (!modules)
            break;
        g_auto(GStrv) pieces = g_strsplit(modules, "layers.", -1);
        g_string_append_printf(split, "%s%u", count > 0 ? "," : "",
                               MAX(g_strv_length(pieces), 1) - 1);
    }
    if (count > 0)
        state_text(from, "layer-split", split->str);
    return count;
}

static void describe_chunks(Translation *from, const TitanSchedule *schedule, uint32_t stages)
{
    uint64_t count = describe_listed_chunks(from);
    if (count == 0) {
        state_copy(from, titan_key(from, TITAN_FIRST_LESS), STATED_FIRST_PLACES, "1");
        state_copy(from, titan_key(from, TITAN_LAST_LESS), STATED_LAST_PLACES, "1");
        count = given_count(from, TITAN_LOGGED_STAGES, 0);
    }
    const char *points_key = titan_key(from, "parallelism.pipeline_parallel_split_points");
    const char *points = given_text(from, points_key);
    if (points && *points) {
        g_auto(GStrv) items = g_strsplit(points, ",", -1);
        count = g_strv_length(items) + 1;
        state_not_modelled(from, points_key);
    }
    if (count % stages != 0)
        translation_fail(from,
                         "%u stages cannot share %" G_GUINT64_FORMAT " chunks; expected a multiple",
                         stages, count);
    uint64_t stage_layers = titan_open_count(from, TITAN_STAGE_LAYERS);
    if (count == 0 && stage_layers > 0)
        state_count(from, STATED_CHUNK_PLACES, stage_layers);
    else
        state_count(from, "vpp", count > 0 ? count / stages : schedule->chunks);
}

static void describe_pipeline(Translation *from)
{
    uint32_t stages = stated_job_count(from->job, "pp", 1);
    ScheduleId id = SCHEDULE_1F1B;
    bool pairs_passes = false;
    if (stages > 1) {
        const TitanSchedule *schedule = given_schedule(from);
        describe_chunks(from, schedule, stages);
        bool is_single = stated_job_count(from->job, "vpp", 0) == 1;
        id = schedule->id == SCHEDULE_INTERLEAVED && is_single ? SCHEDULE_1F1B : schedule->id;
        if (id == SCHEDULE_1F1B && stated_job_count(from->job, "vpp", 1) > 1)
            id = SCHEDULE_INTERLEAVED;
        state_text(from, "schedule", schedule_names[id]);
        pairs_passes =
            given_switch(from, "parallelism.pipeline_parallel_expert_parallel_overlap", true) &&
            id == SCHEDULE_DUALPIPE_V && !schedule->is_rough &&
            stated_job_count(from->job, "ep", 1) > 1;
    }
    bool has_async_tp = given_switch(from, titan_key(from, TITAN_ASYNC_TP), false) &&
                        stated_job_count(from->job, "tp", 1) > 1;
    g_autofree char *overlap = field_format_choices(
        overlap_names, titan_overlap(id, has_async_tp) & ~(!pairs_passes << OVERLAP_EP));
    if (has_async_tp || pairs_passes)
        state_text(from, "overlap", overlap);
}

/* In sequences; 0 where the settings do not tell. */
typedef struct {
    uint64_t micro;
    uint64_t local;  /* of one DP rank, in one run of the pipeline */
    uint64_t global; /* 0 for one such run */
    const char *global_key;
} Batch;

static uint64_t divide(Translation *from, uint64_t whole, uint64_t part, const char *parts)
{
    if (part > 0 && whole % part == 0)
        return whole / part;
    translation_fail(from,
                     "%" G_GUINT64_FORMAT
                     " does not divide into %s; expected a multiple of %" G_GUINT64_FORMAT,
                     whole, parts, part);
    return 0;
}

/* A count that has `fallback` where it is absent from settings that are whole, and is else 0. */
static uint64_t count_or_default(Translation *from, const char *key, uint64_t fallback)
{
    if (!titan_has(from, key))
        return titan_is_whole(from->settings) ? fallback : 0;
    const Setting *setting = settings_find(from->settings, titan_key(from, key));
    uint64_t count = setting->is_unknown ? 0 : given_count(from, setting->key, 1);
    if (count == 0 && !setting->is_unknown)
        translation_fail(from, "cannot use 0; expected at least 1");
    return count;
}

static Batch batch_in_sequences(Translation *from, uint32_t stages)
{
    Batch batch = {.global = titan_open_count(from, TITAN_GLOBAL_BATCH),
                   .global_key = TITAN_GLOBAL_BATCH};
    batch.micro = batch.local = count_or_default(from, TITAN_LOCAL_BATCH, DEFAULT_LOCAL_BATCH);
    uint64_t count = titan_open_count(from, TITAN_MICRO_BATCHES);
    if (stages == 1)
        return batch;
    /* The first releases made a micro-batch for each stage. */
    if (count == 0 && g_str_has_prefix(titan_key(from, TITAN_PP), "experimental."))
        count = stages;
    batch.micro = count > 0 ? divide(from, batch.local, count, "the micro-batches")
                            : given_count(from, TITAN_MICRO_BATCH, 1);
    divide(from, batch.local, MAX(batch.micro, 1), "micro-batches of that size");
    return batch;
}

static Batch batch_in_tokens(Translation *from, uint32_t stages, uint64_t *seq)
{
    Batch batch = {.global_key = TITAN_STEP_TOKENS};
    uint64_t tokens = count_or_default(from, TITAN_MICRO_TOKENS, DEFAULT_MICRO_TOKENS);
    if (tokens == 0 || *seq == 0)
        return batch;
    /* Documents are packed into one row, which need not hold a whole number of them. */
    if (tokens % *seq != 0) {
        state_count(from, "doc-length", MIN(*seq, tokens));
        *seq = tokens;
    }
    batch.micro = tokens / *seq;
    uint64_t count = titan_open_count(from, TITAN_MICRO_BATCHES);
    batch.local = batch.micro * (stages > 1 ? MAX(count, 1) : 1);
    batch.global = divide(from, titan_open_count(from, TITAN_STEP_TOKENS), *seq, "sequences");
    return batch;
}

static void describe_batch(Translation *from, uint64_t dp)
{
    uint32_t stages = stated_job_count(from->job, "pp", 1);
    bool has_tokens = titan_has(from, TITAN_MICRO_TOKENS) || titan_has(from, TITAN_STEP_TOKENS) ||
                      !g_str_equal(titan_key(from, TITAN_SEQ), TITAN_SEQ);
    uint64_t seq = count_or_default(from, TITAN_SEQ, DEFAULT_SEQ);
    Batch batch =
        has_tokens ? batch_in_tokens(from, stages, &seq) : batch_in_sequences(from, stages);
    if (seq > 0)
        state_count(from, "seq", seq);
    if (batch.micro > 0)
        state_count(from, "micro-batch", batch.micro);
    else if (from->settings->syntax != SYNTAX_LOG)
        state_text(from, "micro-batch", STATED_UNKNOWN);
    const Setting *global = settings_find(from->settings, batch.global_key);
    if (global && global->is_unknown)
        state_text(from, "global-batch", STATED_UNKNOWN);
    else if (batch.global > 0)
        state_count(from, "global-batch", batch.global);
    else if (batch.local > 0)
        state_count(from, STATED_RANK_BATCH, batch.local);
    /* Each round of accumulation fills and drains the pipeline anew. */
    if (stages > 1 && batch.global > 0 && batch.global != batch.local * dp)
        state_not_modelled(from, batch.global_key);
}

/* torchtitan's own script starts one node. */
static void describe_gpus(Translation *from)
{
    state_copy(from, TITAN_LOGGED_GPUS, "gpus", NULL);
    const Setting *program = settings_find(from->settings, FLAGS_PROGRAM);
    bool is_own_script =
        program && program->text && g_pattern_match_simple("*run*_train.sh", program->text);
    if (is_own_script && !stated_job_text(from->job, "gpus") &&
        !stated_job_text(from->job, "nodes"))
        state_copy(from, FLAGS_ENVIRONMENT "NGPU", "gpus", "8");
}

void titan_describe_layout(Translation *from)
{
    describe_gpus(from);
    describe_groups(from);
    uint64_t dp = describe_sharding(from);
    describe_pipeline(from);
    uint64_t gpus = stated_job_count(from->job, "gpus", 0);
    describe_batch(from, dp > 0 ? dp
                                : gpus / stated_job_count(from->job, "tp", 1) /
                                      stated_job_count(from->job, "cp", 1) /
                                      stated_job_count(from->job, "pp", 1));
}
