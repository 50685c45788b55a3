#include "command/idle_flags.h"

#include <string.h>

#include "base/embedded.h"
#include "base/names.h"
#include "base/preset.h"
#include "command/megatron_flags.h"

#define KEY "set."

/* Each ends the sentence "--flag has no effect". */
static const char *const reasons[LACK_COUNT] = {
    [LACK_FITTED_MODEL] = "unless --comm is fitted",
    [LACK_NCCL_MODEL] = "unless --comm is nccl",
    [LACK_TORCH_MODEL] = "unless --comm is torch",
    [LACK_ALGORITHMS] = "unless --comm is fitted or nccl",
    [LACK_LINKS] = "under --busbw or --comm torch, which have bandwidths of their own",
    [LACK_SLOWDOWN] = "under --busbw, where traffic never slows compute",
    [LACK_FOOTPRINTS] = "beside overlap_slowdown, which sets one slowdown for all traffic",
    [LACK_TUNER_PLUGIN] = "under NCCL's own tuner; see --tuner",
    [LACK_POD_SIZE] = "without nodes_per_pod, since all nodes are then in one pod",
    [LACK_SITES] = "without several sites",
    [LACK_OVERSUBSCRIPTION] = "under adaptive routing without an oversubscription above 1",
    [LACK_NARROWS] = "on a full fat tree with adaptive routing",
    [LACK_CHANCE] = "without --placement random or routing = ecmp",
    [LACK_OTHER_RANKS] = "on a single GPU",
    [LACK_OTHER_NODES] = "on a single node",
    [LACK_NETWORK] = "where NVLink joins all the GPUs",
    [LACK_SPINE] = "where one leaf holds all the nodes",
    [LACK_PODS] = "where one pod holds all the nodes of a site",
    [LACK_RACKS] = "where NVLink joins no nodes",
    [LACK_STEP] = "as no step is simulated",
    [LACK_MODEL] = "on a workload file, whose rows give the times",
    [LACK_BACKWARD_PASS] = "on a forward pass",
    [LACK_TP] = "without tensor parallelism",
    [LACK_CP] = "without context parallelism",
    [LACK_EP] = "without expert parallelism",
    [LACK_DP] = "without data parallelism",
    [LACK_STAGES] = "on a single stage",
    [LACK_OTHER_ORDER] = ("where it numbers the ranks as " USUAL_RANK_ORDER " does"),
    [LACK_CHUNKS] = "on a single stage",
    [LACK_PAIRED_PASSES] = ("without several micro-batches under dualpipe-v, under interleaved "
                            "with --vpp 2 or more, or under 1f1b on one stage"),
    [LACK_EXPERTS] = "on a job without experts",
    [LACK_LORA] = "without --lora-rank",
    [LACK_SELECTIVE_RECOMPUTE] = "unless --recompute is selective",
    [LACK_FULL_RECOMPUTE] = "unless --recompute is full",
    [LACK_OFFLOAD] = "without --offload",
    [LACK_OFFLOADED_OPTIMIZER] = "unless the optimizer is offloaded",
    [LACK_OFFLOADED_ACTIVATIONS] = "unless activations are offloaded",
    [LACK_ZERO] = "under --zero 0",
    [LACK_SHARDED_GRADIENTS] = "below --zero 2",
    [LACK_KEPT_CASTS] = "where no cast weights are kept or gathered",
    [LACK_SOFTMAX] = "on a model without attention",
    [LACK_LATENT_ATTENTION] = "on a model without latent attention",
    [LACK_DENSE_MLP] = "on a model without dense MLPs",
    [LACK_SHARED_EXPERTS] = "on a model without shared experts",
    [LACK_IMAGES] = "without --image-tokens",
    [LACK_FP8] = "without fp8; see --precision",
    [LACK_FLASH_ATTENTION] = "under --attention unfused",
    [LACK_UNFUSED_ATTENTION] = "unless --attention is unfused",
    [LACK_ALL_GATHERS] = "on a file without all-gathers",
    [LACK_FAULTS] = "on a file that has none of the known faults",
    [LACK_WHOLE_RUN] = "without --tokens",
    [LACK_SUMMARY] = "on the CSV, which is the per-layer table alone",
    [LACK_SEARCH] = "with --merge",
    [LACK_RANKING] = "with --emit, which prints only the winner",
    [LACK_MEASURED_COLLECTIVES] = "as no collective was measured",
    [LACK_LOGGED_MODEL] = "as no log's model is simulated",
    [LACK_TRACES] = "without a profiler's trace",
    [LACK_PORTS] = "without an RDMA device",
    [LACK_BENCHMARK] = "on a prediction, which prices each call once and alone",
    [LACK_PROCESS] = "with --nodes or --gpus, which give the ranks",
    [LACK_SIZE_RANGE] = "on a single size; see -b and -e",
    [LACK_EVEN_STEPS] = "with -f above 1",
    [LACK_ROOT] = "on a collective without a root",
    [LACK_REDUCTION] = "on a collective that reduces nothing",
    [LACK_CLUSTER_PROTOCOLS] = "with --proto, which overrides it",
    [LACK_SIMAI_LINKS] = "with -busbw, which gives every bandwidth",
    [LACK_SIMAI_GPU] = "with -nv",
    [LACK_SIMAI_NIC] = "with -nic",
    [LACK_JOB_ON_NETWORK] = "as no job is laid on the network",
    [LACK_OPEN_SIZE] = "beside --topology, whose network is described whole",
    [LACK_HASHES] = "without --traffic under routing = ecmp",
    [LACK_CHART] = "without -v",
};

typedef struct {
    Lack lack;
    /* With spaces between them: NAME, or NAME=VALUE for one value or one item of a list. A * stands
     * for any text. */
    const char *flags;
    const char *keys;   /* of the cluster, likewise */
    const Field *table; /* all its flags */
    const char *unless; /* a value that asks for nothing, and so needs no note */
} Rule;

#define GRAPH_FLAGS "topology placement neighbours slow-link network-seed"
#define GRAPH_KEYS "nodes_per_leaf nodes_per_pod *oversubscription rails site* routing"
#define NETWORK_KEYS "nic_* nics_per_node net_* collnet " GRAPH_KEYS
#define FITTED_KEYS                                                                                \
    "nic_efficiency nic_ramp_mib net_* domain_* nvlink_ramp_mib launch_us thread_launch_us ll_* "  \
    "ll128_* simple_hop_us setup_us local_copy_share tree_efficiency nvls_* p2p_* gpu_family "     \
    "fabric_family"
#define GPU_SIZE_KEYS "hbm_GBps sms"
#define CHANNEL_KEYS "channel_* most_channels"
#define COMPUTE_KEYS                                                                               \
    "*_tflops memory_gib reserve_gib hbm_efficiency kernel_us gemm_* fp?_share wave_share "        \
    "misaligned_share expert_* attention_* softmax_share delta_net_share kimi_share "              \
    "mamba_share scan_chunk_us *_watts sustained_* sink_keys sm_GBps architecture speed_spread "   \
    "*.*"

/* The first row that applies gives the reason, so the most basic lack comes first. */
static const Rule rules[] = {
    {LACK_STEP, .table = recipe_fields},
    {LACK_STEP, .table = megatron_fields},
    {LACK_STEP, .table = parallel_fields},
    {LACK_STEP, .table = step_fields},
    {LACK_STEP, .table = condition_fields},
    {LACK_STEP, .table = file_fields},
    {LACK_STEP, "rank-order"},
    {LACK_STEP, "workload",
     COMPUTE_KEYS " kernel_family overlap_slowdown gpu_hour_price " GPU_SIZE_KEYS " " CHANNEL_KEYS},
    {LACK_MODEL, .keys = COMPUTE_KEYS},

    {LACK_OTHER_RANKS, "comm busbw algo proto tuner product overlap free",
     FITTED_KEYS " nvlink_* overlap_slowdown " CHANNEL_KEYS},
    {LACK_NCCL_MODEL, "tuner product", "collnet cpu product", .unless = "nccl"},
    {LACK_TORCH_MODEL, .keys = "intra_node_bw inter_node_bw"},
    {LACK_ALGORITHMS, "algo proto", "nic_latency_us nccl_proto"},
    {LACK_FITTED_MODEL, .keys = FITTED_KEYS},
    {LACK_LINKS, .keys = "nic_gbps nics_per_node nvlink_GBps nvlink_efficiency scale_up"},
    {LACK_SLOWDOWN, .keys = "overlap_slowdown " CHANNEL_KEYS},
    {LACK_FOOTPRINTS, .keys = CHANNEL_KEYS},
    {LACK_TUNER_PLUGIN, "product resolve", "product"},
    {LACK_CLUSTER_PROTOCOLS, .keys = "nccl_proto"},
    {LACK_POD_SIZE, .keys = "pod_oversubscription", .unless = "1"},
    {LACK_SITES, .keys = "site_*", .unless = "0"},
    {LACK_OVERSUBSCRIPTION, .keys = "nodes_per_leaf", .unless = "0"},
    {LACK_OTHER_NODES, "slow-nic " GRAPH_FLAGS, NETWORK_KEYS " inter_node_bw fabric"},
    {LACK_NETWORK, "slow-nic " GRAPH_FLAGS, NETWORK_KEYS},
    {LACK_SPINE, .keys = "oversubscription", .unless = "1"},
    {LACK_SPINE, .keys = "nodes_per_leaf", .unless = "0"},
    {LACK_PODS, .keys = "pod_oversubscription", .unless = "1"},
    {LACK_PODS, .keys = "nodes_per_pod", .unless = "0"},
    {LACK_NARROWS, "placement", .unless = PLACEMENT_PACKED},
    {LACK_NARROWS, "neighbours", "nodes_per_pod", .unless = "0"},
    {LACK_NARROWS, .keys = "rails=0 rails=no"},
    {LACK_CHANCE, "network-seed"},
    {LACK_RACKS, .keys = "domain_*"},

    {LACK_BACKWARD_PASS, "vpp schedule=zero-bubble schedule=dualpipe-v overlap=dp overlap=wg",
     .unless = "1"},
    {LACK_EXPERTS, "etp ep-comm expert-imbalance free=ep overlap=ep", "expert_us expert_share"},
    {LACK_TP, "*sequence-parallel free=tp overlap=tp", "*.tp_hidden_share"},
    {LACK_CP, "cp-comm cp-comm-type free=cp"},
    {LACK_EP, "ep-comm expert-imbalance free=ep overlap=ep",
     "*ep_GBps router_spread gpu_driven_rdma"},
    {LACK_DP, "free=dp overlap=dp grad-reduce"},
    {LACK_STAGES, "pp-bytes free=pp overlap=pp"},
    {LACK_OTHER_ORDER, "rank-order", .unless = USUAL_RANK_ORDER},
    {LACK_CHUNKS, "vpp layer-split num-layers-per-virtual-pipeline-stage", .unless = "1"},
    {LACK_PAIRED_PASSES, "overlap=ep"},
    {LACK_SELECTIVE_RECOMPUTE, "recompute-modules"},
    {LACK_EXPERTS,
     "fused-experts offload=expert-activations recompute-modules=moe recompute-modules=moe_act"},
    {LACK_SOFTMAX, "attention fp8-attention doc-length recompute-modules=core_attn"},
    {LACK_LATENT_ATTENTION, "recompute-modules=mla_up_proj"},
    {LACK_DENSE_MLP, "recompute-modules=mlp"},
    {LACK_SHARED_EXPERTS, "recompute-modules=shared_experts"},
    {LACK_FULL_RECOMPUTE, "recompute-layers"},
    {LACK_LORA, "lora-targets"},
    {LACK_OFFLOAD, "free=host", "host_*"},
    {LACK_OFFLOADED_OPTIMIZER, .keys = "host_adam_*"},
    {LACK_OFFLOADED_ACTIVATIONS, "offload-layers"},
    {LACK_ZERO, "shard-group", .unless = "1"},
    {LACK_SHARDED_GRADIENTS, "accumulate=unsharded"},
    {LACK_IMAGES, "freeze-vision"},
    {LACK_FP8, "fp8-param-gather", "fp4_* fp8_* *.fp8_cast_bytes"},
    {LACK_KEPT_CASTS, "fp8-param-gather"},
    {LACK_FLASH_ATTENTION, "fp8-attention doc-length", "attention_* *.attention_share"},
    {LACK_UNFUSED_ATTENTION, .keys = "*.score_bytes"},
    {LACK_ALL_GATHERS, "all-gather-size"},
    {LACK_FAULTS, "repair"},
    {LACK_WHOLE_RUN, .keys = "gpu_hour_price"},

    {LACK_SUMMARY, "critical-path what-if tokens"},
    {LACK_SEARCH, "exhaustive jobs"},
    {LACK_RANKING, "top"},
    {LACK_MEASURED_COLLECTIVES, "collective ranks datatype"},
    {LACK_LOGGED_MODEL, "vocab"},
    {LACK_TRACES, "include-last-step"},
    {LACK_PORTS, "average lag-share record"},
    {LACK_BENCHMARK, "iters warmup_iters check run_cycles parallel_init blocking cudagraph average "
                     "timeout agg_iters"},
    {LACK_PROCESS, "ngpus nthreads", .unless = "1"},
    {LACK_SIZE_RANGE, "stepbytes stepfactor"},
    {LACK_EVEN_STEPS, "stepbytes"},
    {LACK_ROOT, "root"},
    {LACK_REDUCTION, "op"},
    {LACK_SIMAI_LINKS, "nvlink nic_busbw nic_per_server gpu_type nic_type"},
    {LACK_SIMAI_GPU, "gpu_type"},
    {LACK_SIMAI_NIC, "nic_type"},
    {LACK_CHART, "lang"},
    {LACK_JOB_ON_NETWORK, "placement rank-order neighbours",
     COMPUTE_KEYS " " FITTED_KEYS " " CHANNEL_KEYS " " GPU_SIZE_KEYS},
    {LACK_JOB_ON_NETWORK,
     .keys = "gpu nvlink_* scale_up nic_latency_us collnet nccl_proto *_node_bw host_* cpu product "
             "gpu_hour_price overlap_slowdown *ep_GBps router_spread gpu_driven_rdma"},
    {LACK_OPEN_SIZE, "gpus nodes gpus-per-node"},
    {LACK_HASHES, "network-seed"},
};

static bool has_item(const char *list, const char *item)
{
    g_auto(GStrv) items = g_strsplit_set(list, ",+", -1);
    return names_find((const char *const *)items, item) >= 0;
}

/* Idle settings that have one reason share a note. */
typedef struct {
    Lacks lacks;
    GPtrArray *names[LACK_COUNT + 1]; /* the last for the keys of other stacks */
    GHashTable *seen;
} Audit;

static void add_name(Audit *audit, size_t reason, const char *name, const char *item)
{
    char *shown = g_strjoin(" ", name, item, NULL);
    if (!g_hash_table_add(audit->seen, shown))
        return;
    if (!audit->names[reason])
        audit->names[reason] = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(audit->names[reason], g_strdup(shown));
}

static void apply_rule(Audit *audit, const Rule *rule, const IniEntry *setting, const char *shown)
{
    bool is_key = g_str_has_prefix(setting->key, KEY);
    const char *name = setting->key + (is_key ? strlen(KEY) : 0);
    if (!lacks_has(audit->lacks, rule->lack) || g_strcmp0(rule->unless, setting->value) == 0)
        return;
    if (!is_key && rule->table && fields_find(rule->table, name))
        add_name(audit, rule->lack, shown, NULL);
    const char *list = is_key ? rule->keys : rule->flags;
    if (!list || (!strchr(list, '*') && !strstr(list, name)))
        return;
    g_auto(GStrv) patterns = g_strsplit(list, " ", -1);
    for (char **pattern = patterns; *pattern; pattern++) {
        g_auto(GStrv) halves = g_strsplit(*pattern, "=", 2);
        if (g_pattern_match_simple(halves[0], name) &&
            (!halves[1] || has_item(setting->value, halves[1])))
            add_name(audit, rule->lack, shown, halves[1]);
    }
}

static void audit_setting(Audit *audit, const IniEntry *setting)
{
    bool is_key = g_str_has_prefix(setting->key, KEY);
    if (!is_key && g_str_equal(setting->value, SWITCH_OFF))
        return;
    g_autofree char *shown =
        is_key ? g_strdup(setting->key + strlen(KEY)) : g_strconcat("--", setting->key, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(rules) && !g_hash_table_contains(audit->seen, shown); i++)
        apply_rule(audit, &rules[i], setting, shown);
    const char *stack = audit->lacks.only_stack;
    if (is_key && stack && strchr(shown, '.') && !g_str_has_prefix(shown, stack))
        add_name(audit, LACK_COUNT, shown, NULL);
}

void idle_flags_note_settings(const Ini *settings, Lacks lacks, Notes *notes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Audit audit = {lacks, .seen = seen};
    for (guint i = 0; i < settings->entries->len; i++)
        audit_setting(&audit, &g_array_index(settings->entries, IniEntry, i));
    for (size_t lack = 0; lack <= LACK_COUNT; lack++) {
        g_autoptr(GPtrArray) names = audit.names[lack];
        if (!names)
            continue;
        g_autofree char *list = names_enumerate(names, "");
        notes_add(notes, "%s %s no effect %s%s", list, names->len > 1 ? "have" : "has",
                  lack < LACK_COUNT ? reasons[lack] : "under --stack ",
                  lack < LACK_COUNT ? "" : lacks.only_stack);
    }
}

static void add_key(Ini *settings, const Field *field, const char *value)
{
    g_autofree char *name = g_strconcat(KEY, field->name, NULL);
    ini_set(settings, name, value, 0);
}

static Ini *typed_settings(const Invocation *invocation, bool has_keys)
{
    Ini *settings = ini_new(NULL);
    for (guint i = 0; i < invocation->typed->len; i++) {
        const TypedFlag *flag = &g_array_index(invocation->typed, TypedFlag, i);
        g_auto(GStrv) halves = g_strsplit(flag->text, "=", 2);
        bool is_key = g_str_equal(flag->field->name, "set") && g_strv_length(halves) == 2;
        const Field *key = is_key ? cluster_find_field(g_strstrip(halves[0]), NULL) : NULL;
        if (flag->is_listed)
            continue;
        if (key && has_keys)
            add_key(settings, key, g_strstrip(halves[1]));
        else if (!is_key)
            ini_set(settings, flag->field->name, flag->text, 0);
    }
    return settings;
}

/* Whether the file has the value from a preset of its GPU, as `show` and `base` pass them on. */
static bool is_shipped(const Ini *file, const IniEntry *entry)
{
    const IniEntry *gpu = ini_find(file, "gpu");
    g_auto(GStrv) names = embedded_preset_names("clusters");
    for (char **name = names; gpu && *name; name++) {
        g_autoptr(Ini) preset = cluster_read(*name, NULL);
        const IniEntry *same = ini_find(preset, entry->key);
        if (same && names_match(same->value, entry->value) &&
            names_match(ini_find(preset, "gpu")->value, gpu->value))
            return true;
    }
    return false;
}

/* A file describes a machine, of which one job uses a part. So only the node's own keys count, and
 * only for what no job would have. */
static void note_cluster_file(const char *path, Lacks lacks, Notes *notes)
{
    bool is_file = !preset_is_named("clusters", path) && byte_source_can_be_reread(path);
    g_autoptr(Ini) file = is_file ? cluster_read(path, NULL) : NULL;
    g_autoptr(Ini) settings = ini_new(NULL);
    for (const Field *field = cluster_fields[PART_NODE]; file && field->name; field++) {
        const IniEntry *entry = ini_find(file, field->name);
        const char *usual = field->type == FIELD_SWITCH ? "no" : field->fallback;
        if (entry && usual && !names_match(entry->value, usual) && !is_shipped(file, entry))
            add_key(settings, field, entry->value);
    }
    Lacks of_every_job = {0};
    memcpy(of_every_job.of, lacks.of, LACK_OTHER_RANKS * sizeof *lacks.of);
    idle_flags_note_settings(settings, of_every_job, notes);
}

void idle_flags_note(const Invocation *invocation, Lacks lacks)
{
    lacks_set(&lacks, LACK_CLUSTER_PROTOCOLS, g_hash_table_contains(invocation->given, "proto"));
    g_autoptr(Ini) settings = typed_settings(invocation, true);
    idle_flags_note_settings(settings, lacks, invocation->notes);
    const char *cluster = g_hash_table_lookup(invocation->given, "cluster");
    if (cluster)
        note_cluster_file(cluster, lacks, invocation->notes);
}

void idle_flags_note_but_keys(const Invocation *invocation, Lacks lacks)
{
    g_autoptr(Ini) settings = typed_settings(invocation, false);
    idle_flags_note_settings(settings, lacks, invocation->notes);
}
