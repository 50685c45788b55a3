#include "trust/facts.h"

#include <math.h>

#include "base/units.h"
#include "job/lacks.h"
#include "model/census.h"
#include "model/layers/kind.h"
#include "network/load.h"

JobKind job_kind_of(const Training *training)
{
    if (training->recipe.lora_rank > 0)
        return JOB_KIND_TUNING;
    return training->shape.experts > 0 ? JOB_KIND_EXPERTS : JOB_KIND_DENSE;
}

static void add_word(GArray *facts, const char *key, const char *before, const char *word)
{
    Fact fact = {key, before, ""};
    g_strlcpy(fact.word, word, sizeof fact.word);
    g_array_append_val(facts, fact);
}

static void add_number(GArray *facts, const char *key, const char *before, double number,
                       const char *after)
{
    g_array_append_vals(facts, &(Fact){key, before, after, .number = round(number)}, 1);
}

/* Each item of its value; for a flag without choices, only that it is in use. */
static void add_flag(GArray *facts, const JobPlan *plan, const char *name)
{
    const Field *field = job_spec_find(name);
    g_autofree char *value = job_spec_format(&plan->settings, name);
    if (!value || g_strcmp0(value, field->type == FIELD_SWITCH ? "no" : field->fallback) == 0)
        return;
    g_auto(GStrv) items =
        g_strsplit(field->choices && field->type != FIELD_REAL ? value : " ", ",", -1);
    for (char **item = items; *item; item++) {
        g_autofree char *word = g_strchomp(g_strdup_printf("%s %s", name, *item));
        add_word(facts, "flags", "--", word);
    }
}

static void add_flags(GArray *facts, const JobPlan *plan)
{
    static const char *const always[] = {
        "stack",       "precision",     "optimizer",  "base-weights", "offload",
        "cuda-graphs", "loss-chunks",   "doc-length", "image-tokens", "mtp-layers",
        "lora-rank",   "fp8-attention", "comm",       "slow-gpu"};
    const Layout *layout = &plan->layout;
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        add_flag(facts, plan, always[i]);
    if (plan->training.recipe.zero >= 2)
        add_flag(facts, plan, "accumulate");
    if (layout->pp > 1)
        add_flag(facts, plan, "schedule");
    if (layout->cp > 1)
        add_flag(facts, plan, "cp-comm");
    if (layout->ep > 1)
        add_flag(facts, plan, "ep-comm");
    if (layout->shard_group > 0)
        add_flag(facts, plan, "shard-group");
    if (layout->order != RANK_ORDER_PP_OUTERMOST)
        add_word(facts, "flags", "--", "rank-order");
}

static void add_network(GArray *facts, const JobPlan *plan, uint32_t nodes)
{
    const Cluster *cluster = job_plan_cluster(plan);
    const NetworkOptions *options = &plan->settings.network;
    bool has_pods = cluster->nodes_per_pod > 0 && nodes > cluster->nodes_per_pod;
    bool is_narrow = !lacks_has(lacks_of_plan(plan), LACK_NARROWS);
    const struct {
        bool holds;
        const char *what;
    } traits[] = {
        {cluster->oversubscription > 1 && nodes > cluster_leaf_nodes(cluster),
         "an oversubscribed spine"},
        {cluster->pod_oversubscription > 1 && has_pods, "oversubscribed pods"},
        {cluster->sites > 1, "several sites"},
        {cluster_routing(cluster) == ROUTING_ECMP, "simulated collisions of ECMP"},
        {options->topology != NULL, "a network from a file"},
        {options->neighbours > 0 && is_narrow, "neighbouring jobs"},
        {options->slow_links != NULL, "a slow or dead cable"},
        {!network_is_packed(options) && is_narrow, "scattered nodes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        if (traits[i].holds)
            add_word(facts, "network", "", traits[i].what);
}

static void add_hardware(GArray *facts, const JobPlan *plan)
{
    const Cluster *cluster = job_plan_cluster(plan);
    const Layout world = {plan->layout.gpus, plan->layout.ranks_per_node, 1, 1, 1, 1, 1};
    GroupShape ranks = layout_group_shape(&world, cluster, GROUP_DP, 0);
    add_word(facts, "gpu", "the GPU ", cluster->gpu.name);
    add_number(facts, "gpus", "", plan->layout.gpus, " GPUs");
    add_number(facts, "bf16_tflops", "a peak of ", cluster->gpu.bf16_tflops, " TFLOP/s");
    add_number(facts, "hbm_GBps", "HBM of ", cluster->gpu.hbm_GBps, " GB/s");
    if (ranks.ranks > 1)
        add_number(facts, "nvlink_GBps", "NVLink of ", cluster->gpu.nvlink_GBps, " GB/s");
    if (ranks.domains == 1)
        return;
    add_flag(facts, plan, "slow-nic");
    add_word(facts, "fabric", "the fabric ", cluster->fabric.name);
    add_number(facts, "network_gbps", "a network of ",
               cluster_nic_share_GBps(cluster) * BITS_PER_BYTE, " Gb/s a GPU");
    if (job_plan_comm(plan)->wiring)
        add_network(facts, plan, ranks.nodes);
}

GArray *facts_of(const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Layout *layout = &plan->layout;
    GArray *facts = g_array_new(FALSE, FALSE, sizeof(Fact));
    add_hardware(facts, plan);
    for (KindId id = 0; id < KIND_COUNT; id++)
        if (training->shape.list.used_kinds & 1U << id)
            add_word(facts, "layers", "layers with ", layer_kinds[id]->name);
    add_number(facts, "million_parameters", "", census_of(&training->shape, NULL).parameters / 1e6,
               " million parameters");
    add_number(facts, "seq", "sequences of ", training->recipe.seq, " tokens");
    add_number(facts, "pass_tokens", "passes of ", training_tokens(training), " tokens a rank");
    add_number(facts, "tp", "TP ", layout->tp, "");
    add_number(facts, "cp", "CP ", layout->cp, "");
    add_number(facts, "pp", "PP ", layout->pp, "");
    add_number(facts, "ep", "EP ", layout->ep, "");
    add_flags(facts, plan);
    return facts;
}
