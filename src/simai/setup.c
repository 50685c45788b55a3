#include "simai/setup.h"

#include <inttypes.h>

#include "base/names.h"

enum { USUAL_GPUS_PER_SERVER = 8, MOST_TYPES = 5 };

/* SimAI's figures for a kind of link. The first is the default. */
typedef struct {
    const char *flag;
    const char *rate_flag;
    const char *names[MOST_TYPES + 1];
    double rate_GiBps[MOST_TYPES];
} LinkTypes;

static const LinkTypes gpu_types = {
    "-g_type", "-nv", {"H100", "H20", "H800", "A100", "A800"}, {370.8, 370.8, 164.8, 240, 160}};
static const LinkTypes nic_types = {"-nic_t", "-nic", {"cx7", "cx6", "bf3"}, {48.5, 23.5, 48.5}};

/* A rate that was given stands, whatever the type. */
static bool fill_rate(const LinkTypes *types, const char *name, double *rate_GiBps, GError **error)
{
    if (*rate_GiBps > 0)
        return true;
    int found = name ? names_find(types->names, name) : 0;
    if (found < 0) {
        g_autofree char *hint = names_hint(types->names, name);
        return fail(error, ERROR_USAGE, "%s: unknown type '%s'; %s, or a bandwidth with %s",
                    types->flag, name, hint, types->rate_flag);
    }
    *rate_GiBps = types->rate_GiBps[found];
    return true;
}

static bool set_manual(const SimaiOptions *options, SimaiSetup *setup, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_open(options->busbw_path, NULL, error);
    return reader && busbw_table_read(reader, &setup->busbw, error);
}

static bool set_automatic(const SimaiOptions *options, Notes *notes, SimaiSetup *setup,
                          GError **error)
{
    if (options->nvlink_GiBps <= 0 && !options->gpu_type)
        notes_add(notes, "taking the NVLink bandwidth of an %s; set -nv, -g_type or -busbw",
                  gpu_types.names[0]);
    if (setup->nics_per_server == 0) {
        setup->nics_per_server = setup->gpus_per_server;
        notes_add(notes, "taking one NIC for each GPU; set -n_p_s");
    }
    return fill_rate(&gpu_types, options->gpu_type, &setup->nvlink_GiBps, error);
}

bool simai_setup_cluster(const SimaiOptions *options, Notes *notes, SimaiSetup *setup,
                         GError **error)
{
    *setup = (SimaiSetup){
        .gpus = options->gpus,
        .gpus_per_server = options->gpus_per_server,
        .overlap = options->overlap,
        .busbw_path = options->busbw_path,
        .nvlink_GiBps = options->nvlink_GiBps,
        .nic_GiBps = options->nic_GiBps,
        .nics_per_server = options->nics_per_server,
    };
    if (setup->gpus_per_server == 0) {
        setup->gpus_per_server = USUAL_GPUS_PER_SERVER;
        notes_add(notes, "taking %u GPUs in a server; set -g_p_s", setup->gpus_per_server);
    }
    /* The default prefix names the NIC's bandwidth in either generation. */
    return fill_rate(&nic_types, options->nic_type, &setup->nic_GiBps, error) &&
           (setup->busbw_path ? set_manual(options, setup, error)
                              : set_automatic(options, notes, setup, error));
}

/* The reader keeps every key but pp_comm within 32 bits. */
static uint32_t count_or(const FileHeader *header, HeaderKey key, uint32_t fallback)
{
    return header->has[key] && header->value[key] > 0 ? (uint32_t)header->value[key] : fallback;
}

/* The ranks that the policy gives to the forward column. */
static uint32_t guess_tp(Policy policy, const SimaiSetup *setup)
{
    if (policy == POLICY_DATA || policy == POLICY_MICRO || policy == POLICY_DLRM ||
        policy == POLICY_DLRM_ENHANCED)
        return 1;
    if (setup->gpus == 0)
        return setup->gpus_per_server;
    uint32_t stage_gpus = MAX(setup->gpus / setup->pp, 1);
    if (policy == POLICY_MODEL || policy == POLICY_DISTRIBUTED_INFERENCE)
        return stage_gpus;
    return MIN(stage_gpus, setup->gpus_per_server);
}

static uint32_t count_micro_batches(const WorkloadFile *file)
{
    uint32_t count = 0;
    for (uint32_t index = 0; index < file->order->len; index++)
        count += simai_row_is_embedding(workload_file_row(file, index));
    return MAX(count, 1);
}

static void set_pipeline(const WorkloadFile *file, Notes *notes, SimaiSetup *setup)
{
    const FileHeader *header = &file->header;
    setup->pp = count_or(header, KEY_PP, 1);
    setup->vpp = count_or(header, KEY_VPP, 1);
    setup->micro_batches = count_or(header, KEY_GA, 0);
    setup->pp_bytes = header->has[KEY_PP_BYTES] ? header->value[KEY_PP_BYTES] : 0;
    if (setup->micro_batches == 0)
        setup->micro_batches = count_micro_batches(file);
    if (!header->has[KEY_PP]) {
        notes_add(notes, "the header has no pp; taking one stage, so there is no bubble");
        return;
    }
    if (count_or(header, KEY_VPP, 0) == 0)
        notes_add(notes, "the header has %s; taking vpp 1",
                  header->has[KEY_VPP] ? "vpp: 0" : "no vpp");
    if (count_or(header, KEY_GA, 0) == 0)
        notes_add(notes,
                  "the header has %s; taking ga %u (one for each embedding_layer row, at least 1)",
                  header->has[KEY_GA] ? "ga: 0" : "no ga", setup->micro_batches);
}

static bool set_dp(const WorkloadFile *file, Notes *notes, SimaiSetup *setup, GError **error)
{
    Place place = workload_file_header_place(file);
    uint64_t replica_gpus = (uint64_t)setup->tp * setup->pp;
    if (setup->gpus == 0) {
        uint64_t gpus = MAX(replica_gpus * setup->ep, setup->gpus_per_server);
        if (gpus > LIMIT_GPUS)
            return fail_at(error, place, "TP x PP x EP is %" PRIu64 " GPUs; the limit is %u", gpus,
                           LIMIT_GPUS);
        setup->gpus = (uint32_t)gpus;
        notes_add(notes, "the header has no all_gpus; taking %u GPUs; set -g", setup->gpus);
    }
    if (setup->gpus < replica_gpus)
        return fail_at(error, place,
                       "TP %u x PP %u does not fit on %u GPU%s; expected -g of %" PRIu64 " or more",
                       setup->tp, setup->pp, setup->gpus, plural(setup->gpus), replica_gpus);
    setup->dp = (uint32_t)(setup->gpus / replica_gpus);
    if (setup->gpus % replica_gpus != 0)
        notes_add(notes, "as in SimAI, DP is rounded down to %u: TP %u x PP %u does not divide %u",
                  setup->dp, setup->tp, setup->pp, setup->gpus);
    return true;
}

bool simai_setup_layout(const WorkloadFile *file, Notes *notes, SimaiSetup *setup, GError **error)
{
    const FileHeader *header = &file->header;
    uint32_t header_gpus = count_or(header, KEY_GPUS, 0);
    if (setup->gpus == 0 && header_gpus > 0) {
        setup->gpus = header_gpus;
        notes_add(notes, "taking the header's %u GPU%s; set -g", header_gpus, plural(header_gpus));
    } else if (header_gpus > 0 && header_gpus != setup->gpus) {
        notes_add(notes, "as in SimAI, -g %u decides DP, though the header has all_gpus: %u",
                  setup->gpus, header_gpus);
    }
    set_pipeline(file, notes, setup);
    setup->ep = count_or(header, KEY_EP, 1);
    setup->tp = count_or(header, KEY_TP, guess_tp(header->policy, setup));
    if (!header->has[KEY_TP])
        notes_add(notes, "the header has no model_parallel_NPU_group; taking TP %u", setup->tp);
    if (!policy_is_transformer(header->policy))
        notes_add(notes,
                  "as in SimAI, %s is priced like a transformer; `stepsim run` follows the policy",
                  policy_names[header->policy]);
    if (header->initiates->len > 0)
        notes_add(notes, "as in SimAI, replay from checkpoints costs nothing");
    return set_dp(file, notes, setup, error);
}
