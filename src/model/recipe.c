#include "model/recipe.h"

#include "cluster/stack.h"

const char *const precision_names[] = {"bf16", "fp16", "fp8", "mxfp8", NULL};
const char *const recompute_names[] = {"none", "selective", "full", NULL};
static const char *const gradient_names[] = {"fp32", "16-bit", NULL};
static const char *const attention_names[] = {"flash", "unfused", NULL};
const char *const cp_comm_names[] = {"ring", "alltoall", "allgather", NULL};
static const char *const ep_comm_names[] = {"alltoall", "deepep", NULL};

#define AT(member) offsetof(Recipe, member)

const Field recipe_fields[] = {
    {"model", FIELD_TEXT, AT(model),
     .help = "a preset of `stepsim list`, a model file, or a Hugging Face config.json",
     .value_name = "NAME|FILE"},
    {"global-batch", FIELD_COUNT, AT(global_batch), 1, 1e9, .help = "sequences of a step; required",
     .alias = "global-batch-size"},
    {"seq", FIELD_COUNT, AT(seq), 1, 1e8, .help = "tokens of a sequence; required",
     .alias = "seq-length"},
    {"micro-batch", FIELD_COUNT, AT(micro_batch), 1, 65536, "1", "sequences of a pass",
     .alias = "micro-batch-size"},
    {"precision", FIELD_CHOICE, AT(precision), .fallback = "bf16", .help = "of the matrix products",
     .choices = precision_names},
    {"gradients", FIELD_CHOICE, AT(gradients),
     .help = "how gradients are kept and reduced (default: as the stack does)",
     .choices = gradient_names},
    {"zero", FIELD_COUNT, AT(zero), 0, 3, "1",
     "ZeRO stage; 1 is the distributed optimizer, and 3 is FSDP"},
    {"recompute", FIELD_CHOICE, AT(recompute), .fallback = "none",
     .help = "what the backward pass computes again", .choices = recompute_names,
     .alias = "recompute-granularity"},
    {"sequence-parallel", FIELD_SWITCH, AT(sequence_parallel),
     .help = "split the work between matrix products over TP too (default: when TP > 1)"},
    {"no-sequence-parallel", FIELD_SWITCH, AT(no_sequence_parallel), .help = "do not"},
    {"attention", FIELD_CHOICE, AT(attention), .fallback = "flash", .help = "the attention kernel",
     .choices = attention_names, .alias = "attention-backend"},
    {"cp-comm", FIELD_CHOICE, AT(cp_comm), .fallback = "ring",
     .help = "how CP exchanges a sequence", .choices = cp_comm_names},
    {"ep-comm", FIELD_CHOICE, AT(ep_comm),
     .help = "how tokens reach experts on other nodes (default: deepep under megatron-core, unless "
             "--busbw is given)",
     .choices = ep_comm_names},
    {"stack", FIELD_CHOICE, AT(stack), .fallback = "megatron-core", .help = "the software",
     .choices = stack_names},
    {"mtp-layers", FIELD_COUNT, AT(mtp_layers), 0, 64, "0", "multi-token layers that are trained",
     .alias = "mtp-num-layers"},
    {"image-tokens", FIELD_COUNT, AT(image_tokens), 0, 1e8, "0",
     "tokens of a sequence that come from images; with none, the vision tower is left out"},
    {"freeze-vision", FIELD_SWITCH, AT(freeze_vision), .help = "do not train the vision tower"},
    {"layer-split", FIELD_TEXT, AT(layer_split),
     .help = "the layers of each stage, or of each chunk in the model's order; or even; or time, "
             "which balances the stages (default: even where all layers are alike, else time)",
     .value_name = "LIST"},
    {"num-layers-per-virtual-pipeline-stage", FIELD_COUNT, AT(layers_per_chunk), 1, 10000,
     .help = "sets --vpp, as in Megatron"},
    {0},
};
