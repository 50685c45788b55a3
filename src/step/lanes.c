#include "step/lanes.h"

struct Lanes {
    GArray *slow_ranks; /* numbered by stage and then by seat, whatever the order of the ranks */
    uint32_t stage_gpus;
    uint32_t width;  /* the ranks of a stage that are in one lane */
    GArray *offsets; /* of uint32_t: where each lane starts in a stage */
};

static uint32_t offset_of(const Lanes *lanes, uint32_t rank)
{
    return rank % lanes->stage_gpus / lanes->width * lanes->width;
}

/* Of the slowest among `count` ranks from `first` on. */
static Pace pace_among(const Lanes *lanes, uint32_t first, uint32_t count)
{
    Pace pace = {1, 1};
    for (guint i = 0; i < lanes->slow_ranks->len; i++) {
        const SlowRank *slow = &g_array_index(lanes->slow_ranks, SlowRank, i);
        if (slow->rank >= first && slow->rank - first < count)
            pace = (Pace){MAX(pace.gpu, slow->gpu_factor), MAX(pace.nic, slow->nic_factor)};
    }
    return pace;
}

static bool is_nowhere_slower(const Lanes *lanes, uint32_t offset, uint32_t other_offset)
{
    for (guint i = 0; i < lanes->slow_ranks->len; i++) {
        const SlowRank *slow = &g_array_index(lanes->slow_ranks, SlowRank, i);
        if (offset_of(lanes, slow->rank) != offset)
            continue;
        Pace other = pace_among(lanes, slow->rank - slow->rank % lanes->stage_gpus + other_offset,
                                lanes->width);
        if (slow->gpu_factor > other.gpu || slow->nic_factor > other.nic)
            return false;
    }
    return true;
}

static void add_if_needed(Lanes *lanes, uint32_t offset)
{
    GArray *offsets = lanes->offsets;
    for (guint i = 0; i < offsets->len; i++)
        if (is_nowhere_slower(lanes, offset, g_array_index(offsets, uint32_t, i)))
            return;
    for (guint i = offsets->len; i-- > 0;)
        if (is_nowhere_slower(lanes, g_array_index(offsets, uint32_t, i), offset))
            g_array_remove_index(offsets, i);
    g_array_append_val(offsets, offset);
}

static GArray *by_seat(const GArray *slow_ranks, const Layout *layout)
{
    GArray *seated = g_array_new(FALSE, FALSE, sizeof(SlowRank));
    for (guint i = 0; slow_ranks && i < slow_ranks->len; i++) {
        SlowRank slow = g_array_index(slow_ranks, SlowRank, i);
        Seat seat = layout_seat(layout, slow.rank);
        slow.rank = seat.stage * layout_stage_gpus(layout) + seat.index;
        g_array_append_val(seated, slow);
    }
    return seated;
}

Lanes *lanes_new(const Workload *workload)
{
    const Layout *layout = &workload->layout;
    uint32_t width = layout->tp * layout->cp;
    while (width % (layout->etp * layout->ep) != 0)
        width += layout->tp * layout->cp;
    Lanes *lanes = g_new(Lanes, 1);
    *lanes = (Lanes){by_seat(workload->slow_ranks, layout), layout_stage_gpus(layout), width,
                     g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    add_if_needed(lanes, 0);
    for (guint i = 0; i < lanes->slow_ranks->len; i++)
        add_if_needed(lanes, offset_of(lanes, g_array_index(lanes->slow_ranks, SlowRank, i).rank));
    return lanes;
}

void lanes_free(Lanes *lanes)
{
    g_array_unref(lanes->slow_ranks);
    g_array_unref(lanes->offsets);
    g_free(lanes);
}

uint32_t lanes_count(const Lanes *lanes)
{
    return lanes->offsets->len;
}

Pace lanes_pace(const Lanes *lanes, uint32_t lane, uint32_t stage)
{
    return pace_among(lanes,
                      stage * lanes->stage_gpus + g_array_index(lanes->offsets, uint32_t, lane),
                      lanes->width);
}

double lanes_stage_nic_factor(const Lanes *lanes, uint32_t stage)
{
    return pace_among(lanes, stage * lanes->stage_gpus, lanes->stage_gpus).nic;
}

bool lanes_meet_in(Group group)
{
    return group != GROUP_TP && group != GROUP_CP && group != GROUP_EP && group != GROUP_ETP &&
           group != GROUP_PP;
}
