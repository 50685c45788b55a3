#include "launch/hugging_face/fsdp.h"

#include <string.h>

#include "launch/hugging_face/shared_keys.h"

typedef struct {
    const char *name;
    const char *number; /* in old files */
    uint32_t zero;
    bool is_hybrid;
} Strategy;

/* A name stands before any that it holds. */
static const Strategy strategies[] = {
    {"full_shard", "1", 3},         {"shard_grad_op", "2", 2},
    {"no_shard", "3", 0},           {"hybrid_shard_zero2", "5", 2, true},
    {"hybrid_shard", "4", 3, true},
};

static const char *key_of(const Translation *from, const char *name)
{
    g_autofree char *spellings =
        g_strdup_printf("fsdp_%s|fsdp_config.fsdp_%s|fsdp_config.%s", name, name, name);
    return spelling_of(from->settings, spellings);
}

static const Strategy *find_strategy(const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text ? text : "", -1);
    for (size_t i = 0; i < G_N_ELEMENTS(strategies); i++)
        if (strstr(lower, strategies[i].name) || g_str_equal(lower, strategies[i].number))
            return &strategies[i];
    return NULL;
}

/* NULL where the file does not say. FSDP2 has a switch, which FSDP1 takes a strategy for. */
static const Strategy *given_strategy(Translation *from, const char *options)
{
    const char *text = given_text(from, key_of(from, "sharding_strategy"));
    const Strategy *strategy = find_strategy(text);
    if (text && !strategy)
        translation_fail(from,
                         "cannot use '%.40s'; expected FULL_SHARD, SHARD_GRAD_OP, NO_SHARD, "
                         "HYBRID_SHARD or HYBRID_SHARD_ZERO2",
                         text);
    const char *reshard_key = key_of(from, "reshard_after_forward");
    const char *reshard = given_text(from, reshard_key);
    /* Where both name a strategy, accelerate takes the older key. */
    if (find_strategy(reshard))
        return strategy ? strategy : find_strategy(reshard);
    if (reshard && !given_switch(from, reshard_key, true))
        return find_strategy("shard_grad_op");
    strategy = strategy ? strategy : find_strategy(options);
    return strategy || !reshard ? strategy : find_strategy("full_shard");
}

void fsdp_describe(Translation *from, const char *options)
{
    const Strategy *strategy = given_strategy(from, options);
    if (strategy)
        state_count(from, "zero", strategy->zero);
    else if (stated_job_count(from->job, "zero", 0) == 0)
        state_count(from, "zero", 3);
    if (strategy && strategy->is_hybrid)
        state_switch(from, STATED_NODE_SHARDS, true);
    /* accelerate's no_sync holds whole gradients until the last micro-batch. */
    state_text(from, "accumulate", "unsharded");
    /* The policy that accelerate builds reduces in the type that it computes in. */
    state_text(from, "grad-reduce", "16-bit");
    if (given_switch(from, key_of(from, "activation_checkpointing"), false))
        state_text(from, "recompute", "full");
    const char *offload_key = key_of(from, "offload_params");
    offload_key = *offload_key ? offload_key : key_of(from, "cpu_offload");
    if (given_switch(from, offload_key, false) || strstr(options, "offload")) {
        bool gathers_layers = is_stated_as(from, "zero", "3");
        state_item(from, "offload", gathers_layers ? "weights" : "optimizer", true);
        if (!gathers_layers)
            state_not_modelled(from, *offload_key ? offload_key : "fsdp");
    }
    const char *wrap_key = key_of(from, "auto_wrap_policy");
    if (given_lists(from, wrap_key, "no_wrap"))
        state_not_modelled(from, wrap_key);
    const char *prefetch_key = key_of(from, "backward_prefetch");
    if (given_lists(from, prefetch_key, "no_prefetch"))
        state_not_modelled(from, prefetch_key);
}

void fsdp_describe_mesh(Translation *from, MeshKeys keys, const char *cp_comm)
{
    state_tensor_parallel(from, spelling_of(from->settings, keys.tp));
    uint64_t cp = given_count(from, spelling_of(from->settings, keys.cp), 0);
    if (cp > 0)
        state_count(from, "cp", cp);
    if (cp > 1)
        state_text(from, "cp-comm", cp_comm);
    uint64_t replicas = given_count(from, spelling_of(from->settings, keys.replicas), 1);
    if (replicas > 1)
        state_count(from, STATED_REPLICAS, replicas);
    uint64_t shards = given_count(from, spelling_of(from->settings, keys.shards), 0);
    if (shards > 1)
        state_count(from, STATED_DP, shards * replicas);
}
