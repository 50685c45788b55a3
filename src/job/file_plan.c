#include "job/file_plan.h"

#include <inttypes.h>

#include "base/names.h"
#include "base/units.h"
#include "cluster/rank_order.h"
#include "workload/layers.h"

enum { DEFAULT_DP = 8 };

typedef struct {
    const WorkloadFile *file;
    const FileHeader *header;
    const Folding *folding;
    JobSpec *settings;
    Notes *notes;
    FilePlan *plan;
} Planner;

bool file_is_forward_only(const WorkloadFile *file)
{
    return file->header.value[KEY_MODE] == 1 || file->header.policy == POLICY_DISTRIBUTED_INFERENCE;
}

static bool uses(const WorkloadFile *file, bool (*test)(const FileWork *))
{
    for (guint i = 0; i < file->distinct_rows->len; i++)
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            if (test(&((const FileRow *)file->distinct_rows->pdata[i])->work[phase]))
                return true;
    return false;
}

static bool is_for_experts(const FileWork *work)
{
    return work->suffix != SUFFIX_NONE && work->bytes > 0;
}

static bool is_all_gather(const FileWork *work)
{
    return work->kind == COLLECTIVE_ALL_GATHER && work->bytes > 0;
}

bool file_has_experts(const WorkloadFile *file)
{
    return uses(file, is_for_experts);
}

bool file_has_all_gathers(const WorkloadFile *file)
{
    return uses(file, is_all_gather);
}

static uint32_t settle_size(const Planner *planner, HeaderKey key, const char *name, uint32_t given,
                            bool matters)
{
    const FileHeader *header = planner->header;
    uint32_t written = (uint32_t)header->value[key];
    if (given && written && given != written)
        notes_add(planner->notes,
                  "--%s %u replaces the file's %u, but the rows keep the sizes and times that they "
                  "were made with",
                  name, given, written);
    if (!given && !written && matters)
        notes_add(planner->notes, "the header has no %s size, so it is 1; set it with --%s", name,
                  name);
    return given ? given : MAX(written, 1);
}

static bool settle_sizes(const Planner *planner, Layout *layout, GError **error)
{
    const ParallelOptions *given = &planner->settings->parallel;
    const FileHeader *header = planner->header;
    layout->cp = 1;
    layout->etp = given->etp ? given->etp : (uint32_t)header->value[KEY_ETP];
    layout->ep = settle_size(planner, KEY_EP, "ep", given->ep, file_has_experts(planner->file));
    if (policy_is_transformer(header->policy)) {
        layout->tp = settle_size(planner, KEY_TP, "tp", given->tp, true);
        layout->pp = settle_size(planner, KEY_PP, "pp", given->pp, true);
        return true;
    }
    if (given->tp > 1 || given->pp > 1)
        return fail(error, ERROR_INPUT,
                    "%s fixes its own groups, so --tp and --pp do not apply; expected a "
                    "HYBRID_TRANSFORMER file",
                    policy_names[header->policy]);
    if (header->value[KEY_TP] > 1 || header->value[KEY_PP] > 1)
        notes_add(planner->notes, "%s fixes its own groups, so the header's TP and PP are ignored",
                  policy_names[header->policy]);
    layout->tp = layout->pp = 1;
    return true;
}

static bool settle_gpus(const Planner *planner, const Allocation *allocation, Layout *layout,
                        GError **error)
{
    layout->ranks_per_node = allocation->ranks_per_node;
    layout->gpus = allocation->gpus ? allocation->gpus : (uint32_t)planner->header->value[KEY_GPUS];
    if (layout->gpus > 0)
        return true;
    uint64_t dp = DEFAULT_DP;
    while (dp % layout->ep != 0)
        dp += DEFAULT_DP;
    double gpus = (double)dp * layout->tp * layout->pp;
    if (gpus > LIMIT_GPUS)
        return fail(error, ERROR_INPUT, "the layout needs %.0f GPUs; the limit is %u", gpus,
                    LIMIT_GPUS);
    layout->gpus = (uint32_t)gpus;
    notes_add(planner->notes,
              "the header has no all_gpus, so the job gets %u GPUs (DP %" PRIu64
              "); set it with --gpus",
              layout->gpus, dp);
    return true;
}

static LayerCount count_layers(const Planner *planner)
{
    return layers_count(planner->file, g_array_index(planner->folding->variants, Span, 0));
}

/* The chunks that the header asks for, as far as the rows and the micro-batches allow them. */
static uint32_t chunks_from_header(const Planner *planner)
{
    uint32_t written = (uint32_t)planner->header->value[KEY_VPP];
    uint32_t stages = planner->plan->layout.pp;
    uint32_t micro_batches = planner->folding->micro_batches;
    if (written == 0)
        notes_add(planner->notes, "the header gives no vpp, so each stage is one chunk; set it "
                                  "with --vpp");
    if (written <= 1)
        return 1;
    if (micro_batches % stages != 0 && planner->settings->step.schedule == CHOICE_UNSET) {
        notes_add(planner->notes,
                  "vpp: %u needs a micro-batch count that is a multiple of the %u stages, not %u, "
                  "so 1F1B is used",
                  written, stages, micro_batches);
        return 1;
    }
    LayerCount count = count_layers(planner);
    if (written > count.rows) {
        notes_add(
            planner->notes,
            "vpp: %u is more than the %u layer row%s can fill, so it is %u; set it with --vpp",
            written, count.rows, plural(count.rows), MAX(count.rows, 1));
        return MAX(count.rows, 1);
    }
    if (written == count.layers && !planner->header->has[KEY_FORMAT])
        notes_add(planner->notes,
                  "vpp: %u is the layer count, as AICB writes it: one layer a chunk, which makes "
                  "the bubble %u times smaller than 1F1B's; set the real value with --vpp",
                  written, written);
    return written;
}

/* --vpp overrides the header's schedule too, as it implies one. */
static bool settle_schedule(const Planner *planner, GError **error)
{
    StepOptions *step = &planner->settings->step;
    if (planner->plan->is_forward_only) {
        if (step->schedule != CHOICE_UNSET && schedules[step->schedule]->splits_backward)
            step->schedule = CHOICE_UNSET;
        return true;
    }
    if (step->schedule != CHOICE_UNSET || planner->settings->parallel.vpp > 0 ||
        !planner->header->schedule[0])
        return true;
    step->schedule = names_find(schedule_names, planner->header->schedule);
    if (step->schedule >= 0)
        return true;
    g_autofree char *hint = names_hint(schedule_names, planner->header->schedule);
    return fail(error, ERROR_INPUT, "unknown schedule '%s'; %s", planner->header->schedule, hint);
}

static bool settle_chunks(const Planner *planner, GError **error)
{
    FilePlan *plan = planner->plan;
    uint32_t given = planner->settings->parallel.vpp;
    int schedule = planner->settings->step.schedule;
    bool may_interleave = schedule == CHOICE_UNSET || schedule == SCHEDULE_INTERLEAVED;
    plan->chunks = 1;
    plan->is_folded = step_is_folded(&planner->settings->step);
    if (plan->is_folded) {
        plan->chunks = given ? given : 2;
    } else if (plan->layout.pp > 1 && !plan->is_forward_only && (given || may_interleave)) {
        plan->chunks = given ? given : chunks_from_header(planner);
    }
    uint32_t parts = plan->is_forward_only ? plan->layout.pp : plan->chunks;
    LayerCount count = count_layers(planner);
    if (parts > MAX(count.rows, 1))
        return fail(error, ERROR_INPUT, "%u layer row%s cannot be cut into %u parts; expected %s",
                    count.rows, plural(count.rows), parts,
                    plan->is_forward_only ? "a smaller --pp"
                    : plan->is_folded     ? "more rows, or another schedule"
                                          : "a smaller --vpp");
    if (parts > MAX(count.layers, 1))
        notes_add(planner->notes,
                  "the row names do not show %u layers, so the rows are cut by compute time",
                  parts);
    return true;
}

/* An activation is what the embedding all-reduces; sequence parallelism spreads it over TP. */
static uint64_t guess_pp_bytes(const Planner *planner)
{
    uint64_t activation_bytes = 0;
    bool is_sequence_parallel = false;
    for (guint i = 0; i < planner->file->distinct_rows->len; i++) {
        const FileRow *row = planner->file->distinct_rows->pdata[i];
        if (row->role == ROLE_EMBEDDING)
            activation_bytes = row->work[PHASE_FORWARD].bytes;
        is_sequence_parallel |=
            row->role == ROLE_LAYER && row->work[PHASE_FORWARD].kind == COLLECTIVE_REDUCE_SCATTER;
    }
    return activation_bytes / (is_sequence_parallel ? planner->plan->layout.tp : 1);
}

static void settle_pp_bytes(const Planner *planner)
{
    uint64_t *bytes = &planner->settings->file.pp_bytes;
    /* The generator writes 0 for a single stage, which says nothing once --pp asks for more. */
    bool is_written = planner->header->has[KEY_PP_BYTES] &&
                      (planner->header->value[KEY_PP] > 1 || planner->header->value[KEY_PP_BYTES]);
    if (*bytes == BYTES_UNSET && (is_written || planner->plan->layout.pp == 1))
        *bytes = planner->header->value[KEY_PP_BYTES];
    if (*bytes == BYTES_UNSET) {
        *bytes = guess_pp_bytes(planner);
        notes_add(planner->notes,
                  "the header gives no pp_comm, so a message between stages is %s%s; set it with "
                  "--pp-bytes",
                  units_format_bytes(*bytes).text, *bytes ? ", from embedding_layer's size" : "");
    }
    planner->plan->pp_bytes = *bytes;
}

static void settle_gather_size(const Planner *planner)
{
    int *size = &planner->settings->file.gather_size;
    Policy policy = planner->header->policy;
    /* AICB writes only these two policies; SimAI cannot run the third without a pp key. */
    bool is_simai_file = policy == POLICY_TRANSFORMER_FWD_IN_BCKWD || policy == POLICY_MICRO ||
                         (policy == POLICY_TRANSFORMER && planner->header->has[KEY_PP]);
    if (*size == CHOICE_UNSET && !is_simai_file && file_has_all_gathers(planner->file))
        notes_add(planner->notes,
                  "this is an ASTRA-sim file, where an all-gather's size is one rank's shard, so "
                  "it is multiplied by the ranks; --all-gather-size whole takes it as written");
    if (*size == CHOICE_UNSET)
        *size = is_simai_file ? GATHER_SIZE_WHOLE : GATHER_SIZE_SHARD;
    planner->plan->gathers_shards = *size == GATHER_SIZE_SHARD;
}

bool file_plan_settle(const WorkloadFile *file, const Folding *folding,
                      const Allocation *allocation, JobSpec *settings, Notes *notes, FilePlan *plan,
                      GError **error)
{
    *plan = (FilePlan){.is_forward_only = file_is_forward_only(file)};
    const Planner planner = {file, &file->header, folding, settings, notes, plan};
    Layout *layout = &plan->layout;
    if (!rank_order_parse(settings->network.rank_order, &layout->order, error) ||
        !settle_sizes(&planner, layout, error) ||
        !settle_gpus(&planner, allocation, layout, error) || !layout_settle(layout, notes, error) ||
        !layout_check_network(layout, &allocation->cluster, error) ||
        !settle_schedule(&planner, error) || !settle_chunks(&planner, error) ||
        !step_options_settle(&settings->step, layout, plan->chunks, folding->micro_batches, error))
        return false;
    settle_pp_bytes(&planner);
    settle_gather_size(&planner);
    translate_note_free_collectives(file, plan, notes);
    plan->faults = faults_find(file, layout, plan->is_forward_only);
    plan->repairs = settings->file.repair ? plan->faults.traffic : 0;
    settings->parallel = (ParallelOptions){.tp = layout->tp,
                                           .pp = layout->pp,
                                           .vpp = plan->chunks,
                                           .cp = 1,
                                           .ep = layout->ep,
                                           .etp = layout->etp};
    return true;
}
