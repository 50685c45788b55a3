/* From Megatron's arguments to the parallel sizes, the batch and the pipeline's chunks. */
#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"
#include "base/names.h"
#include "base/whole.h"
#include "cluster/rank_order.h"
#include "launch/megatron/megatron.h"
#include "launch/megatron/names.h"
#include "launch/megatron/vocabulary.h"
#include "model/recipe.h"
#include "model/rules.h"
#include "model/split.h"

enum { USUAL_NODE_GPUS = 8 };

void megatron_describe_sizes(Translation *from)
{
    static const char *const sizes[][2] = {
        {"world_size", "gpus"},
        {"tensor_model_parallel_size", "tp"},
        {"pipeline_model_parallel_size", "pp"},
        {"context_parallel_size", "cp"},
        {"micro_batch_size", "micro-batch"},
        {"global_batch_size", "global-batch"},
        {"seq_length", "seq"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        state_copy(from, megatron_key(from, sizes[i][0]), sizes[i][1], NULL);
    /* Pairs of a threshold and a batch, of which the last holds for most of a run. */
    const char *schedule = megatron_text(from, "step_batch_size_schedule");
    if (schedule && !strchr(schedule, ':'))
        translation_fail(from, "cannot use '%.40s'; expected pairs such as 0:768 250B:1536",
                         schedule);
    else if (schedule)
        state_text(from, "global-batch", strrchr(schedule, ':') + 1);
    /* A dense model has no use for it, but it still counts as read. */
    const char *ep = megatron_key(from, "expert_model_parallel_size");
    if (megatron_experts(from) == 0 && settings_find(from->settings, "hidden_size"))
        return;
    state_copy(from, ep, "ep", NULL);
    state_copy(from, "expert_tensor_parallel_size", "etp", NULL);
}

static void describe_batch(Translation *from)
{
    const Ini *values = from->job->values;
    const IniEntry *micro_batch = ini_find(values, "micro-batch");
    if (!micro_batch && !from->error && from->settings->syntax == SYNTAX_FLAGS)
        notes_add(from->notes, "%s has no --micro-batch-size, which Megatron needs",
                  from->settings->source);
    if (stated_job_text(from->job, "micro-batch") && !ini_find(values, "global-batch") &&
        !ini_find(values, STATED_RANK_BATCH))
        state_count(from, STATED_RANK_BATCH, stated_job_count(from->job, "micro-batch", 1));
}

static void append_count(GString *list, int64_t count)
{
    g_string_append_printf(list, "%s%" PRId64, list->len ? "," : "", count);
}

/* `layout` is written out. */
static void describe_layout_string(Translation *from, const char *layout, uint32_t stages)
{
    g_autoptr(GString) split = g_string_new(NULL);
    uint32_t chunks = 1;
    int64_t layers = 0;
    for (const char *at = layout; *at; at++) {
        layers += *at == 't';
        if (*at == '|') {
            append_count(split, layers);
            layers = 0;
            chunks++;
        }
    }
    append_count(split, layers);
    if (stages > 0 && chunks % stages != 0)
        translation_fail(from, "there are %u chunks; expected a multiple of the %u stages", chunks,
                         stages);
    if (stages > 0)
        state_count(from, "vpp", chunks / stages);
    state_text(from, "layer-split", split->str);
}

/* The stages that have no count of their own share the rest. */
static void split_by_ends(Translation *from, int64_t layers, int64_t stages, GString *split)
{
    const char *first_name = "decoder_first_pipeline_num_layers";
    const char *last_name = "decoder_last_pipeline_num_layers";
    int64_t has_first = megatron_text(from, first_name) != NULL;
    int64_t has_last = megatron_text(from, last_name) != NULL;
    int64_t first = (int64_t)megatron_count(from, first_name, 0);
    int64_t last = (int64_t)megatron_count(from, last_name, 0);
    int64_t rest = layers - first - last;
    int64_t others = stages - has_first - has_last;
    if (!has_first && !has_last)
        return;
    if (rest < 0 || (others > 0 ? rest % others : rest) != 0)
        translation_fail(from,
                         "it leaves %" PRId64 " layers for %" PRId64 " other stages; expected the "
                         "same number for each",
                         rest, others);
    for (int64_t i = 0; i < stages; i++)
        append_count(split, i == 0 && has_first           ? first
                            : i + 1 == stages && has_last ? last
                                                          : rest / MAX(others, 1));
}

static void describe_split(Translation *from, int64_t layers, int64_t stages)
{
    int64_t embedding = megatron_is_on(from, "account_for_embedding_in_pipeline_split", false);
    int64_t loss = megatron_is_on(from, "account_for_loss_in_pipeline_split", false);
    int64_t places = layers + embedding + loss;
    const char *by_size = "num-layers-per-virtual-pipeline-stage";
    const char *size_key = "num_layers_per_virtual_pipeline_stage";
    const Setting *size = settings_find(from->settings, size_key);
    state_copy(from, megatron_key(from, "virtual_pipeline_model_parallel_size"), "vpp", NULL);
    if (!ini_find(from->job->values, "vpp") && size) {
        int64_t round = size->is_unknown ? 0 : stages * (int64_t)megatron_count(from, size_key, 0);
        if (layers > 0 && round > 0 && places % round == 0)
            state_count(from, "vpp", (uint64_t)(places / round));
        else
            state_copy(from, size_key, by_size, NULL);
    }
    g_autoptr(GString) split = g_string_new(NULL);
    if (layers > 0 && stages > 0)
        split_by_ends(from, layers, stages, split);
    int64_t positions = stages * stated_job_count(from->job, "vpp", 1);
    bool has_places = split->len == 0 && layers > 0 && embedding + loss > 0 && positions > 0 &&
                      places % positions == 0;
    for (int64_t i = 0; has_places && i < positions; i++)
        append_count(split,
                     places / positions - (i == 0 && embedding) - (i + 1 == positions && loss));
    state_text(from, "layer-split", split->len > 0 ? split->str : SPLIT_EVEN);
}

static void describe_pipeline(Translation *from, const MegatronLayers *layers)
{
    /* 0 where it is left to a flag. */
    uint32_t stages = ini_find(from->job->values, "pp") ? stated_job_count(from->job, "pp", 0) : 1;
    if (stages == 1)
        return;
    const char *text = megatron_text(from, "pipeline_model_parallel_layout");
    g_autofree char *layout = text ? megatron_expand(text) : NULL;
    if (strchr(layers->chunks->str, '|'))
        describe_layout_string(from, layers->chunks->str, stages);
    else if (layout && layout[strspn(layout, "EtmL|")] == '\0')
        describe_layout_string(from, layout, stages);
    else if (text)
        translation_fail(from, "cannot use '%.40s'; expected a layout such as Et*3|(tt|)*2tL",
                         text);
    else
        describe_split(from, (int64_t)layers->mixers->len, stages);
}

/* The simulation has as many neighbours trade heads as the key heads and the node allow. */
static void check_hierarchy(Translation *from)
{
    const char *key = "hierarchical_context_parallel_sizes";
    const char *sizes = megatron_text(from, key);
    const StatedJob *job = from->job;
    uint64_t ranks = sizes ? g_ascii_strtoull(sizes, NULL, 10) : 0;
    uint32_t tp = stated_job_count(job, "tp", 1);
    uint32_t key_heads = stated_job_count(job, "kv_heads", stated_job_count(job, "heads", 1));
    uint32_t most = common_divisor(stated_job_count(job, "cp", 1), MAX(key_heads / tp, 1));
    uint32_t in_node = MAX(stated_job_count(job, "gpus-per-node", USUAL_NODE_GPUS) / tp, 1);
    if (sizes && ranks != most && ranks != MIN(most, in_node))
        state_not_modelled(from, key);
}

/* Of a list by layer, full attention's counts: the other mixers have no choice in the simulation.
 */
static void describe_context(Translation *from, const MegatronLayers *layers)
{
    if (megatron_count(from, "ds_sequence_parallel_size", 1) > 1) {
        state_copy(from, "ds_sequence_parallel_size", "cp", NULL);
        state_text(from, "cp-comm", cp_comm_names[CP_ALLTOALL]);
        return;
    }
    const char *text = megatron_text(from, "cp_comm_type");
    g_auto(GStrv) types = g_strsplit_set(text ? text : megatron_cp_comm_types[CP_RING], ", ", -1);
    size_t count = g_strv_length(types);
    size_t full = strcspn(layers->mixers->str, "AL");
    size_t chosen = count == layers->mixers->len && full < count ? full : 0;
    int kind = names_find(megatron_cp_comm_types, types[chosen]);
    if (kind < 0) {
        g_autofree char *hint = names_hint(megatron_cp_comm_types, types[chosen]);
        translation_fail(from, "cannot use '%.40s'; %s", types[chosen], hint);
        return;
    }
    if (stated_job_text(from->job, "cp") ? stated_job_count(from->job, "cp", 1) == 1
                                         : !ini_find(from->job->values, "cp"))
        return;
    for (size_t i = 0; i < MIN(count, layers->mixers->len); i++)
        if (strchr("AL", layers->mixers->str[i]) && !names_match(types[i], types[chosen]))
            state_not_modelled(from, "cp_comm_type");
    state_text(from, "cp-comm", cp_comm_names[kind]);
    if (kind == CP_ALLTOALL_RING)
        check_hierarchy(from);
}

void megatron_state_layout(Translation *from, const MegatronLayers *layers)
{
    megatron_describe_sizes(from);
    describe_batch(from);
    describe_pipeline(from, layers);
    describe_context(from, layers);
    if (megatron_is_on(from, "use_tp_pp_dp_mapping", false))
        state_text(from, "rank-order", DP_OUTERMOST_RANK_ORDER);
    state_switch(from, "no-sequence-parallel", !megatron_is_on(from, "sequence_parallel", false));
}
