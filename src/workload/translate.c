#include "workload/translate.h"

#define NO_GROUP GROUP_COUNT

/* The groups of the forward and input-gradient columns, and of the weight-gradient column. Outside
 * the transformer policies TP is 1, so that DP is all ranks. */
static const struct {
    Group model;
    Group data;
} policy_groups[POLICY_COUNT] = {
    [POLICY_TRANSFORMER_FWD_IN_BCKWD] = {GROUP_TP, GROUP_DP},
    [POLICY_TRANSFORMER] = {GROUP_TP, GROUP_DP},
    [POLICY_DATA] = {NO_GROUP, GROUP_DP},
    [POLICY_MICRO] = {NO_GROUP, GROUP_DP},
    [POLICY_MODEL] = {GROUP_TP_ALL, NO_GROUP},
    [POLICY_DISTRIBUTED_INFERENCE] = {GROUP_TP_ALL, NO_GROUP},
    [POLICY_DATA_MODEL] = {GROUP_TP_NODE, GROUP_DP_ACROSS},
    [POLICY_MODEL_DATA] = {GROUP_TP_ACROSS, GROUP_DP_NODE},
    [POLICY_DLRM] = {GROUP_TP_ALL, GROUP_DP},
    [POLICY_DLRM_ENHANCED] = {GROUP_TP_ALL, GROUP_DP},
    [POLICY_CUSTOMIZED] = {NO_GROUP, NO_GROUP},
};

static Group group_of(const FileRow *row, Phase phase, bool is_first_row)
{
    if (row->work[phase].suffix != SUFFIX_NONE)
        return row->work[phase].suffix == SUFFIX_EP ? GROUP_EP : GROUP_DP_EP;
    if (phase == PHASE_WEIGHT_GRAD)
        return policy_groups[row->policy].data;
    bool is_dlrm = row->policy == POLICY_DLRM || row->policy == POLICY_DLRM_ENHANCED;
    return is_dlrm && !is_first_row ? NO_GROUP : policy_groups[row->policy].model;
}

static Phase phase_count(const FilePlan *plan)
{
    return plan->is_forward_only ? PHASE_FORWARD + 1 : PHASE_COUNT;
}

Row translate_row(const WorkloadFile *file, const FilePlan *plan, uint32_t index)
{
    const FileRow *source = workload_file_row(file, index);
    Row row = {.name = source->name, .delay_ns = source->delay_ns};
    for (Phase phase = 0; phase < phase_count(plan); phase++) {
        const FileWork *work = &source->work[phase];
        Group group = group_of(source, phase, index == 0);
        row.work[phase].compute_ns = work->compute_ns;
        if (work->kind == COLLECTIVE_NONE || work->kind == COLLECTIVE_SENDRECV || group == NO_GROUP)
            continue;
        uint64_t bytes = work->bytes;
        if (plan->gathers_shards && work->kind == COLLECTIVE_ALL_GATHER &&
            !g_uint64_checked_mul(&bytes, bytes, layout_group_ranks(&plan->layout, group)))
            bytes = UINT64_MAX; /* which no step is allowed the time for */
        row.work[phase].comm = (Collective){work->kind, group, bytes};
    }
    faults_repair(&plan->faults, plan->repairs, source, &row);
    return row;
}

static const char *flag_that_sizes(Group group)
{
    if (group == GROUP_TP)
        return "--tp";
    return group == GROUP_EP ? "--ep" : "--gpus";
}

void translate_note_free_collectives(const WorkloadFile *file, const FilePlan *plan, Notes *notes)
{
    bool has_send = false;
    bool is_used[GROUP_COUNT + 1] = {false};
    for (guint id = 0; id < file->distinct_rows->len; id++) {
        const FileRow *row = file->distinct_rows->pdata[id];
        for (Phase phase = 0; phase < phase_count(plan); phase++) {
            const FileWork *work = &row->work[phase];
            has_send |= work->kind == COLLECTIVE_SENDRECV;
            if (work->kind != COLLECTIVE_NONE && work->kind != COLLECTIVE_SENDRECV && work->bytes)
                is_used[group_of(row, phase, id == 0)] = true;
        }
    }
    if (has_send)
        notes_add(notes, "SEND names no peer, so it takes no time; pp_comm sizes pipeline sends");
    if (is_used[NO_GROUP])
        notes_add(notes, "collectives in columns to which %s gives no ranks are ignored",
                  policy_names[file->header.policy]);
    for (Group group = 0; group < GROUP_COUNT; group++)
        if (is_used[group] && layout_group_ranks(&plan->layout, group) == 1)
            notes_add(notes, "the %s group has one rank, so its collectives take no time; see %s",
                      group_name(group), flag_that_sizes(group));
}
