#include "model/recipe.h"

#include "base/bounds.h"

const char *const precision_names[] = {"bf16", "fp16", "fp8", "mxfp8", "nvfp4", NULL};
const char *const recompute_names[] = {"none", "selective", "full", NULL};
static const char *const gradient_names[] = {"fp32", "16-bit", NULL};
const char *const attention_names[] = {"flash", "unfused", NULL};
const char *const cp_comm_names[] = {"ring", "alltoall", "allgather", "alltoall+ring", NULL};
const char *const ep_comm_names[] = {"alltoall", "deepep", "allgather", "hybridep", NULL};
const char *const optimizer_names[] = {"adam", "adam-bf16", "pure-bf16", "adam-8bit", "muon", NULL};
const char *const offload_names[] = {"optimizer", "weights", "activations", "expert-activations",
                                     NULL};
const char *const module_names[] = {"core_attn", "layernorm",      "moe_act", "mla_up_proj",
                                    "mlp",       "shared_experts", "moe",     NULL};
static const char *const accumulate_names[] = {"sharded", "unsharded", "by-pipeline", NULL};
static const char *const lora_target_names[] = {"qkv", "attention", "all", NULL};
static const char *const base_weight_names[] = {"16-bit", "nf4", NULL};
static const char *const graph_names[] = {"none", "partial", "full", NULL};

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
    {"doc-length", FIELD_TEXT, AT(doc_length),
     .help = "tokens of the documents that are packed into a sequence, or a file with a length on "
             "each line (default: --seq)",
     .value_name = "N|FILE"},
    {"precision", FIELD_CHOICE, AT(precision),
     .help = "of the matrix products (default: bf16, or fp16 on a GPU without it)",
     .choices = precision_names},
    {"fp8-attention", FIELD_SWITCH, AT(fp8_attention), .help = "the attention core runs in fp8"},
    {"fp8-param-gather", FIELD_SWITCH, AT(fp8_param_gather),
     .help = "in fp8 or nvfp4, keep and gather the matrices in that type alone",
     .alias = "fp4-param-gather"},
    {"gradients", FIELD_CHOICE, AT(gradients),
     .help = "how gradients are kept (default: as the stack does)", .choices = gradient_names},
    {"grad-reduce", FIELD_CHOICE, AT(grad_reduce),
     .help = "their width on the wire (default: as --gradients)", .choices = gradient_names},
    {"zero", FIELD_COUNT, AT(zero), 0, 3, "1",
     "ZeRO stage; 1 is the distributed optimizer, and 3 is FSDP"},
    {"shard-group", FIELD_COUNT, AT(shard_group), 1, LIMIT_GPUS,
     .help = "ranks that share one copy under ZeRO, as in HSDP (default: all of DP x CP)"},
    {"accumulate", FIELD_CHOICE, AT(accumulate), .fallback = "sharded",
     .help = "from ZeRO-2 on, how gradients wait for later micro-batches; unsharded ones are "
             "reduced once, as under no_sync; by-pipeline means unsharded only with several stages",
     .choices = accumulate_names},
    {"optimizer", FIELD_CHOICE, AT(optimizer), .fallback = "adam",
     .help = "the optimizer, and the type of its state", .choices = optimizer_names},
    {"recompute", FIELD_CHOICE, AT(recompute), .fallback = "none",
     .help = "what the backward pass computes again", .choices = recompute_names,
     .alias = "recompute-granularity"},
    {"recompute-modules", FIELD_CHOICES, AT(recompute_modules),
     .help = "what selective means (default: core_attn; in PyTorch's stacks, every second product)",
     .choices = module_names},
    {"recompute-layers", FIELD_COUNT, AT(recompute_layers), 1, 10000,
     .help = "under full, only the first N layers of each chunk (default: all)"},
    {"offload", FIELD_CHOICES, AT(offload), .fallback = "none",
     .help = "what is kept in the host's memory", .choices = offload_names},
    {"offload-layers", FIELD_COUNT, AT(offload_layers), 1, 10000,
     .help = "offload the activations of only the first N layers of each chunk (default: all)"},
    {"loss-chunks", FIELD_COUNT, AT(loss_chunks), 1, 65536, "1",
     "pieces in which the head and the loss run"},
    {"in-place-loss", FIELD_SWITCH, AT(in_place_loss),
     .help = "the loss turns 16-bit logits into their gradient in place"},
    {"lora-rank", FIELD_COUNT, AT(lora_rank), 0, 65536, "0",
     "train only adapters of this rank; 0 trains all weights"},
    {"lora-targets", FIELD_CHOICE, AT(lora_targets), .fallback = "all",
     .help = "the matrices that get adapters", .choices = lora_target_names},
    {"base-weights", FIELD_CHOICE, AT(base_weights), .fallback = "16-bit",
     .help = "how LoRA's frozen matrices are stored; nf4 is QLoRA", .choices = base_weight_names},
    {"sequence-parallel", FIELD_SWITCH, AT(sequence_parallel),
     .help = "split the work between matrix products over TP too (default: when TP > 1)"},
    {"no-sequence-parallel", FIELD_SWITCH, AT(no_sequence_parallel), .help = "do not"},
    {"attention", FIELD_CHOICE, AT(attention),
     .help = "the attention kernel (default: flash, where the GPU can run it)",
     .choices = attention_names, .alias = "attention-backend"},
    {"cp-comm", FIELD_CHOICE, AT(cp_comm), .fallback = "ring",
     .help = "how CP exchanges a sequence", .choices = cp_comm_names},
    {"ep-comm", FIELD_CHOICE, AT(ep_comm),
     .help =
         "how tokens reach their experts (default: the best that the stack and the hardware have)",
     .choices = ep_comm_names},
    {"fused-experts", FIELD_SWITCH, AT(fused_experts),
     .help = "one kernel runs all experts of a rank, and their activation"},
    {"cuda-graphs", FIELD_CHOICE, AT(cuda_graphs), .fallback = "none",
     .help = "what the host launches as a graph; partial leaves out the experts",
     .choices = graph_names},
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
