#include "model/recipe_defaults.h"

#include "base/whole.h"
#include "cluster/rank_order.h"
#include "model/rules.h"

enum { AMPERE = 8, HOPPER = 9, BLACKWELL = 10 };

bool gpu_is_before_ampere(const Gpu *gpu)
{
    return gpu->vendor == VENDOR_NVIDIA && gpu->compute_capability < AMPERE;
}

void recipe_default_kernels(Recipe *recipe, const Gpu *gpu)
{
    bool is_old = gpu_is_before_ampere(gpu);
    if (recipe->precision == CHOICE_UNSET)
        recipe->precision = is_old ? PRECISION_FP16 : PRECISION_BF16;
    if (recipe->attention == CHOICE_UNSET)
        recipe->attention = is_old ? ATTENTION_UNFUSED : ATTENTION_FLASH;
}

static bool settle_precision(Recipe *recipe, const Gpu *gpu, Notes *notes, GError **error)
{
    bool is_old = gpu_is_before_ampere(gpu);
    if (is_old && recipe->precision == PRECISION_BF16)
        notes_add(notes, "%s has no bf16, so it is timed as --precision fp16", gpu->name);
    if (is_old && recipe->attention == ATTENTION_FLASH)
        notes_add(notes,
                  "%s cannot run FlashAttention; the figures hold only for another fused kernel, "
                  "such as xFormers'",
                  gpu->name);
    recipe_default_kernels(recipe, gpu);
    if ((recipe_is_narrow(recipe) || recipe->fp8_attention) && gpu->fp8_tflops <= 0)
        return fail(error, ERROR_INPUT, "%s has no fp8; expected %s", gpu->name,
                    recipe_is_narrow(recipe) ? "--precision bf16 or fp16" : "no --fp8-attention");
    bool has_blocks = gpu->fp4_tflops > 0 ||
                      (gpu->vendor == VENDOR_NVIDIA && gpu->compute_capability >= BLACKWELL);
    if ((recipe->precision == PRECISION_MXFP8 && !has_blocks) ||
        (recipe->precision == PRECISION_NVFP4 && gpu->fp4_tflops <= 0))
        return fail(error, ERROR_INPUT, "%s has no %s; expected --precision fp8", gpu->name,
                    precision_names[recipe->precision]);
    if (recipe->precision == PRECISION_NVFP4 && gpu->vendor != VENDOR_NVIDIA)
        notes_add(notes, "%s has no nvfp4, so it is timed as its own 4-bit type", gpu->name);
    return true;
}

static void settle_gradients(Training *training)
{
    Recipe *recipe = &training->recipe;
    bool is_sharded = recipe->zero >= 2;
    bool is_open = recipe->gradients == CHOICE_UNSET;
    /* FSDP and autocast sum into the fp32 weights' own gradients, whatever they compute in. */
    bool has_fp32_weights = training_shards_weights(training) || training_autocasts(training);
    bool is_16_bit = (recipe->precision == PRECISION_FP16 &&
                      !(has_fp32_weights && recipe_has(recipe, TRAIT_LAZY_GRADIENTS))) ||
                     !training_has_master_weights(training) ||
                     recipe_has(recipe, TRAIT_16_BIT_GRADIENTS) ||
                     (is_sharded && recipe_has(recipe, TRAIT_16_BIT_SHARDED_GRADIENTS));
    if (is_open)
        recipe->gradients = is_16_bit ? GRADIENTS_16_BIT : GRADIENTS_FP32;
    if (recipe->grad_reduce == CHOICE_UNSET)
        recipe->grad_reduce =
            is_open && is_sharded && recipe_has(recipe, TRAIT_16_BIT_SHARDED_REDUCE)
                ? GRADIENTS_16_BIT
                : recipe->gradients;
}

static bool check_controls(const Recipe *recipe, GError **error)
{
    if (recipe->base_weights == BASE_NF4 && recipe->lora_rank == 0)
        return fail(error, ERROR_INPUT,
                    "--base-weights nf4 cannot be trained; expected --lora-rank too");
    if (recipe_offloads(recipe, OFFLOAD_WEIGHTS) && recipe->zero != 3)
        return fail(error, ERROR_INPUT,
                    "--offload weights fetches each layer as it is gathered; expected --zero 3");
    if (recipe->optimizer == OPTIMIZER_MUON && recipe_offloads(recipe, OFFLOAD_OPTIMIZER))
        return fail(error, ERROR_INPUT,
                    "Muon's products need the GPU; expected another --optimizer, or its state not "
                    "offloaded");
    if (recipe->loss_chunks > (uint64_t)recipe->seq * recipe->micro_batch)
        return fail(error, ERROR_INPUT,
                    "--loss-chunks is %u; expected at most the tokens of a micro-batch",
                    recipe->loss_chunks);
    return true;
}

bool recipe_settle(Training *training, const Cluster *cluster, Notes *notes, GError **error)
{
    Recipe *recipe = &training->recipe;
    if (recipe->global_batch == 0 || recipe->seq == 0)
        return fail(error, ERROR_USAGE, "a model needs its batch; expected --%s",
                    recipe->global_batch == 0 ? "global-batch SEQUENCES" : "seq TOKENS");
    if (recipe->sequence_parallel && recipe->no_sequence_parallel)
        return fail(error, ERROR_USAGE,
                    "--sequence-parallel and --no-sequence-parallel exclude each other");
    recipe->traits = cluster->stacks[recipe->stack].traits;
    recipe->sequence_parallel = training->layout.tp > 1 && !recipe->no_sequence_parallel;
    recipe->no_sequence_parallel = !recipe->sequence_parallel;
    /* The optimizer runs where the weights are. */
    if (recipe_offloads(recipe, OFFLOAD_WEIGHTS))
        recipe->offload |= 1 << OFFLOAD_OPTIMIZER;
    training->has_one_fp8_copy = cluster->gpu.fp4_tflops > 0;
    if (!settle_precision(recipe, &cluster->gpu, notes, error))
        return false;
    settle_gradients(training);
    return check_controls(recipe, error);
}

/* What the stock library lacks here; NULL where it runs. */
static const char *obstacle_to(EpComm library, const Cluster *cluster, GroupShape group)
{
    if (library != EP_DEEPEP && library != EP_HYBRIDEP)
        return NULL;
    if (cluster->gpu.vendor != VENDOR_NVIDIA)
        return "NVIDIA's GPUs";
    if (cluster->gpu.compute_capability < (library == EP_DEEPEP ? AMPERE : HOPPER))
        return "a newer GPU";
    if (cluster->gpu.scale_up == SCALE_UP_PCIE)
        return "NVLink";
    if (library == EP_DEEPEP && group.nodes > group.domains)
        return "NVLink domains of one node";
    bool has_network = cluster->nics_per_node > 0 && !g_str_equal(cluster->fabric.name, "none");
    return has_network && !cluster->fabric.has_gpu_driven_rdma ? "InfiniBand or RoCE" : NULL;
}

static void settle_dispatcher(Training *training, const Cluster *cluster, Notes *notes)
{
    Recipe *recipe = &training->recipe;
    GroupShape group = layout_group_shape(&training->layout, cluster, GROUP_EP, 0);
    if (recipe->ep_comm == CHOICE_UNSET) {
        EpComm best =
            cluster->fabric.nvlink_domain > cluster->gpus_per_node ? EP_HYBRIDEP : EP_DEEPEP;
        recipe->ep_comm =
            recipe_has(recipe, TRAIT_FUSED_DISPATCH) && !obstacle_to(best, cluster, group)
                ? (int)best
                : EP_ALLTOALL;
    }
    const char *obstacle = obstacle_to((EpComm)recipe->ep_comm, cluster, group);
    if (obstacle && group.ranks > 1)
        notes_add(notes,
                  "the stock library of --ep-comm %s needs %s; the figures hold only for a port of "
                  "it that is as fast",
                  ep_comm_names[recipe->ep_comm], obstacle);
}

/* As many neighbours trade heads as NVLink joins, and as there are key heads. */
static uint32_t ranks_that_trade_heads(const Training *training, const Cluster *cluster)
{
    const Layout *layout = &training->layout;
    uint32_t domain = MAX(cluster->fabric.nvlink_domain, layout->ranks_per_node);
    uint32_t whole = common_divisor(layout->cp, MAX(training->shape.kv_heads / layout->tp, 1));
    uint32_t ranks = MIN(whole, MAX(domain / layout_strides(layout).stride[DIMENSION_CP], 1));
    while (whole % ranks != 0)
        ranks--;
    return ranks;
}

bool recipe_settle_groups(Training *training, const Cluster *cluster, Notes *notes, GError **error)
{
    const Recipe *recipe = &training->recipe;
    Layout *layout = &training->layout;
    uint32_t replicas = layout_dp(layout) * layout->cp;
    if (recipe->zero > 0 && recipe->shard_group > 0 && recipe->shard_group != replicas) {
        Rules rules = {.count = 1, .list = {{SIZE_SHARD_GROUP, "the ranks of DP x CP", replicas}}};
        if (!rules_check(&rules, SIZE_SHARD_GROUP, recipe->shard_group, error))
            return false;
        layout->shard_group = recipe->shard_group;
    }
    if (recipe->cp_comm == CP_ALLTOALL_RING)
        layout->cp_heads = ranks_that_trade_heads(training, cluster);
    settle_dispatcher(training, cluster, notes);
    return true;
}
