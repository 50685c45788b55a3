#include "cluster/cluster.h"

#include "base/names.h"
#include "base/units.h"

#define AT(member) offsetof(Cluster, member)

const char *const cpu_names[CPU_COUNT + 1] = {"intel", "amd", "mixed", "arm", "power", NULL};
const char *const routing_names[] = {"adaptive", "ecmp", NULL};

static const char *const scale_up_names[] = {"switch", "mesh", "pcie", NULL};
static const char *const vendor_names[] = {"nvidia", "amd", NULL};

static const Field node_fields[] = {
    {"name", FIELD_LABEL, AT(name), .help = "what results call this cluster"},
    {"description", FIELD_LABEL, AT(description), .help = "a line for people"},
    {"caveat", FIELD_LABEL, AT(caveat), .help = "a note for every result of the fitted model"},
    {"gpu", FIELD_LABEL, AT(gpu.name), .help = "a GPU of `stepsim list`"},
    {"gpus_per_node", FIELD_COUNT, AT(gpus_per_node), 1, 1024, .help = "GPUs in one host",
     .plausible = {1, 72}},
    {"fabric", FIELD_LABEL, AT(fabric.name), .help = "a fabric of `stepsim list`"},
    {"nics_per_node", FIELD_COUNT, AT(nics_per_node), 0, 1024,
     .help = "NICs that carry GPU traffic, in one host", .plausible = {1, 72}},
    {"nic_gbps", FIELD_REAL, AT(nic_gbps), 0, 1e6, .help = "line rate of one NIC, in Gb/s",
     .plausible = {10, 3200}},
    {"nodes_per_leaf", FIELD_COUNT, AT(nodes_per_leaf), 0, 1e6, "0",
     "nodes that reach each other without the spine; 0 for a leaf of 32 NICs"},
    {"oversubscription", FIELD_REAL, AT(oversubscription), 1, 1000, "1",
     "a leaf's bandwidth down over its bandwidth up", .plausible = {1, 32}},
    {"rails", FIELD_SWITCH, AT(rails), .fallback = "yes",
     .help = "NIC i of each node goes to leaf i; otherwise a node's NICs share a leaf"},
    {"nodes_per_pod", FIELD_COUNT, AT(nodes_per_pod), 0, 1e7, "0",
     "nodes that reach each other without a third tier; 0 for all"},
    {"pod_oversubscription", FIELD_REAL, AT(pod_oversubscription), 1, 1000, "1",
     "a spine's bandwidth down over its bandwidth up, out of the pod", .plausible = {1, 32}},
    {"sites", FIELD_COUNT, AT(sites), 1, 1024, "1", "data centres, with equal shares of the nodes"},
    {"site_gbps", FIELD_REAL, AT(site_gbps), 0, 1e10, "0",
     "all that one site can send to the others, in Gb/s; 0 for no limit", .plausible = {1, 1e8}},
    {"site_latency_us", FIELD_REAL, AT(site_latency_us), 0, 1e7, "0",
     "from one site to another, one way; fibre takes 5 for each km", .plausible = {1, 3e5}},
    {"host_adam_Gweights", FIELD_REAL, AT(host_adam_Gweights), 1e-3, 1e6, "1.8",
     "billions of weights that a host's CPUs update in a second, under --offload",
     .plausible = {0.1, 100}},
    {"gpu_hour_price", FIELD_REAL, AT(gpu_hour_price), 0, 1e9, "0",
     "the default of --gpu-hour-price; 0 for none"},
    {"cpu", FIELD_CHOICE, AT(cpu), .fallback = "intel", .help = "maker of the host's CPUs",
     .choices = cpu_names},
    {"product", FIELD_LABEL, AT(product), .fallback = "none",
     .help = "the EC2 instance type, for the AWS tuner"},
    {"nic_latency_us", FIELD_REAL, AT(nic_latency_us), 0, 1e4, "0",
     "the latency that the network plugin reports", .plausible = {0.1, 500}},
    {"collnet", FIELD_SWITCH, AT(collnet), .help = "--comm nccl: the network reduces (SHARP)"},
    {"nccl_proto", FIELD_LABEL, AT(nccl_proto), .fallback = "all",
     .help = "the NCCL_PROTO in force without --proto"},
    {"intra_node_bw", FIELD_REAL, AT(intra_node_bw_GiBps), 0.001, 1e6, "300",
     "--comm torch: Inductor's setting, in GiB/s", .plausible = {8, 4000}},
    {"inter_node_bw", FIELD_REAL, AT(inter_node_bw_GiBps), 0.001, 1e6, "25",
     "--comm torch: Inductor's setting, in GiB/s", .plausible = {1, 400}},
    {0},
};

static const Field gpu_fields[] = {
    {"vendor", FIELD_CHOICE, AT(gpu.vendor), .fallback = "nvidia",
     .help = "maker of the GPU, which decides the libraries that run", .choices = vendor_names},
    {"bf16_tflops", FIELD_REAL, AT(gpu.bf16_tflops), 1, 1e6, .help = "dense 16-bit peak",
     .plausible = {10, 20000}},
    {"fp8_tflops", FIELD_REAL, AT(gpu.fp8_tflops), 0, 1e6, "0", "dense fp8 peak; 0 for none",
     .plausible = {20, 40000}},
    {"fp4_tflops", FIELD_REAL, AT(gpu.fp4_tflops), 0, 1e6, "0", "dense fp4 peak; 0 for none"},
    {"memory_gib", FIELD_REAL, AT(gpu.memory_gib), 1, 1e6, .help = "memory of one GPU",
     .plausible = {8, 1100}},
    {"hbm_GBps", FIELD_REAL, AT(gpu.hbm_GBps), 1, 1e7, .help = "peak memory bandwidth",
     .plausible = {200, 40000}},
    {"host_link_GBps", FIELD_REAL, AT(gpu.host_link_GBps), 0.1, 1e6,
     .help = "what copies between one GPU and its host reach, in one direction"},
    {"sms", FIELD_COUNT, AT(gpu.sms), 1, 1e5, .help = "streaming multiprocessors",
     .plausible = {16, 1024}},
    {"compute_capability", FIELD_REAL, AT(gpu.compute_capability), 1, 99, "9",
     "CUDA's number for the generation: 8 for A100", .plausible = {6, 15}},
    {"scale_up", FIELD_CHOICE, AT(gpu.scale_up), .fallback = "switch",
     .help = "what joins a node's GPUs", .choices = scale_up_names},
    {"nvlink_GBps", FIELD_REAL, AT(gpu.nvlink_GBps), 0.1, 1e6,
     .help = "scale-up bandwidth of one GPU, in one direction", .plausible = {8, 4000}},
    {"gpu_family", FIELD_LABEL, AT(gpu.family), .help = "whose fitted constants are the defaults"},
    {"nvlink_efficiency", FIELD_REAL, AT(gpu.nvlink_efficiency), 0.01, 1, "0.8",
     "share of nvlink_GBps that a large ring reaches", .plausible = {0.05, 1}},
    {"nvlink_ramp_mib", FIELD_REAL, AT(gpu.nvlink_ramp_mib), 0, 1e4, "1.5",
     "size at which NVLink reaches half its bandwidth"},
    {"launch_us", FIELD_REAL, AT(gpu.launch_us), 0, 1e4, "7", "fixed cost of a collective",
     .plausible = {0.1, 1000}},
    {"thread_launch_us", FIELD_REAL, AT(gpu.thread_launch_us), 0, 1e4, "3.7",
     "least time a GPU, where one thread drives several", .plausible = {0.1, 1000}},
    {"ll_hop_us", FIELD_REAL, AT(gpu.ll_hop_us), 0, 1e4, "0.8", "one NVLink step under LL",
     .plausible = {0.1, 1000}},
    {"ll_efficiency", FIELD_REAL, AT(gpu.ll_efficiency), 0.01, 1, "0.4",
     "share of the NVLink bandwidth that LL reaches"},
    {"ll_limit_mib", FIELD_REAL, AT(gpu.ll_limit_mib), 0, 1e6, "0.62",
     "a rank's share of the buffer beyond which NCCL leaves LL"},
    {"ll128_efficiency", FIELD_REAL, AT(gpu.ll128_efficiency), 0.01, 1, "0.9375",
     "share of the NVLink bandwidth that LL128 reaches"},
    {"simple_hop_us", FIELD_REAL, AT(gpu.simple_hop_us), 0, 1e4, "5",
     "one NVLink step under the Simple protocol", .plausible = {0.1, 1000}},
    {"setup_us", FIELD_REAL, AT(gpu.setup_us), 0, 1e4, "5",
     "further fixed cost of LL128 and Simple"},
    {"local_copy_share", FIELD_REAL, AT(gpu.local_copy_share), 0, 10, "0.38",
     "cost of a rank's own shard, beside that of sending it"},
    {"tree_efficiency", FIELD_REAL, AT(gpu.tree_efficiency), 0.01, 1, "0.65",
     "a tree's NVLink bandwidth beside a ring's"},
    {"nvls_efficiency", FIELD_REAL, AT(gpu.nvls_efficiency), 0.01, 1, "0.68",
     "share of nvlink_GBps that in-switch reduction reaches"},
    {"nvls_tree_efficiency", FIELD_REAL, AT(gpu.nvls_tree_efficiency), 0.01, 1, "0.95",
     "share of that which is left when a tree joins several domains"},
    {"p2p_channel_GBps", FIELD_REAL, AT(gpu.p2p_channel_GBps), 0.1, 1e6, "20",
     "what one send/receive channel moves inside a node", .plausible = {1, 500}},
    {"p2p_serial_mib", FIELD_REAL, AT(gpu.p2p_serial_mib), 0, 1e4, "0.0625",
     "a message up to this size gets one channel"},
    {"channel_GBps", FIELD_REAL, AT(gpu.channel_GBps), 0.1, 1e6, "12",
     "bus bandwidth for each SM that a transfer takes from compute", .plausible = {1, 500}},
    {"most_channels", FIELD_COUNT, AT(gpu.most_channels), 0, 1e5, "24",
     "the most SMs that a transfer takes"},
    {"channel_hbm_passes", FIELD_REAL, AT(gpu.channel_hbm_passes), 0, 100, "2.5",
     "a transfer's HBM traffic over its bus bandwidth"},
    {"overlap_slowdown", FIELD_REAL, AT(gpu.overlap_slowdown), 0, 0.9,
     .help = "a flat share of its speed that compute loses beside any collective",
     .starts_unset = true},
    {"kernel_family", FIELD_LABEL, AT(gpu.kernel_family),
     .help = "whose fitted constants of compute are the defaults"},
    {"architecture", FIELD_LABEL, AT(gpu.architecture),
     .help = "likewise, for the constants that GPUs of one design share"},
    {"reserve_gib", FIELD_REAL, AT(gpu.reserve_gib), 0, 1e6, "2",
     "memory that the runtime takes besides what is allocated", .plausible = {0, 64}},
    {"rated_watts", FIELD_REAL, AT(gpu.rated_watts), 1, 1e5,
     .help = "the power limit at which the efficiencies below hold", .plausible = {50, 5000}},
    {"power_watts", FIELD_REAL, AT(gpu.power_watts), 0, 1e5, "0",
     "another power limit, as nvidia-smi -pl sets; 0 for none", .plausible = {50, 5000}},
    {"sustained_clock", FIELD_REAL, AT(gpu.sustained_clock), 0.01, 2, "0.95",
     "speed of arithmetic in a long job, beside a kernel timed alone", .plausible = {0.2, 1.5}},
    {"spare_power_share", FIELD_REAL, AT(gpu.spare_power_share), 0, 1, "0",
     "share of the power limit that memory-bound kernels leave to arithmetic"},
    {"kernel_us", FIELD_REAL, AT(gpu.kernel_us), 0, 1e4, "3", "fixed cost of a kernel on the GPU",
     .plausible = {0.1, 100}},
    {"hbm_efficiency", FIELD_REAL, AT(gpu.hbm_efficiency), 0.01, 1, "0.88",
     "share of hbm_GBps that kernels reach", .plausible = {0.05, 1}},
    {"gemm_efficiency", FIELD_REAL, AT(gpu.gemm_efficiency), 0.01, 1, "0.75",
     "share of the peak that a large matrix product reaches, timed alone", .plausible = {0.05, 1}},
    {"fp8_share", FIELD_REAL, AT(gpu.fp8_share), 0.01, 2, "0.95",
     "gemm_efficiency in fp8, as a share of that in bf16"},
    {"fp4_share", FIELD_REAL, AT(gpu.fp4_share), 0.01, 2, "0.7", "the same in fp4"},
    {"sm_GBps", FIELD_REAL, AT(gpu.sm_GBps), 0, 1e6, "60",
     "the bytes that one SM gets through in a memory-bound kernel; 0 for no limit"},
    {"sustained_fp4", FIELD_REAL, AT(gpu.sustained_fp4), 0.01, 3, "1",
     "speed of fp4 products in training, beside the inference kernels that were timed"},
    {"gemm_depth", FIELD_REAL, AT(gpu.gemm_depth), 0, 1e5, "128",
     "what a tile's start and end cost, as more depth"},
    {"wave_share", FIELD_REAL, AT(gpu.wave_share), 0, 1, "0.5",
     "how much of the padding to whole tiles and waves is paid"},
    {"misaligned_share", FIELD_REAL, AT(gpu.misaligned_share), 0.001, 1, "0.0625",
     "speed of unfused attention whose head width is no multiple of 8"},
    {"expert_us", FIELD_REAL, AT(gpu.expert_us), 0, 1e4, "3",
     "cost of each further expert in a product that is not fused"},
    {"expert_share", FIELD_REAL, AT(gpu.expert_share), 0.01, 10, "1",
     "speed of the experts' products, beside that of other products of their shapes"},
    {"attention_efficiency", FIELD_REAL, AT(gpu.attention_efficiency), 0.01, 1, "0.6",
     "share of the peak that the best attention kernel reaches, timed alone",
     .plausible = {0.05, 1}},
    {"attention_fa2_efficiency", FIELD_REAL, AT(gpu.attention_fa2_efficiency), 0.01, 1, "0.6",
     "the same for FlashAttention-2", .plausible = {0.05, 1}},
    {"attention_ramp_tokens", FIELD_REAL, AT(gpu.attention_ramp_tokens), 0, 1e6, "500",
     "sequence length at which attention kernels reach half their speed"},
    {"attention_tail", FIELD_REAL, AT(gpu.attention_tail), 0, 100, "1",
     "waves of blocks that the kernel's uneven end costs"},
    {"attention_backward_share", FIELD_REAL, AT(gpu.attention_backward_share), 0.01, 2, "0.85",
     "the best kernel's FLOP/s going backward, beside forward"},
    {"softmax_share", FIELD_REAL, AT(gpu.softmax_share), 0, 1, "0.5",
     "what the softmax alone would take of attention with heads 128 wide"},
    {"delta_net_share", FIELD_REAL, AT(gpu.scan_share[SCAN_DELTA_RULE]), 0.001, 10, "0.3",
     "FLOP/s of gated DeltaNet's scan, beside FlashAttention-2's"},
    {"kimi_share", FIELD_REAL, AT(gpu.scan_share[SCAN_CHANNEL_DECAY]), 0.001, 10, "0.2",
     "the same for Kimi's linear attention"},
    {"mamba_share", FIELD_REAL, AT(gpu.scan_share[SCAN_STATE_SPACE]), 0.001, 10, "0.2",
     "the same for Mamba-2"},
    {"scan_chunk_us", FIELD_REAL, AT(gpu.scan_chunk_us), 0, 1e4, "1",
     "time for a scan's state to pass a chunk of 64 tokens"},
    {"sink_keys", FIELD_REAL, AT(gpu.sink_keys), 0, 1e6, "1000",
     "what flash attention loses on a query with a learned sink, in keys"},
    {"deepep_GBps", FIELD_REAL, AT(gpu.deepep_GBps), 0.1, 1e6, "280",
     "the most that DeepEP's 20 SMs move over NVLink", .plausible = {20, 5000}},
    {"hybridep_GBps", FIELD_REAL, AT(gpu.hybridep_GBps), 0.1, 1e6, "470", "the same for HybridEP",
     .plausible = {20, 5000}},
    {"router_spread", FIELD_REAL, AT(gpu.router_spread), 0, 10, "0.15",
     "--expert-imbalance typical: standard deviation of a rank's load, over the mean"},
    {"speed_spread", FIELD_REAL, AT(gpu.speed_spread), 0, 1, "0.02",
     "standard deviation of speed between ranks; the slowest sets the pace"},

    {0},
};

static const Field fabric_fields[] = {
    {"gpu_driven_rdma", FIELD_SWITCH, AT(fabric.has_gpu_driven_rdma),
     .help = "GPUs can drive its NICs, as DeepEP and HybridEP need"},
    {"routing", FIELD_CHOICE, AT(fabric.routing), .fallback = "adaptive",
     .help = "whether switches spread a flow over equal paths, or hash it onto one",
     .choices = routing_names},
    {"nvlink_domain", FIELD_COUNT, AT(fabric.nvlink_domain), 0, 1024, "0",
     "GPUs that NVLink joins across nodes; 0 where it ends at the node", .plausible = {2, 576}},
    {"fabric_family", FIELD_LABEL, AT(fabric.family),
     .help = "whose fitted constants are the defaults"},
    {"nic_efficiency", FIELD_REAL, AT(fabric.nic_efficiency), 0.01, 1, "0.95",
     "share of line rate that a large ring reaches", .plausible = {0.05, 1}},
    {"nic_ramp_mib", FIELD_REAL, AT(fabric.nic_ramp_mib), 0, 1e4, "0.5",
     "size at which the NICs reach half their bandwidth"},
    {"net_ll_hop_us", FIELD_REAL, AT(fabric.net_ll_hop_us), 0, 1e4, "4",
     "what the network adds to a step under LL", .plausible = {0.1, 1000}},
    {"net_ll_GBps", FIELD_REAL, AT(fabric.net_ll_GBps), 0.01, 1e6, "39",
     "the most that LL moves out of a node, by way of its host"},
    {"net_simple_hop_us", FIELD_REAL, AT(fabric.net_simple_hop_us), 0, 1e4, "12",
     "what it adds under the Simple protocol", .plausible = {0.1, 1000}},
    {"net_ll_step_us", FIELD_REAL, AT(fabric.net_ll_step_us), 0, 1e4, "1.2",
     "a host's time for each LL step of a ring that crosses nodes"},
    {"net_simple_step_us", FIELD_REAL, AT(fabric.net_simple_step_us), 0, 1e4, "7",
     "the same under LL128 and Simple"},
    {"net_p2p_efficiency", FIELD_REAL, AT(fabric.net_p2p_efficiency), 0.01, 1, "0.9",
     "share of line rate that all-to-all and sends reach"},
    {"net_peer_us", FIELD_REAL, AT(fabric.net_peer_us), 0, 1e4, "4",
     "cost of each peer on another node"},
    {"net_channel_GBps", FIELD_REAL, AT(fabric.net_channel_GBps), 0.01, 1e6, "12.5",
     "what one send/receive channel moves between nodes", .plausible = {0.5, 500}},
    {"domain_nics", FIELD_REAL, AT(fabric.domain_nics), 1, 1024, "10",
     "most NICs that a tree uses in a domain of several nodes"},
    {0},
};

/* Keys of the form STACK.KEY, which start as configs/stacks.ini has them. */
/* clang-format off */
#define KEY(name, id, member, max, help) \
    {name "." #member, FIELD_REAL, offsetof(Cluster, stacks[id].member), 0, max, NULL, help}
#define KEYS(name, id) \
    {name ".traits", FIELD_TRAITS, offsetof(Cluster, stacks[id].traits), \
     .help = "what it does where other stacks do otherwise", .choices = trait_names}, \
    {name ".calibrated_jobs", FIELD_CHOICES, offsetof(Cluster, stacks[id].calibrated_jobs), \
     .fallback = "none", .help = "the kinds of job that calibrate saw under it", .choices = job_kind_names}, \
    KEY(name, id, calibrated_error, 10, "how far 80% of those then lie from their prediction"), \
    KEY(name, id, launch_us, 1e4, "host time for each operator"), \
    KEY(name, id, step_overhead_ms, 1e6, "host time for each step"), \
    KEY(name, id, memory_passes, 100, "traffic of memory-bound operators, beside fully fused ones"), \
    KEY(name, id, attention_share, 10, "speed of its flash attention, beside the GPU's figure"), \
    KEY(name, id, score_bytes, 1000, "forward traffic for each score of unfused attention"), \
    KEY(name, id, logit_bytes, 1000, "traffic of the loss for each logit"), \
    KEY(name, id, optimizer_bytes, 1000, "traffic of the optimizer for each parameter"), \
    KEY(name, id, fp8_cast_bytes, 1000, "traffic for each value that is cast to fp8"), \
    KEY(name, id, tp_hidden_share, 1, "most of a collective that `tp` overlap hides"), \
    KEY(name, id, collective_wait_us, 1e6, "wait for the last rank at a collective inside a layer"), \
    KEY(name, id, logit_peak_bytes, 100, "memory for each logit while the loss runs"), \
    KEY(name, id, split_logit_bytes, 100, "and more, where TP splits the vocabulary"), \
    KEY(name, id, workspace_gib, 100, "memory for the libraries' workspaces"), \
    KEY(name, id, update_bytes, 100, "memory more for each weight while an unsharded optimizer runs"), \
    KEY(name, id, fragmented_share, 1, "memory held beyond what is allocated, below ZeRO-2"),
/* clang-format on */

static const Field stack_fields[] = {STACKS(KEYS){0}};

const Field *const cluster_fields[PART_COUNT] = {node_fields, gpu_fields, fabric_fields,
                                                 stack_fields};

typedef struct {
    const char *name;
    guint hash;
    ClusterPart part;
    const Field *field;
} Key;

static void add_key(GArray *keys, const char *name, ClusterPart part, const Field *field)
{
    if (name)
        g_array_append_vals(keys, &(Key){name, names_hash(name), part, field}, 1);
}

static void *list_keys(G_GNUC_UNUSED void *data)
{
    GArray *keys = g_array_new(FALSE, FALSE, sizeof(Key));
    for (ClusterPart part = 0; part < PART_COUNT; part++) {
        for (const Field *field = cluster_fields[part]; field->name; field++) {
            add_key(keys, field->name, part, field);
            add_key(keys, field->alias, part, field);
        }
    }
    return keys;
}

/* By hash, as the keys of a stack all start alike. */
const Field *cluster_find_field(const char *key, ClusterPart *part)
{
    static GOnce once = G_ONCE_INIT;
    const GArray *keys = g_once(&once, list_keys, NULL);
    guint hash = names_hash(key);
    for (guint i = 0; i < keys->len; i++) {
        const Key *known = &g_array_index(keys, Key, i);
        if (known->hash != hash || !names_match(known->name, key))
            continue;
        if (part)
            *part = known->part;
        return known->field;
    }
    return NULL;
}

double cluster_nic_share_GBps(const Cluster *cluster)
{
    return cluster->nic_gbps / BITS_PER_BYTE * cluster->nics_per_node / cluster->gpus_per_node;
}

uint32_t cluster_leaf_nodes(const Cluster *cluster)
{
    /* Half of a switch of 64 ports, as in NVIDIA's DGX SuperPOD. */
    enum { USUAL_LEAF_NICS = 32 };
    if (cluster->nodes_per_leaf > 0)
        return cluster->nodes_per_leaf;
    uint32_t nics_of_node = cluster->rails ? 1 : MAX(cluster->nics_per_node, 1);
    return MAX(USUAL_LEAF_NICS / nics_of_node, 1);
}
