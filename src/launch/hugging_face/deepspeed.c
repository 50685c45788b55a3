#include "launch/hugging_face/deepspeed.h"

#include <inttypes.h>
#include <string.h>

#include "base/format_versions.h"
#include "base/names.h"
#include "job/spec.h"
#include "launch/format.h"
#include "launch/hugging_face/shared_keys.h"

#define ZERO "zero_optimization."
#define OWN DEEPSPEED_OWN_MEMBER "."

static const char *const costly[] = {"*.zero_quantized_*",
                                     "*.zeropp_loco_param*",
                                     "*.zenflow*",
                                     "*.super_offload",
                                     "activation_checkpointing.partition_activations",
                                     "activation_checkpointing.cpu_checkpointing",
                                     "amp.enabled",
                                     "torch_autocast.enabled",
                                     "fp16.fp16_master_weights_and_grads",
                                     "bf16.bf16_*",
                                     "compile.deepcompile",
                                     "compile.offload_*",
                                     "sparse_attention.mode",
                                     "curriculum_learning.enabled",
                                     "data_efficiency.enabled",
                                     "progressive_layer_drop.enabled",
                                     "hybrid_engine.enabled",
                                     "compression_training.*.enabled",
                                     "quantize_training.enabled",
                                     "elasticity.enabled",
                                     "sequence_parallel_size",
                                     "expert_parallel.*",
                                     NULL};

static const char *const harmless[] = {ZERO "*bucket_size",
                                       ZERO "allgather_partitions",
                                       ZERO "reduce_scatter",
                                       ZERO "contiguous_gradients",
                                       ZERO "round_robin_gradients",
                                       ZERO "sub_group_size",
                                       ZERO "*persistence_threshold",
                                       ZERO "*max_live_parameters",
                                       ZERO "*max_reuse_distance",
                                       ZERO "*_on_model_save",
                                       ZERO "offload_*",
                                       ZERO "cpu_offload*",
                                       ZERO "*checkpoint*",
                                       ZERO "ignore_unused_parameters",
                                       ZERO "mics_*",
                                       ZERO "memory_efficient_linear",
                                       "zero_allow_untested_optimizer",
                                       "zero_force_ds_cpu_optimizer",
                                       "fp16.*",
                                       "bf16.*",
                                       "bfloat16.*",
                                       "optimizer.*",
                                       "scheduler.*",
                                       "gradient_clipping",
                                       "prescale_gradients",
                                       "gradient_predivide_factor",
                                       "steps_per_print",
                                       "wall_clock_breakdown",
                                       "memory_breakdown",
                                       "dump_state",
                                       "activation_checkpointing.*",
                                       "flops_profiler.*",
                                       "tensorboard.*",
                                       "wandb.*",
                                       "comet.*",
                                       "csv_monitor.*",
                                       "comms_logger.*",
                                       "checkpoint.*",
                                       "aio.*",
                                       "autotuning.*",
                                       "curriculum_learning.*",
                                       "data_efficiency.*",
                                       "amp.*",
                                       "torch_autocast.*",
                                       "timers.*",
                                       OWN "*",
                                       NULL};

static bool is_auto(const Setting *setting)
{
    return setting && g_strcmp0(setting->text, "auto") == 0;
}

static bool is_under_megatron(const Translation *from)
{
    const char *stack = stated_job_text(from->job, "stack");
    return stack && g_str_has_prefix(stack, "megatron");
}

void deepspeed_state_defaults(Translation *from)
{
    uint32_t stage = stated_job_count(from->job, "zero", 3);
    /* From stage 2 on, the stack keeps an fp32 shard and no 16-bit one. Gradients of 4 bytes make
     * up DeepSpeed's 2 + 2 + 12. */
    state_text(from, "gradients", stage == 1 ? "16-bit" : "fp32");
    state_text(from, "grad-reduce", "16-bit");
    state_text(from, "accumulate", "sharded");
    state_text(from, "overlap", stage == 3 ? "dp" : "none");
    /* It keeps an fp32 master of weights that were loaded in 16 bits. */
    if (is_stated_as(from, "optimizer", "pure-bf16"))
        state_text(from, "optimizer", "adam");
    if (is_stated_as(from, "optimizer", "adam-8bit"))
        notes_add(from->job->not_modelled, "fp32 master weights beside 8-bit Adam");
}

void deepspeed_state_offload(Translation *from, const char *key, const char *what)
{
    static const char *const devices[] = {"none", "cpu", "nvme", NULL};
    int device = given_choice(from, key, devices, 0);
    uint32_t first_stage = g_str_equal(what, "weights") ? 3 : 1;
    if (device == 0 || stated_job_count(from->job, "zero", 3) < first_stage)
        return;
    state_item(from, "offload", what, true);
    if (g_str_equal(devices[device], "nvme"))
        state_not_modelled(from, key);
}

static void describe_zero(Translation *from, bool has_open_stage)
{
    static const char *const stages[] = {"0", "1", "2", "3", NULL};
    if (has_open_stage)
        state_default(from, "zero", STATED_UNKNOWN);
    else /* The earliest files have a switch for stage 1. */
        state_text(from, "zero",
                   stages[given_choice(from, ZERO "stage", stages,
                                       given_switch(from, "zero_optimization", false))]);
    uint32_t stage = stated_job_count(from->job, "zero", 3);
    if (!is_under_megatron(from))
        deepspeed_state_defaults(from);
    if (stage > 0 || !is_under_megatron(from))
        state_item(from, "overlap", "dp", given_switch(from, ZERO "overlap_comm", stage == 3));
    deepspeed_state_offload(from, ZERO "offload_optimizer.device", "optimizer");
    deepspeed_state_offload(from, ZERO "offload_param.device", "weights");
    if (given_switch(from, ZERO "cpu_offload", false) && stage > 0)
        state_item(from, "offload", "optimizer", true);
    const char *ratio = given_text(from, ZERO "offload_optimizer.ratio");
    if (ratio && g_ascii_strtod(ratio, NULL) < 1)
        state_not_modelled(from, ZERO "offload_optimizer.ratio");
    const char *group = given_text(from, ZERO "mics_shard_size");
    if (group && *group != '-' && given_on(from, ZERO "mics_shard_size") && stage == 3)
        state_copy(from, ZERO "mics_shard_size", "shard-group", NULL);
    /* No shard group: the state stays split over all ranks, beside a second copy of the weights. */
    if (given_count(from, ZERO "zero_hpz_partition_size", 1) > 1 && stage == 3)
        state_not_modelled(from, ZERO "zero_hpz_partition_size");
}

static void describe_batch(Translation *from)
{
    uint64_t earlier_micro = stated_job_count(from->job, "micro-batch", 0);
    uint64_t earlier_passes =
        earlier_micro ? stated_job_count(from->job, STATED_RANK_BATCH, 0) / earlier_micro : 0;
    uint64_t passes = given_count(from, "gradient_accumulation_steps", 0);
    uint64_t micro = given_count(from, "train_micro_batch_size_per_gpu", 0);
    state_copy(from, "train_micro_batch_size_per_gpu", "micro-batch", NULL);
    uint64_t global = given_count(from, "train_batch_size", 0);
    state_copy(from, "train_batch_size", "global-batch", NULL);
    if (global && micro && passes && global % (micro * passes) != 0)
        translation_fail(from,
                         "%" PRIu64 " does not fit the other batch sizes; expected a multiple "
                         "of micro-batch x accumulation, %" PRIu64,
                         global, micro * passes);
    else if (global && micro && passes)
        state_count(from, STATED_DP, global / (micro * passes));
    bool differs = (micro && earlier_micro && micro != earlier_micro) ||
                   (passes && earlier_passes && passes != earlier_passes);
    if (differs && !is_under_megatron(from) && from->settings->syntax != SYNTAX_LOG)
        notes_add(from->notes,
                  "%s and the trainer differ on the micro-batch or the accumulation, which the "
                  "Trainer refuses; DeepSpeed's values are taken",
                  from->settings->source);
    micro = micro ? micro : earlier_micro;
    passes = passes ? passes : earlier_passes;
    passes = passes ? passes : stated_job_count(from->job, STATED_MICRO_BATCHES, 0);
    if (micro && !is_stated(from, "global-batch"))
        state_count(from, STATED_RANK_BATCH, micro * MAX(passes, 1));
    else if (!micro && (global || passes))
        state_count(from, STATED_MICRO_BATCHES, MAX(passes, 1));
}

static void describe_width(Translation *from, const char *key, const char *name)
{
    static const char *const types[] = {"fp32", "fp16", "bf16", "bfp16", NULL};
    int type = given_choice(from, key, types, -1);
    /* 16-bit sums are the default, which deepspeed_state_defaults() has stated. */
    if (type == 0 || (type > 0 && g_str_equal(name, "grad-reduce")))
        state_text(from, name, type == 0 ? "fp32" : "16-bit");
}

static void describe_optimizer(Translation *from)
{
    static const char *const adams[] = {"adam", "adamw", "fusedadam", "muadam", "muadamw", NULL};
    const char *type = given_text(from, "optimizer.type");
    if (type && names_match(type, "muon"))
        state_text(from, "optimizer", "muon");
    else if (type && names_find(adams, type) < 0)
        state_not_modelled(from, "optimizer.type");
}

static void describe_own_member(Translation *from)
{
    if (given_count(from, OWN "format_version", 1) > DEEPSPEED_OWN_VERSION)
        translation_fail(from, "a newer stepsim wrote this; expected version %d",
                         DEEPSPEED_OWN_VERSION);
    for (guint i = 0; i < from->settings->all->len; i++) {
        const Setting *setting = from->settings->all->pdata[i];
        if (!g_str_has_prefix(setting->key, OWN) || setting->was_read)
            continue;
        const Field *field = job_spec_find(setting->key + strlen(OWN));
        if (field)
            state_copy(from, setting->key, field->name, NULL);
        else if (given_text(from, setting->key))
            translation_fail(from, "unknown key; expected a flag of `stepsim run`");
    }
}

void deepspeed_describe(Translation *from)
{
    Settings *settings = from->settings;
    bool has_trainer = is_stated(from, "recompute") || is_under_megatron(from);
    bool has_open_stage = is_auto(settings_find(settings, ZERO "stage"));
    bool has_open_precision = is_auto(settings_find(settings, "bf16.enabled")) ||
                              is_auto(settings_find(settings, "fp16.enabled"));
    /* The trainer fills these in. */
    for (guint i = 0; i < settings->all->len; i++)
        if (is_auto(settings->all->pdata[i]))
            g_clear_pointer(&((Setting *)settings->all->pdata[i])->text, g_free);
    state_default(from, "stack", "transformers");
    describe_zero(from, has_open_stage);
    describe_batch(from);
    if (given_switch(from, spelling_of(settings, "bf16.enabled|bfloat16.enabled"), false))
        state_mixed_precision(from, "bf16");
    else if (given_switch(from, "fp16.enabled", false))
        state_mixed_precision(from, "fp16");
    else if (!has_open_precision && !is_under_megatron(from))
        state_mixed_precision(from, NULL);
    describe_width(from, "data_types.grad_accum_dtype", "gradients");
    describe_width(from, "communication_data_type", "grad-reduce");
    describe_optimizer(from);
    state_tensor_parallel(from, "tensor_parallel.autotp_size");
    /* A trainer's own file says what runs; the member only says what was asked of it. */
    if (!has_trainer)
        describe_own_member(from);
    if (!is_stated(from, "recompute") && !has_trainer)
        notes_add(from->notes,
                  "%s does not show whether the model checkpoints its layers; if it "
                  "does, add --recompute full",
                  settings->source);
    translation_sort_rest(from, costly, harmless);
}

static bool recognises(const Settings *settings)
{
    return settings->syntax != SYNTAX_FLAGS &&
           (settings_have(settings, "zero_optimization") ||
            settings_have(settings, "train_micro_batch_size_per_gpu") ||
            (settings->syntax == SYNTAX_JSON && settings_have(settings, "train_batch_size")));
}

static const Respelling respellings[] = {
    {"micro-batch", NULL, "train_micro_batch_size_per_gpu=*"},
    {"micro-batches", NULL, "gradient_accumulation_steps=*"},
    {"tp", NULL, "tensor_parallel.autotp_size=*"},
    {"zero", NULL, ZERO "stage=*"},
    {"shard-group", "0", ZERO "mics_shard_size=-1"},
    {"shard-group", NULL, ZERO "mics_shard_size=*"},
    {"overlap dp", "yes", ZERO "overlap_comm=true", .with = "zero"},
    {"overlap dp", "no", ZERO "overlap_comm=false", .with = "zero"},
    {0},
};

const LaunchFormat deepspeed_format = {
    .name = "DeepSpeed",
    .emits = "deepspeed",
    .recognises = recognises,
    .describe = deepspeed_describe,
    .respellings = respellings,
};
