/* A job as overrides for torchtitan 0.2.2. They lie over a TOML file, so they state every setting
 * that matters, even at its default. */
#include <string.h>

#include "base/whole.h"
#include "launch/launcher.h"
#include "launch/placement.h"
#include "launch/torchtitan/flavors.h"
#include "launch/torchtitan/keys.h"
#include "launch/torchtitan/layout.h"
#include "model/split.h"

static bool has_stack(const Recipe *recipe, const char *name)
{
    return g_str_equal(stack_names[recipe->stack], name);
}

static uint32_t sharing_ranks(const Layout *layout)
{
    return layout->shard_group > 0 ? layout->shard_group : layout_dp(layout) * layout->cp;
}

static bool has_async_tp(const JobPlan *plan)
{
    return plan->layout.tp > 1 && step_overlaps(&plan->settings.step, OVERLAP_TP);
}

/* The keys that give a plan's chunks. */
typedef struct {
    EndPlaces ends;
    uint32_t chunk_places; /* 0 where the schedule's own count of chunks is right */
} Chunking;

static bool find_chunking(const Training *training, Chunking *found)
{
    enum { MOST_END_PLACES = 8, DEFAULT_CHUNKS = 2 };
    uint32_t positions = training_positions(training);
    g_autofree char *wanted = split_format(training);
    for (uint32_t i = 0; i < MOST_END_PLACES * MOST_END_PLACES; i++) {
        EndPlaces ends = {i / MOST_END_PLACES, i % MOST_END_PLACES};
        uint32_t places = training->shape.layers + ends.first + ends.last;
        uint32_t longest = divide_up(places, positions);
        bool is_default = training->chunks <= DEFAULT_CHUNKS;
        if (longest != training->split[0] + ends.first ||
            (!is_default && divide_up(places, longest) != positions))
            continue;
        g_autofree char *split = placement_split(training->shape.layers, ends, positions);
        *found = (Chunking){ends, is_default ? 0 : longest};
        if (g_strcmp0(split, wanted) == 0)
            return true;
    }
    return false;
}

/* N where every Nth layer is computed again: 1 for all of them, and 0 where no N gives as many. */
static uint32_t recompute_interval(const Training *training)
{
    uint32_t wanted = training->recipe.recompute_layers;
    uint32_t layers = training->shape.layers;
    uint32_t positions = training_positions(training);
    if (wanted == 0)
        return 1;
    uint32_t every = placement_recomputed_layers(layers, positions, 1) / wanted;
    return every > 1 && placement_recomputed_layers(layers, positions, every) == wanted ? every : 0;
}

static const char *object_to_recipe(const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    bool stores_bf16 = recipe->optimizer == OPTIMIZER_PURE_BF16;
    int state = 1 << OFFLOAD_OPTIMIZER | 1 << OFFLOAD_WEIGHTS;
    const Objection rules[] = {
        {!has_stack(recipe, "torch-compile") && !has_stack(recipe, "torch-eager"),
         "its stack is not torchtitan's; expected --stack torch-compile or torch-eager"},
        {recipe->precision == PRECISION_FP16 || recipe->precision == PRECISION_NVFP4 ||
             recipe->fp8_attention ||
             (recipe->fp8_param_gather && recipe->precision == PRECISION_MXFP8),
         "torchtitan has bf16, fp8 and mxfp8 for its matrices alone, and gathers only fp8"},
        {recipe->attention == ATTENTION_UNFUSED, "torchtitan's attention is always fused"},
        {recipe->lora_rank > 0, "torchtitan has no LoRA"},
        {recipe->mtp_layers > 0 || recipe->image_tokens > 0 || recipe->doc_length,
         "torchtitan's overrides cannot state multi-token layers, images or the documents' length"},
        {recipe->fused_experts || recipe->cuda_graphs != GRAPHS_NONE || recipe->in_place_loss,
         "torchtitan has no switch for fused experts, CUDA graphs or a loss in place"},
        {recipe->optimizer != OPTIMIZER_ADAM && !stores_bf16,
         "torchtitan has only --optimizer adam and pure-bf16"},
        {(recipe->gradients == GRADIENTS_16_BIT) != stores_bf16,
         "torchtitan keeps gradients in the type of its weights"},
        {recipe->offload != 0 && recipe->offload != state,
         "torchtitan offloads the weights with the optimizer, and nothing else"},
        {recipe->loss_chunks > 1, "torchtitan 0.2.2 has no chunked loss"},
        {recipe->recompute == RECOMPUTE_SELECTIVE && recipe->recompute_modules != CHOICE_UNSET,
         "torchtitan recomputes by operator, not by module"},
        {recipe->recompute == RECOMPUTE_FULL && recompute_interval(training) == 0,
         "torchtitan recomputes all layers, or every Nth"},
        {0},
    };
    return first_objection(rules);
}

static const char *object_to_sharding(const JobPlan *plan)
{
    const Recipe *recipe = &plan->training.recipe;
    const Layout *layout = &plan->layout;
    bool is_sharded = recipe->zero > 0;
    uint32_t sharing = sharing_ranks(layout);
    uint32_t borrowed = layout->cp * (layout->etp > 1 ? 1 : layout->tp);
    const Objection rules[] = {
        {recipe->zero == 1, "torchtitan has no ZeRO-1; expected --zero 0, 2 or 3"},
        {!is_sharded && (layout_dp(layout) != layout->gpus || layout->ep > 1 || layout->gpus == 1),
         "torchtitan's DDP needs several GPUs, and excludes TP, CP, PP and EP"},
        {is_sharded && sharing == 1 && layout->gpus > 1,
         "torchtitan's mixed precision needs FSDP, and so two ranks that share the weights"},
        {sharing % layout->cp != 0, "torchtitan shards the weights over all ranks of CP"},
        {recipe->grad_reduce != (is_sharded ? GRADIENTS_FP32 : recipe->gradients),
         "torchtitan's FSDP reduces in fp32; expected --grad-reduce fp32"},
        {is_sharded &&
             recipe->accumulate == (layout->pp > 1 ? ACCUMULATE_SHARDED : ACCUMULATE_UNSHARDED),
         "torchtitan's gradients wait unsharded in a pipeline, and only there; expected "
         "--accumulate by-pipeline"},
        {layout->tp > 1 && !recipe->sequence_parallel,
         "torchtitan's TP includes sequence parallelism"},
        {layout->cp > 1 && recipe->cp_comm != CP_RING && recipe->cp_comm != CP_ALLGATHER,
         "torchtitan has only --cp-comm ring and allgather"},
        {plan->training.shape.experts > 0 && layout->etp != layout->tp &&
             (layout->etp > 1 || layout->ep == 1),
         "torchtitan splits experts over all of TP, or with EP over none of it"},
        {layout->ep > 1 &&
             (layout->ep % borrowed != 0 || sharing / layout->cp * borrowed % layout->ep != 0),
         "torchtitan's EP takes all of CP, TP unless experts use it, and a part of the shards"},
        {layout->ep > 1 && recipe->ep_comm != EP_ALLTOALL &&
             (recipe->ep_comm != EP_DEEPEP || layout->etp > 1),
         "torchtitan has only --ep-comm alltoall, and deepep for whole experts"},
        {0},
    };
    return first_objection(rules);
}

static const char *object_to_step(const JobPlan *plan)
{
    const Training *training = &plan->training;
    const StepOptions *step = &plan->settings.step;
    const Layout *layout = &plan->layout;
    bool has_stages = layout->pp > 1;
    int in_use = 1 << OVERLAP_DP | 1 << OVERLAP_WG | has_stages << OVERLAP_PP |
                 (layout->tp > 1) << OVERLAP_TP | (layout->ep > 1) << OVERLAP_EP;
    Chunking chunking;
    const Objection rules[] = {
        {has_stages ? !titan_schedule_name((ScheduleId)step->schedule, training->chunks)
                    : step->schedule != SCHEDULE_1F1B,
         "torchtitan has 1f1b, and with several stages gpipe, interleaved and dualpipe-v"},
        {layout->order != RANK_ORDER_PP_OUTERMOST,
         "torchtitan's mesh has its ranks in the order " USUAL_RANK_ORDER},
        {step->schedule == SCHEDULE_1F1B && training->micro_batches < layout->pp,
         "torchtitan's 1F1B needs a micro-batch for each stage"},
        {(step->overlap ^ titan_overlap((ScheduleId)step->schedule, has_async_tp(plan))) & in_use,
         "torchtitan can switch only its tp overlap"},
        {has_async_tp(plan) && !has_stack(&training->recipe, "torch-compile"),
         "torchtitan's tp overlap needs --stack torch-compile"},
        {has_stages && !find_chunking(training, &chunking),
         "torchtitan's overrides share the layers evenly, but for the first and last chunks"},
        {0},
    };
    return first_objection(rules);
}

static const char *objection(const JobPlan *plan)
{
    const char *text = object_to_recipe(plan);
    text = text ? text : object_to_sharding(plan);
    return text ? text : object_to_step(plan);
}

static void add_text(GString *out, const char *key, const char *value)
{
    g_string_append_printf(out, "%s--%s %s", out->len > 0 ? " " : "", key, value);
}

static void add_number(GString *out, const char *key, uint32_t value)
{
    g_autofree char *text = g_strdup_printf("%u", value);
    add_text(out, key, text);
}

static void add_switch(GString *out, const char *key, bool is_on)
{
    const char *name = strrchr(key, '.') + 1;
    g_string_append_printf(out, " --%.*s%s%s", (int)(name - key), key, is_on ? "" : "no_", name);
}

static void add_mesh(GString *out, const JobPlan *plan)
{
    const Recipe *recipe = &plan->training.recipe;
    const Layout *layout = &plan->layout;
    uint32_t shard = recipe->zero > 0 ? sharing_ranks(layout) / layout->cp : 1;
    add_number(out, TITAN_REPLICATE, layout_dp(layout) / shard);
    add_number(out, TITAN_SHARD, shard);
    if (recipe->zero > 0)
        add_text(out, TITAN_RESHARD, recipe->zero == 3 ? "always" : "never");
    add_number(out, TITAN_TP, layout->tp);
    add_switch(out, TITAN_ASYNC_TP, has_async_tp(plan));
    add_number(out, TITAN_CP, layout->cp);
    if (layout->cp > 1)
        add_text(out, TITAN_ROTATION, recipe->cp_comm == CP_RING ? "alltoall" : "allgather");
    if (plan->training.shape.experts > 0)
        add_number(out, TITAN_EP, layout->ep);
    if (layout->ep > 1) {
        add_number(out, TITAN_ETP, layout->etp);
        add_text(out, TITAN_DISPATCHER, recipe->ep_comm == EP_DEEPEP ? "deepep" : "standard");
    }
    add_number(out, TITAN_PP, layout->pp);
}

static void add_pipeline(GString *out, const JobPlan *plan)
{
    const Training *training = &plan->training;
    Chunking chunking = {0};
    find_chunking(training, &chunking);
    add_text(out, TITAN_SCHEDULE,
             titan_schedule_name((ScheduleId)plan->settings.step.schedule, training->chunks));
    add_number(out, TITAN_MICRO_BATCH, training->recipe.micro_batch);
    if (chunking.chunk_places > 0)
        add_number(out, TITAN_STAGE_LAYERS, chunking.chunk_places);
    add_number(out, TITAN_FIRST_LESS, chunking.ends.first);
    add_number(out, TITAN_LAST_LESS, chunking.ends.last);
}

static void add_checkpointing(GString *out, const Training *training)
{
    Recompute kind = (Recompute)training->recipe.recompute;
    uint32_t every = kind == RECOMPUTE_FULL ? recompute_interval(training) : 0;
    add_text(out, TITAN_AC_MODE, recompute_names[every > 1 ? RECOMPUTE_SELECTIVE : kind]);
    if (every > 1)
        add_number(out, TITAN_AC_OPTION, every);
    else if (kind == RECOMPUTE_SELECTIVE)
        add_text(out, TITAN_AC_OPTION, "op");
}

static void add_types(GString *out, const Training *training)
{
    const Recipe *recipe = &training->recipe;
    add_text(out, TITAN_DTYPE, recipe->optimizer == OPTIMIZER_PURE_BF16 ? "bfloat16" : "float32");
    if (!recipe_is_narrow(recipe))
        return;
    const char *kind = recipe->precision == PRECISION_FP8 ? "float8" : "mx";
    g_string_append_printf(out, " --" TITAN_CONVERTERS " quantize.linear.%s", kind);
    if (training->shape.experts > 0)
        g_string_append_printf(out, ",quantize.grouped_mm.%s --quantize.grouped_mm.%s.fqns experts",
                               kind, kind);
    if (recipe->precision == PRECISION_FP8)
        add_switch(out, TITAN_FP8_GATHER, recipe->fp8_param_gather);
}

static char *write_overrides(const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    GString *out = g_string_new(NULL);
    const TitanFlavor *flavor = titan_flavor_of(recipe->model);
    if (flavor) {
        add_text(out, TITAN_NAME, flavor->name);
        add_text(out, TITAN_FLAVOR, flavor->flavor);
    }
    bool has_stages = plan->layout.pp > 1;
    add_number(out, TITAN_SEQ, recipe->seq);
    add_number(out, TITAN_LOCAL_BATCH,
               recipe->micro_batch * (has_stages ? training->micro_batches : 1));
    add_number(out, TITAN_GLOBAL_BATCH, recipe->global_batch);
    add_mesh(out, plan);
    if (has_stages)
        add_pipeline(out, plan);
    add_checkpointing(out, training);
    add_types(out, training);
    add_switch(out, TITAN_OFFLOAD, recipe->offload != 0);
    bool is_compiled = has_stack(recipe, "torch-compile");
    add_switch(out, TITAN_COMPILE, is_compiled);
    if (is_compiled)
        add_text(out, TITAN_COMPILED, "model,loss");
    return g_string_free(out, FALSE);
}

/* A file may leave one of a family to follow from the others. */
static const char *const batch_keys[] = {TITAN_LOCAL_BATCH, TITAN_GLOBAL_BATCH, TITAN_SHARD,
                                         TITAN_REPLICATE, NULL};
static const char *const reshard_keys[] = {TITAN_PP, TITAN_RESHARD, NULL};
static const char *const *const families[] = {batch_keys, reshard_keys, NULL};

const Launcher torchtitan_launcher = {
    .title = "torchtitan",
    .assumed = (const char *const[]){"stack", "torch-compile", "grad-reduce", "fp32", "loss-chunks",
                                     "1", "accumulate", "by-pipeline", NULL},
    .objection = objection,
    .write = write_overrides,
    .families = families,
    .advice =
        "these are overrides for torchtitan 0.2.2, to follow a TOML file that has your model, "
        "data and learning rate, and no converters",
};
