#include "measure/join/group_guess.h"

static void guess_ranks(CallGroup *group, const MeasureHints *hints, Notes *notes)
{
    group->ranks = hints->ranks > 1 ? hints->ranks : 0;
    if (group->ranks == 0)
        notes_add(notes,
                  "where the log lacks a group's size there is no prediction; add --ranks N");
    else if (hints->are_ranks_gpus)
        notes_add(notes,
                  "where the log lacks a group's size it is taken as all %u GPUs; set it with "
                  "--ranks",
                  group->ranks);
}

void group_guess_shape(CallGroup *group, const MeasureHints *hints, Notes *notes)
{
    if (group->ranks == 0)
        guess_ranks(group, hints, notes);
    if (group->ranks == 0 || group->nodes > 0)
        return;
    if (hints->nodes > 0 && group->ranks == hints->ranks && group->stride <= 1) {
        group->nodes = MIN(hints->nodes, group->ranks);
        return;
    }
    group->nodes = call_nodes_spanned(group->ranks, MAX(group->stride, 1), hints->ranks_per_node);
    if (group->stride == 0)
        notes_add(notes,
                  "where the log lacks a group's nodes its ranks are taken as neighbours, %u a "
                  "node; set that with --gpus-per-node",
                  hints->ranks_per_node);
}
