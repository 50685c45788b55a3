/* accelerate's YAML, and the flags of `accelerate launch`. */
#include "launch/format.h"
#include "launch/hugging_face/deepspeed.h"
#include "launch/hugging_face/fsdp.h"
#include "launch/hugging_face/shared_keys.h"
#include "launch/syntax/flag_settings.h"

#define DEEPSPEED(key) "deepspeed_config." key
#define MESH(key) "parallelism_config.parallelism_config_" key

typedef enum { KIND_FSDP, KIND_DEEPSPEED } Kind;

static const char *const costly[] = {"*fp8_*", "*fsdp_ignored_modules",
                                     "*deepspeed_moe_layer_cls_names", NULL};

static const char *const harmless[] = {"compute_environment",
                                       "debug",
                                       "downcast_bf16",
                                       "enable_cpu_affinity",
                                       "gpu_ids",
                                       "machine_rank",
                                       "main_*",
                                       "rdzv_*",
                                       "same_network",
                                       "tpu_*",
                                       "use_cpu",
                                       "fsdp_config.*",
                                       "deepspeed_config.*",
                                       "dynamo_config.*",
                                       "parallelism_config.*",
                                       "ipex*",
                                       "mpirun_*",
                                       "num_*",
                                       NULL};

static bool recognises(const Settings *settings)
{
    return settings_have(settings, "distributed_type") ||
           (settings_have(settings, "config_file") && !settings_have(settings, FLAGS_PROGRAM));
}

/* A command that names no kind counts as MULTI_GPU, but the file beside it knows better. */
static void merge(Settings *first, const Settings *second)
{
    bool has_kind = settings_have(first, "distributed_type");
    for (guint i = 0; i < second->all->len; i++) {
        const Setting *setting = second->all->pdata[i];
        if (!has_kind || !g_str_equal(setting->key, "distributed_type") ||
            g_strcmp0(setting->text, "MULTI_GPU") != 0)
            settings_put_copy(first, setting->key, setting);
    }
}

static void add_named_files(const Settings *settings, GPtrArray *paths)
{
    add_path_of(settings, "config_file", paths);
    add_path_of(settings, DEEPSPEED("deepspeed_config_file"), paths);
}

static const char *key_of(const Translation *from, const char *spellings)
{
    return spelling_of(from->settings, spellings);
}

static void describe_gpus(Translation *from)
{
    state_copy(from, "num_processes", "gpus", NULL);
    uint64_t gpus = stated_job_count(from->job, "gpus", 0);
    const char *nodes_key = key_of(from, "num_machines");
    uint64_t nodes = gpus && *nodes_key && !settings_find(from->settings, nodes_key)->is_unknown
                         ? given_count(from, nodes_key, 1)
                         : 1;
    if (nodes > 1 && gpus % nodes != 0)
        translation_fail(from, "the machines cannot share the processes evenly; expected "
                               "num_processes to count the GPUs of all machines");
    else if (nodes > 1)
        state_count(from, "gpus-per-node", gpus / nodes);
}

static void describe_deepspeed(Translation *from)
{
    bool names_file = *key_of(from, DEEPSPEED("deepspeed_config_file"));
    state_copy(from, key_of(from, DEEPSPEED("zero_stage")), "zero",
               names_file ? STATED_UNKNOWN : "2");
    deepspeed_state_defaults(from);
    deepspeed_state_offload(from, key_of(from, DEEPSPEED("offload_optimizer_device")), "optimizer");
    deepspeed_state_offload(from, key_of(from, DEEPSPEED("offload_param_device")), "weights");
}

static void describe_sharding(Translation *from)
{
    static const char *const kinds[] = {"FSDP", "DEEPSPEED", "MULTI_GPU", "NO", "false", NULL};
    int kind = given_choice(from, "distributed_type", kinds, -1);
    bool lacks_file = *key_of(from, "config_file") && kind < 0;
    if (kind == KIND_DEEPSPEED)
        describe_deepspeed(from);
    else if (kind == KIND_FSDP)
        fsdp_describe(from, "");
    else
        state_default(from, "zero", lacks_file ? STATED_UNKNOWN : "0");
    bool is_ring = given_lists(from, key_of(from, MESH("cp_comm_strategy")), "alltoall");
    const MeshKeys mesh = {MESH("tp_size"), MESH("cp_size"), MESH("dp_shard_size"),
                           MESH("dp_replicate_size")};
    fsdp_describe_mesh(from, mesh, is_ring ? "ring" : "allgather");
    uint64_t ulysses_ranks = given_count(from, key_of(from, MESH("sp_size")), 1);
    if (ulysses_ranks > 1) {
        state_count(from, "cp", ulysses_ranks);
        state_text(from, "cp-comm", "alltoall");
    }
}

static void describe(Translation *from)
{
    static const char *const precisions[] = {"bf16", "fp16", "fp8", "no", "false", NULL};
    enum { FIRST_UNMIXED = 3 };
    describe_gpus(from);
    bool is_compiled = given_on(from, key_of(from, "dynamo_config.dynamo_backend"));
    state_default(from, "stack", is_compiled ? "torch-compile" : "transformers");
    describe_sharding(from);
    int precision = given_choice(from, "mixed_precision", precisions, FIRST_UNMIXED);
    state_mixed_precision(from, precision < FIRST_UNMIXED ? precisions[precision] : NULL);
    const char *passes_key = key_of(from, DEEPSPEED("gradient_accumulation_steps"));
    if (!given_lists(from, passes_key, "auto"))
        state_copy(from, passes_key, STATED_MICRO_BATCHES, NULL);
    translation_sort_rest(from, costly, harmless);
}

static const Respelling respellings[] = {
    {"zero", NULL, DEEPSPEED("zero_stage=*"), DEEPSPEED("zero_stage")},
    {"micro-batches", NULL, DEEPSPEED("gradient_accumulation_steps=*"),
     DEEPSPEED("gradient_accumulation_steps")},
    FSDP_RESPELLINGS(""),
    {0},
};

const LaunchFormat accelerate_format = {
    .name = "accelerate",
    .recognises = recognises,
    .add_named_files = add_named_files,
    .merge = merge,
    .describe = describe,
    .respellings = respellings,
};
