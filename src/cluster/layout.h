/* How a job's ranks are divided, and where each group's ranks sit. */
#pragma once

#include "base/notes.h"
#include "cluster/cluster.h"
#include "cluster/rank_order.h"

/* A stage's seats are counted as Megatron counts them: TP innermost, then CP and DP. The experts
 * have a grid of their own on those seats: expert TP, EP, expert DP. `order` says which rank of the
 * job, and so which GPU, has each seat. */
typedef struct {
    uint32_t gpus;
    uint32_t ranks_per_node;
    uint32_t tp;
    uint32_t cp;
    uint32_t pp;
    uint32_t ep;
    uint32_t etp;
    uint32_t shard_group; /* ranks of DP x CP that share one copy under ZeRO; 0 for all */
    uint32_t cp_heads;    /* neighbours in CP that trade heads, where the rest is a ring; 0 for 1 */
    RankOrder order;
} Layout;

#define LAYOUT_OF_ONE_RANK ((Layout){1, 1, 1, 1, 1, 1, 1})

/* A communicator. The five from GROUP_TP_ALL on serve ASTRA-sim's policies, which divide by
 * topology. */
typedef enum {
    GROUP_TP,
    GROUP_CP,
    GROUP_EP,
    GROUP_ETP,
    GROUP_DP, /* spans DP x CP, or one shard group of that */
    GROUP_DP_EP,
    GROUP_PP,
    GROUP_TP_ALL,
    GROUP_TP_NODE,
    GROUP_TP_ACROSS,
    GROUP_DP_NODE,
    GROUP_DP_ACROSS,
    GROUP_REPLICAS, /* one rank of each shard group */
    GROUP_REPLICAS_EP,
    GROUP_CP_HEADS,
    GROUP_CP_RING,
    GROUP_TO_HOST, /* a GPU and its host's memory */
    GROUP_FROM_HOST,
    GROUP_COUNT,
} Group;

/* What a group's exposed time counts as. */
typedef enum {
    TRAFFIC_TP,
    TRAFFIC_CP,
    TRAFFIC_EP,
    TRAFFIC_DP,
    TRAFFIC_PP,
    TRAFFIC_HOST,
    TRAFFIC_COUNT
} Traffic;
extern const char *const traffic_names[TRAFFIC_COUNT + 1];

typedef struct Communicator Communicator;

typedef struct {
    uint32_t ranks;
    uint32_t nodes;   /* hosts */
    uint32_t domains; /* NVLink domains: the nodes, unless NVLink spans several */
    /* Only where it crosses a described network; see comm_group_shape(). */
    uint32_t stage;
    Communicator *communicator;
} GroupShape;

const char *group_name(Group group);
Traffic group_traffic(Group group);

uint32_t layout_stage_gpus(const Layout *layout);
uint32_t layout_dp(const Layout *layout);
uint32_t layout_group_ranks(const Layout *layout, Group group);

RankStrides layout_strides(const Layout *layout);
uint32_t layout_rank(const Layout *layout, Seat seat);
Seat layout_seat(const Layout *layout, uint32_t rank);

/* How many groups of this kind a stage has; none for a GPU and its host. */
uint32_t layout_sibling_count(const Layout *layout, Group group);

/* Writes the ranks of one of them in rising order, and returns how many: at most
 * layout_group_ranks. GROUP_PP joins the first stage and the last, whatever `stage` is. */
uint32_t layout_sibling_ranks(const Layout *layout, Group group, uint32_t stage, uint32_t sibling,
                              uint32_t *ranks);

/* Fills in `etp` where it is 0, and checks that the sizes divide the GPUs. Errors have no place. */
bool layout_settle(Layout *layout, Notes *notes, GError **error);

/* How many consecutive ranks share an NVLink domain. */
uint32_t layout_domain_ranks(const Layout *layout, const Cluster *cluster);

/* Fails where the job spans NVLink domains and the cluster has no network. */
bool layout_check_network(const Layout *layout, const Cluster *cluster, GError **error);

/* The shape of the most spread-out group of its kind on a stage, since that one sets the pace. */
GroupShape layout_group_shape(const Layout *layout, const Cluster *cluster, Group group,
                              uint32_t stage);

/* Likewise for a rank and its peer on another stage. */
GroupShape layout_pair_shape(const Layout *layout, const Cluster *cluster, uint32_t stage,
                             uint32_t other_stage);
