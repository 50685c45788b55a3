#include "workload/faults.h"

#include <string.h>

/* With no gradient row to compare with: more than the norms of any model weigh. */
#define MOST_NORM_BYTES (UINT64_C(128) << 20)

const char *fault_description(TrafficFault fault)
{
    static const char *const descriptions[FAULT_COUNT] = {
        [FAULT_NORM_CARRIES_WEIGHTS] = "the layernorm row all-reduces all the weights over TP",
        [FAULT_NO_BACKWARD_TP] = "backward TP traffic is missing from the layers",
        [FAULT_GATHER_ON_TP] = "the parameter all-gather of grad_norm runs on TP, not on DP",
    };
    return descriptions[fault];
}

static bool has_traffic(const FileWork *work)
{
    return work->kind != COLLECTIVE_NONE && work->bytes > 0;
}

static bool is_plain(const FileWork *work, CollectiveKind kind)
{
    return has_traffic(work) && work->kind == kind && work->suffix == SUFFIX_NONE;
}

static bool carries_weights(const Faults *faults, const FileRow *row)
{
    const FileWork *work = &row->work[PHASE_INPUT_GRAD];
    /* Weights are half the size of fp32 gradients; norms are a tiny part of them. */
    return row->role == ROLE_NORM_SYNC && is_plain(work, COLLECTIVE_ALL_REDUCE) &&
           work->bytes > (faults->gradient_bytes ? faults->gradient_bytes / 8 : MOST_NORM_BYTES);
}

/* The backward collective that the row's forward one calls for and that it lacks, or none. */
static CollectiveKind missing_backward(const FileRow *row)
{
    static const char *const whole_blocks[] = {"attention_layer", "mlp_layer", "attention_norm",
                                               "mlp_norm"};
    const FileWork *forward = &row->work[PHASE_FORWARD];
    if (has_traffic(&row->work[PHASE_INPUT_GRAD]))
        return COLLECTIVE_NONE;
    g_autofree char *name = g_ascii_strdown(row->name, -1);
    if (is_plain(forward, COLLECTIVE_ALL_GATHER) && strstr(name, "_column"))
        return COLLECTIVE_REDUCE_SCATTER;
    if (is_plain(forward, COLLECTIVE_REDUCE_SCATTER) && strstr(name, "_row"))
        return COLLECTIVE_ALL_GATHER;
    for (size_t i = 0; i < G_N_ELEMENTS(whole_blocks); i++)
        if (is_plain(forward, COLLECTIVE_ALL_REDUCE) && g_str_has_prefix(name, whole_blocks[i]))
            return COLLECTIVE_ALL_REDUCE;
    return COLLECTIVE_NONE;
}

static bool gathers_on_tp(const FileRow *row)
{
    return row->role == ROLE_WEIGHT_SYNC &&
           is_plain(&row->work[PHASE_FORWARD], COLLECTIVE_ALL_GATHER);
}

/* The MLP time of AICB's one shipped profile, whole or halved. */
static bool has_sample_time(const FileRow *row)
{
    int64_t time_ns = row->work[PHASE_FORWARD].compute_ns;
    return name_starts_with(row->name, "mlp") && (time_ns == 2478000 || time_ns == 1239000);
}

static void look_at_times(const WorkloadFile *file, Faults *faults)
{
    int64_t longest_ns = 0;
    for (guint i = 0; i < file->distinct_rows->len; i++) {
        const FileRow *row = file->distinct_rows->pdata[i];
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            longest_ns = MAX(longest_ns, row->work[phase].compute_ns);
        faults->has_sample_profile |= has_sample_time(row);
        if (row->role == ROLE_EMBEDDING && row->work[PHASE_INPUT_GRAD].compute_ns == 1 &&
            row->work[PHASE_WEIGHT_GRAD].compute_ns > row->work[PHASE_FORWARD].compute_ns)
            faults->leftover_ns = MAX(faults->leftover_ns, row->work[PHASE_WEIGHT_GRAD].compute_ns);
    }
    faults->has_placeholder_times = longest_ns == 1;
}

static void measure_weights(const WorkloadFile *file, Faults *faults)
{
    for (guint i = 0; i < file->distinct_rows->len; i++) {
        const FileRow *row = file->distinct_rows->pdata[i];
        const FileWork *work = &row->work[PHASE_WEIGHT_GRAD];
        if (row->role != ROLE_WEIGHT_SYNC || !has_traffic(work))
            continue;
        if (work->suffix == SUFFIX_DP_EP)
            faults->expert_bytes[work->kind] = work->bytes;
        else
            faults->gradient_bytes = MAX(faults->gradient_bytes, work->bytes);
    }
}

Faults faults_find(const WorkloadFile *file, const Layout *layout, bool is_forward_only)
{
    Faults faults = {0};
    if (file->header.has[KEY_FORMAT])
        return faults;
    look_at_times(file, &faults);
    if (is_forward_only || !policy_is_transformer(file->header.policy))
        return faults;
    measure_weights(file, &faults);
    for (guint i = 0; i < file->distinct_rows->len; i++) {
        const FileRow *row = file->distinct_rows->pdata[i];
        if (layout->tp > 1 && carries_weights(&faults, row))
            faults.traffic |= 1U << FAULT_NORM_CARRIES_WEIGHTS;
        if (layout->tp > 1 && missing_backward(row) != COLLECTIVE_NONE)
            faults.traffic |= 1U << FAULT_NO_BACKWARD_TP;
        if (gathers_on_tp(row))
            faults.traffic |= 1U << FAULT_GATHER_ON_TP;
    }
    return faults;
}

/* grad_norm also counts the experts' weights, which the moe_grad_* rows already move. */
static void leave_out_experts(const Faults *faults, Collective *collective)
{
    if (collective->bytes > faults->expert_bytes[collective->kind])
        collective->bytes -= faults->expert_bytes[collective->kind];
}

bool faults_repair(const Faults *faults, unsigned repairs, const FileRow *source, Row *row)
{
    Collective *forward = &row->work[PHASE_FORWARD].comm;
    Collective *backward = &row->work[PHASE_INPUT_GRAD].comm;
    if (repairs & 1U << FAULT_NORM_CARRIES_WEIGHTS && carries_weights(faults, source)) {
        *backward = (Collective){0};
    } else if (repairs & 1U << FAULT_GATHER_ON_TP && gathers_on_tp(source)) {
        forward->group = GROUP_DP;
        leave_out_experts(faults, forward);
        leave_out_experts(faults, &row->work[PHASE_WEIGHT_GRAD].comm);
    } else if (repairs & 1U << FAULT_NO_BACKWARD_TP &&
               missing_backward(source) != COLLECTIVE_NONE) {
        *backward = (Collective){missing_backward(source), GROUP_TP, forward->bytes};
    } else {
        return false;
    }
    return true;
}
