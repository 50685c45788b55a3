#include "cluster/layout.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/order.h"
#include "base/span.h"
#include "base/whole.h"

const char *const traffic_names[TRAFFIC_COUNT + 1] = {"tp", "cp", "ep", "dp", "pp", "host", NULL};

static const struct {
    const char *name;
    Traffic traffic;
} groups[GROUP_COUNT] = {
    [GROUP_TP] = {"tp", TRAFFIC_TP},
    [GROUP_CP] = {"cp", TRAFFIC_CP},
    [GROUP_EP] = {"ep", TRAFFIC_EP},
    [GROUP_ETP] = {"etp", TRAFFIC_TP},
    [GROUP_DP] = {"dp", TRAFFIC_DP},
    [GROUP_DP_EP] = {"dp_ep", TRAFFIC_DP},
    [GROUP_PP] = {"pp", TRAFFIC_PP},
    [GROUP_TP_ALL] = {"tp_all", TRAFFIC_TP},
    [GROUP_TP_NODE] = {"tp_node", TRAFFIC_TP},
    [GROUP_TP_ACROSS] = {"tp_across", TRAFFIC_TP},
    [GROUP_DP_NODE] = {"dp_node", TRAFFIC_DP},
    [GROUP_DP_ACROSS] = {"dp_across", TRAFFIC_DP},
    [GROUP_REPLICAS] = {"replicas", TRAFFIC_DP},
    [GROUP_REPLICAS_EP] = {"replicas_ep", TRAFFIC_DP},
    [GROUP_CP_HEADS] = {"cp_heads", TRAFFIC_CP},
    [GROUP_CP_RING] = {"cp_ring", TRAFFIC_CP},
    [GROUP_TO_HOST] = {"to_host", TRAFFIC_HOST},
    [GROUP_FROM_HOST] = {"from_host", TRAFFIC_HOST},
};

/* A group is `ranks` ranks, `stride` apart. */
typedef struct {
    uint32_t ranks;
    uint32_t stride;
} Grid;

const char *group_name(Group group)
{
    return groups[group].name;
}

Traffic group_traffic(Group group)
{
    return groups[group].traffic;
}

uint32_t layout_stage_gpus(const Layout *layout)
{
    return layout->gpus / layout->pp;
}

uint32_t layout_dp(const Layout *layout)
{
    return layout_stage_gpus(layout) / (layout->tp * layout->cp);
}

/* The GPUs that hold one copy of the dense weights hold one of the experts too, where they can. */
static Grid shard_grid(const Layout *layout, uint32_t stride)
{
    uint32_t ranks = layout_stage_gpus(layout) / stride;
    if (layout->shard_group == 0)
        return (Grid){ranks, stride};
    uint32_t wanted = MAX(layout->shard_group * layout->tp / stride, 1);
    while (ranks % wanted != 0)
        wanted--;
    return (Grid){wanted, stride};
}

static Grid replica_grid(const Layout *layout, uint32_t shard_stride)
{
    uint32_t stride = shard_grid(layout, shard_stride).ranks * shard_stride;
    return (Grid){layout_stage_gpus(layout) / stride, stride};
}

static Grid grid_of(const Layout *layout, Group group)
{
    uint32_t stage_gpus = layout_stage_gpus(layout);
    uint32_t node_gpus = MIN(stage_gpus, layout->ranks_per_node);
    switch (group) {
    case GROUP_TP:
        return (Grid){layout->tp, 1};
    case GROUP_CP:
        return (Grid){layout->cp, layout->tp};
    case GROUP_EP:
        return (Grid){layout->ep, layout->etp};
    case GROUP_ETP:
        return (Grid){layout->etp, 1};
    case GROUP_DP:
        return shard_grid(layout, layout->tp);
    case GROUP_DP_EP:
        return shard_grid(layout, layout->etp * layout->ep);
    case GROUP_REPLICAS:
        return replica_grid(layout, layout->tp);
    case GROUP_REPLICAS_EP:
        return replica_grid(layout, layout->etp * layout->ep);
    case GROUP_CP_HEADS:
        return (Grid){MAX(layout->cp_heads, 1), layout->tp};
    case GROUP_CP_RING:
        return (Grid){layout->cp / MAX(layout->cp_heads, 1), layout->tp * MAX(layout->cp_heads, 1)};
    case GROUP_TO_HOST:
    case GROUP_FROM_HOST:
        return (Grid){2, 1};
    case GROUP_PP:
        return (Grid){MIN(layout->pp, 2), stage_gpus};
    case GROUP_TP_ALL:
        return (Grid){stage_gpus, 1};
    case GROUP_TP_NODE:
    case GROUP_DP_NODE:
        return (Grid){node_gpus, 1};
    case GROUP_TP_ACROSS:
    case GROUP_DP_ACROSS:
        return (Grid){divide_up(stage_gpus, node_gpus), node_gpus};
    case GROUP_COUNT:
        break;
    }
    g_assert_not_reached();
}

uint32_t layout_group_ranks(const Layout *layout, Group group)
{
    return grid_of(layout, group).ranks;
}

RankStrides layout_strides(const Layout *layout)
{
    return rank_strides((const uint32_t[]){layout->tp, layout->cp, layout_dp(layout), layout->pp},
                        layout->order);
}

uint32_t layout_rank(const Layout *layout, Seat seat)
{
    RankStrides strides = layout_strides(layout);
    return rank_strides_rank(&strides, seat);
}

Seat layout_seat(const Layout *layout, uint32_t rank)
{
    RankStrides strides = layout_strides(layout);
    uint32_t at[DIMENSION_COUNT];
    for (Dimension d = 0; d < DIMENSION_COUNT; d++)
        at[d] = rank / strides.stride[d] % strides.size[d];
    return (Seat){at[DIMENSION_PP],
                  (at[DIMENSION_DP] * layout->cp + at[DIMENSION_CP]) * layout->tp +
                      at[DIMENSION_TP]};
}

uint32_t layout_sibling_count(const Layout *layout, Group group)
{
    if (group_traffic(group) == TRAFFIC_HOST)
        return 0;
    Grid grid = grid_of(layout, group);
    uint32_t block = grid.ranks * grid.stride;
    return divide_up(layout_stage_gpus(layout), block) * grid.stride;
}

uint32_t layout_sibling_ranks(const Layout *layout, Group group, uint32_t stage, uint32_t sibling,
                              uint32_t *ranks)
{
    Grid grid = grid_of(layout, group);
    RankStrides strides = layout_strides(layout);
    if (group == GROUP_PP) {
        for (uint32_t i = 0; i < grid.ranks; i++)
            ranks[i] = rank_strides_rank(&strides, (Seat){i * (layout->pp - 1), sibling});
        return grid.ranks;
    }
    uint32_t stage_gpus = layout_stage_gpus(layout);
    Seat seat = {stage, sibling / grid.stride * grid.stride * grid.ranks + sibling % grid.stride};
    uint32_t count = 0;
    bool rising = true;
    for (; count < grid.ranks && seat.index < stage_gpus; count++, seat.index += grid.stride) {
        ranks[count] = rank_strides_rank(&strides, seat);
        rising = rising && (count == 0 || ranks[count - 1] < ranks[count]);
    }
    if (!rising)
        qsort(ranks, count, sizeof *ranks, order_uint32s);
    return count;
}

static bool fail_to_divide(const Layout *layout, const char *sizes, uint64_t unit, GError **error)
{
    uint64_t below = layout->gpus / unit * unit;
    g_autofree char *lower = below ? g_strdup_printf("%" PRIu64 " or ", below) : g_strdup("");
    return fail(error, ERROR_INPUT,
                "%s = %" PRIu64 " does not divide %u GPUs; expected a multiple of it, such as "
                "--gpus %s%" PRIu64,
                sizes, unit, layout->gpus, lower, below + unit);
}

static void settle_order(Layout *layout, Notes *notes)
{
    layout->order = rank_order_simplest(layout_strides(layout));
    RankStrides strides = layout_strides(layout);
    if (layout->ep > 1 && layout->tp * layout->cp % (layout->etp * layout->ep) != 0 &&
        layout->pp > 1 && strides.stride[DIMENSION_PP] < strides.stride[DIMENSION_DP])
        notes_add(notes,
                  "an EP group takes in several DP ranks, so in the order %s other stages "
                  "lie between its ranks",
                  rank_order_names[layout->order]);
}

bool layout_settle(Layout *layout, Notes *notes, GError **error)
{
    uint64_t replica = (uint64_t)layout->tp * layout->cp * layout->pp;
    if (layout->gpus % replica != 0) {
        g_autofree char *sizes =
            layout->cp > 1
                ? g_strdup_printf("TP %u x CP %u x PP %u", layout->tp, layout->cp, layout->pp)
                : g_strdup_printf("TP %u x PP %u", layout->tp, layout->pp);
        return fail_to_divide(layout, sizes, replica, error);
    }
    uint32_t etp = layout->etp;
    if (etp == 0)
        etp = layout_stage_gpus(layout) % ((uint64_t)layout->tp * layout->ep) == 0 ? layout->tp : 1;
    uint64_t experts_replica = (uint64_t)etp * layout->ep * layout->pp;
    if (layout->gpus % experts_replica != 0) {
        g_autofree char *sizes =
            etp > 1 ? g_strdup_printf("expert TP %u x EP %u x PP %u", etp, layout->ep, layout->pp)
                    : g_strdup_printf("EP %u x PP %u", layout->ep, layout->pp);
        return fail_to_divide(layout, sizes, experts_replica, error);
    }
    if (layout->etp == 0 && etp != layout->tp)
        notes_add(notes,
                  "TP %u x EP %u does not divide a stage's %u GPUs, so expert TP is 1; set it "
                  "with --etp",
                  layout->tp, layout->ep, layout_stage_gpus(layout));
    layout->etp = etp;
    if (layout->order != RANK_ORDER_PP_OUTERMOST)
        settle_order(layout, notes);
    return true;
}

/* A job that needs several racks takes an equal share of each where it can, as schedulers place
 * it: 512 GPUs are 8 x 64, not 7 x 72 + 8. */
uint32_t layout_domain_ranks(const Layout *layout, const Cluster *cluster)
{
    uint32_t domain_nodes = MAX(cluster->fabric.nvlink_domain / cluster->gpus_per_node, 1);
    uint32_t nodes = divide_up(layout->gpus, layout->ranks_per_node);
    for (uint32_t used = domain_nodes; nodes > domain_nodes && 2 * used > domain_nodes; used--)
        if (nodes % used == 0)
            return used * layout->ranks_per_node;
    return domain_nodes * layout->ranks_per_node;
}

bool layout_check_network(const Layout *layout, const Cluster *cluster, GError **error)
{
    bool has_network =
        cluster_nic_share_GBps(cluster) > 0 && !g_str_equal(cluster->fabric.name, "none");
    if (has_network || layout->gpus <= layout_domain_ranks(layout, cluster))
        return true;
    return fail(error, ERROR_INPUT,
                "%u GPUs span several nodes, but %s has no network; expected a fabric, "
                "nics_per_node and nic_gbps above 0",
                layout->gpus, cluster->name);
}

/* In any order. Siblings are counted until their offsets in a box repeat. */
static uint32_t most_boxes_by_walk(const Layout *layout, Group group, uint32_t stage, uint32_t box)
{
    Grid grid = grid_of(layout, group);
    uint64_t dp_stride = layout_strides(layout).stride[DIMENSION_DP];
    uint32_t replica_seats = layout->tp * layout->cp;
    uint32_t siblings = layout_sibling_count(layout, group);
    g_autofree uint32_t *ranks = g_new(uint32_t, grid.ranks);
    uint32_t most = 1;
    for (uint32_t sibling = 0; sibling < siblings && most < grid.ranks; sibling++) {
        uint32_t seats_before = sibling * grid.ranks;
        if (sibling > 0 && sibling % grid.stride == 0 && seats_before % replica_seats == 0 &&
            seats_before / replica_seats * dp_stride % box == 0)
            break;
        uint32_t count = layout_sibling_ranks(layout, group, stage, sibling, ranks);
        uint32_t boxes = 1;
        for (uint32_t i = 1; i < count; i++)
            boxes += ranks[i] / box != ranks[i - 1] / box;
        most = MAX(most, boxes);
    }
    return most;
}

/* The most boxes of `box` consecutive ranks that a group touches on a stage. */
static uint32_t most_boxes(const Layout *layout, Group group, Grid grid, uint32_t stage,
                           uint32_t box)
{
    if (layout->order != RANK_ORDER_PP_OUTERMOST)
        return most_boxes_by_walk(layout, group, stage, box);
    if (grid.stride >= box)
        return grid.ranks;
    uint32_t stage_gpus = layout_stage_gpus(layout);
    uint32_t block = grid.ranks * grid.stride;
    /* Blocks of sibling groups tile the stage, and their offsets in a box soon repeat. */
    uint32_t stage_offset = (uint32_t)((uint64_t)stage * stage_gpus % box);
    uint32_t offset = stage_offset;
    uint32_t latest_start = 0;
    for (uint32_t start = 0; start < stage_gpus; start += block) {
        latest_start = MAX(latest_start, MIN(offset + grid.stride - 1, box - 1));
        offset = (offset + block) % box;
        if (offset == stage_offset)
            break;
    }
    return (latest_start + (grid.ranks - 1) * grid.stride) / box + 1;
}

GroupShape layout_group_shape(const Layout *layout, const Cluster *cluster, Group group,
                              uint32_t stage)
{
    /* The one collective between stages joins the first and the last. */
    if (group == GROUP_PP && layout->pp > 1)
        return layout_pair_shape(layout, cluster, 0, layout->pp - 1);
    if (group_traffic(group) == TRAFFIC_HOST)
        return (GroupShape){2, 1, 1};
    Grid grid = grid_of(layout, group);
    return (GroupShape){
        .ranks = grid.ranks,
        .nodes = most_boxes(layout, group, grid, stage, layout->ranks_per_node),
        .domains = most_boxes(layout, group, grid, stage, layout_domain_ranks(layout, cluster)),
    };
}

/* 2 if any rank of one stage has its peer in another box. The ranks come in rounds, each with a run
 * of every stage, and a border anywhere from the one run to the other parts some pair. */
static uint32_t pair_boxes(const Layout *layout, uint32_t run, Span stages, uint32_t box)
{
    for (uint32_t round = 0; round < layout->gpus; round += run * layout->pp) {
        if (round > 0 && round % box == 0)
            break;
        if ((round + stages.first * run) / box != (round + span_end(stages) * run - 1) / box)
            return 2;
    }
    return 1;
}

GroupShape layout_pair_shape(const Layout *layout, const Cluster *cluster, uint32_t stage,
                             uint32_t other_stage)
{
    uint32_t first = MIN(stage, other_stage);
    Span stages = {first, MAX(stage, other_stage) + 1 - first};
    uint32_t run = layout->order == RANK_ORDER_PP_OUTERMOST
                       ? layout_stage_gpus(layout)
                       : layout_strides(layout).stride[DIMENSION_PP];
    return (GroupShape){
        .ranks = 2,
        .nodes = pair_boxes(layout, run, stages, layout->ranks_per_node),
        .domains = pair_boxes(layout, run, stages, layout_domain_ranks(layout, cluster)),
    };
}
