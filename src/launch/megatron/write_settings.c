#include "launch/megatron/write_settings.h"

#include <string.h>

#include "launch/megatron/arguments.h"

/* A flag of `run`, and its values with bars between them; a list needs only one of them among its
 * items. After a !, any value but those; a ! alone is any that is set. */
typedef struct {
    const char *setting;
    const char *values;
} Condition;

enum { MOST_CONDITIONS = 3 };

typedef struct {
    Condition when[MOST_CONDITIONS];
    const char *text;
} Rule;

#define FSDP "zero", "2|3"
#define NO_FSDP "zero", "0|1"

/* A * stands for the value of the row's first setting. */
static const Rule spellings[] = {
    {{{"micro-batch", "!"}}, "micro-batch-size *"},
    {{{"global-batch", "!"}}, "global-batch-size *"},
    {{{"doc-length", "!"}}, "dataloader-inter-document-masking"},
    {{{"precision", "!fp16"}}, "bf16"},
    {{{"precision", "fp16"}}, "fp16"},
    {{{"precision", "fp8|mxfp8"}}, "fp8-format hybrid"},
    {{{"precision", "mxfp8"}}, "fp8-recipe mxfp8"},
    {{{"precision", "nvfp4"}}, "fp4-format e2m1 --fp4-recipe nvfp4"},
    {{{"fp8-param-gather", "yes"}, {"precision", "fp8|mxfp8"}}, "fp8-param-gather"},
    {{{"fp8-param-gather", "yes"}, {"precision", "mxfp8"}, {NO_FSDP}},
     "reuse-grad-buf-for-mxfp8-param-ag"},
    {{{"fp8-param-gather", "yes"}, {"precision", "nvfp4"}}, "fp4-param-gather"},
    {{{"gradients", "16-bit"}, {"precision", "!fp16"}}, "grad-reduce-in-bf16"},
    {{{"gradients", "fp32"}, {"precision", "fp16"}}, "accumulate-allreduce-grads-in-fp32"},
    {{{"zero", "!0"}}, "use-distributed-optimizer"},
    {{{FSDP}}, "use-megatron-fsdp --ckpt-format fsdp_dtensor"},
    {{{"zero", "2"}}, "data-parallel-sharding-strategy optim_grads"},
    {{{"zero", "3"}}, "data-parallel-sharding-strategy optim_grads_params"},
    {{{"gradients", "fp32"}, {FSDP}}, "megatron-fsdp-main-grads-dtype fp32"},
    {{{"grad-reduce", "fp32"}, {FSDP}}, "megatron-fsdp-grad-comm-dtype fp32"},
    {{{"precision", "!fp16"}, {"grad-reduce", "16-bit"}, {FSDP}},
     "megatron-fsdp-grad-comm-dtype bf16"},
    {{{"precision", "fp16"}, {"grad-reduce", "16-bit"}, {FSDP}},
     "megatron-fsdp-grad-comm-dtype fp16"},
    {{{"optimizer", "muon"}}, "optimizer muon"},
    {{{"optimizer", "adam-bf16"}},
     "use-precision-aware-optimizer --exp-avg-dtype bf16 --exp-avg-sq-dtype bf16"},
    {{{"offload", "optimizer"}}, "optimizer-cpu-offload"},
    {{{"offload", "optimizer"}, {"optimizer", "adam"}}, "use-precision-aware-optimizer"},
    {{{"offload-layers", "!"}, {"offload", "activations"}}, "cpu-offloading-num-layers *"},
    {{{"offload", "expert-activations"}, {"offload", "!activations"}},
     "fine-grained-activation-offloading --offload-modules expert_fc1 moe_act"},
    {{{"recompute", "full"}}, "recompute-granularity full"},
    {{{"recompute-layers", ""}, {"recompute", "full"}},
     "recompute-method uniform --recompute-num-layers 1"},
    {{{"recompute-layers", "!"}, {"recompute", "full"}},
     "recompute-method block --recompute-num-layers *"},
    {{{"recompute", "selective"}, {"recompute-modules", "!none"}},
     "recompute-granularity selective"},
    {{{"recompute", "selective"}, {"recompute-modules", ""}}, "recompute-granularity selective"},
    {{{"recompute-modules", "!none"}, {"recompute", "selective"}}, "recompute-modules *"},
    {{{"attention", "unfused"}}, "attention-backend unfused"},
    {{{"cuda-graphs", "partial"}}, "cuda-graph-impl transformer_engine"},
    {{{"cuda-graphs", "full"}},
     "cuda-graph-impl full_iteration --no-check-for-nan-in-loss-and-grad"},
    {{{"cuda-graphs", "!none"}}, "te-rng-tracker"},
    {{{"overlap", "dp"}}, "overlap-grad-reduce"},
    {{{"overlap", "dp"}, {"zero", "!0"}}, "overlap-param-gather"},
    {{{"overlap", "tp"}, {"tp", "!1"}}, "tp-comm-overlap"},
};

static const Rule objections[] = {
    {{{"lora-rank", "!0"}}, "Megatron-LM has no LoRA; Megatron-Bridge does"},
    {{{"loss-chunks", "!1"}}, "Megatron has no chunked loss"},
    {{{"in-place-loss", "yes"}}, "Megatron no longer takes the in-place loss"},
    {{{"optimizer", "adam-8bit"}}, "Megatron has no 8-bit Adam without a master copy"},
    {{{"optimizer", "pure-bf16"}}, "Megatron's optimizer always has a master copy"},
    {{{"offload", "weights"}}, "Megatron does not offload weights"},
    {{{"offload", "expert-activations"}, {"offload", "!activations"}, {"offload-layers", "!"}},
     "Megatron offloads the experts' activations of all layers, or of none"},
    {{{"accumulate", "unsharded"}, {FSDP}}, "Megatron's FSDP keeps gradients sharded"},
    {{{"gradients", "fp32"}, {"grad-reduce", "16-bit"}, {NO_FSDP}},
     "without FSDP, Megatron reduces gradients as wide as it keeps them"},
    {{{"gradients", "16-bit"}, {"grad-reduce", "fp32"}, {NO_FSDP}},
     "without FSDP, Megatron reduces gradients as wide as it keeps them"},
    {{{"fp8-attention", "yes"}}, "Megatron-LM has no argument for attention in fp8"},
};

static bool has_any(const char *items, const char *values)
{
    g_auto(GStrv) own = g_strsplit(items, ",", -1);
    g_auto(GStrv) wanted = g_strsplit(values, "|", -1);
    for (char **value = wanted; *value; value++)
        if (g_strv_contains((const char *const *)own, *value))
            return true;
    return false;
}

/* No values at all ask for a setting that is unset. */
static bool holds(const Condition *condition, const JobSpec *settings)
{
    g_autofree char *own = job_spec_format(settings, condition->setting);
    bool is_negated = condition->values[0] == '!';
    return own ? has_any(own, condition->values + is_negated) != is_negated : !*condition->values;
}

static bool applies(const Rule *rule, const JobSpec *settings)
{
    for (size_t i = 0; i < MOST_CONDITIONS && rule->when[i].setting; i++)
        if (!holds(&rule->when[i], settings))
            return false;
    return true;
}

const char *megatron_settings_objection(const JobSpec *settings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(objections); i++)
        if (applies(&objections[i], settings))
            return objections[i].text;
    return NULL;
}

void megatron_add_settings(GString *out, const JobSpec *settings)
{
    for (const Rule *rule = spellings; rule < spellings + G_N_ELEMENTS(spellings); rule++) {
        if (!applies(rule, settings))
            continue;
        add_if(out, true, rule->text);
        if (!g_str_has_suffix(rule->text, "*"))
            continue;
        g_autofree char *value = job_spec_format(settings, rule->when[0].setting);
        g_string_append(g_string_truncate(out, out->len - 1), g_strdelimit(value, ",", ' '));
    }
}
