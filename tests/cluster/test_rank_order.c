#include "cluster/cluster_file.h"
#include "cluster/layout.h"
#include "support/expect.h"

enum { MOST_RANKS = 4 * 3 * 6 * 4 };

static const char *parsed(const char *text)
{
    RankOrder order = 0;
    return rank_order_parse(text, &order, NULL) ? rank_order_names[order] : "refused";
}

Test(rank_order, names_may_be_left_out_and_ep_stands_where_megatron_has_it)
{
    static const char *const cases[][2] = {
        {"tp-cp-ep-dp-pp", "tp-cp-dp-pp"},
        {"tp-cp-ep-pp-dp", "tp-cp-pp-dp"},
        {"tp-pp-dp", "tp-cp-pp-dp"},
        {"TP-PP", "tp-cp-pp-dp"},
        {"pp-dp", "tp-cp-pp-dp"},
        {"tp-dp", "tp-cp-dp-pp"},
        {"dp-tp", "dp-tp-cp-pp"},
        {"pp-dp-cp-tp", "pp-dp-cp-tp"},
        {"tp-tp-dp", "refused"},
        {"tp-dp-ep", "refused"},
        {"ep-tp", "refused"},
        {"tp--dp", "refused"},
        {"tp,dp", "refused"},
        {"tp-cp-ep-dp-pp-pp-pp", "refused"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_text(parsed(cases[i][0]), cases[i][1]);
}

/* Counts through the ranks as an odometer does, with its wheels in the order of the name. */
static void seat_ranks(const Layout *layout, const char *name, uint32_t rank_at[][MOST_RANKS])
{
    uint32_t sizes[128] = {['t'] = layout->tp,
                           ['c'] = layout->cp,
                           ['p'] = layout->pp,
                           ['d'] = layout->gpus / layout->tp / layout->cp / layout->pp};
    uint32_t at[128] = {0};
    for (uint32_t rank = 0; rank < layout->gpus; rank++) {
        rank_at[at['p']][at['t'] + layout->tp * (at['c'] + layout->cp * at['d'])] = rank;
        for (size_t place = 0; place < 4; place++) {
            size_t wheel = (unsigned char)name[3 * place];
            if (++at[wheel] < sizes[wheel])
                break;
            at[wheel] = 0;
        }
    }
}

static uint32_t most_boxes(const Layout *layout, const uint32_t *rank_at, const uint32_t grid[2],
                           uint32_t box)
{
    uint32_t most = 0;
    for (uint32_t first = 0; first < layout->gpus / layout->pp; first++) {
        if (first / grid[1] % grid[0] != 0)
            continue;
        bool is_seen[MOST_RANKS] = {0};
        uint32_t boxes = 0;
        for (uint32_t i = 0; i < grid[0]; i++) {
            uint32_t own = rank_at[first + i * grid[1]] / box;
            boxes += !is_seen[own];
            is_seen[own] = true;
        }
        most = MAX(most, boxes);
    }
    return most;
}

static uint32_t pair_boxes(const Layout *layout, const uint32_t *one, const uint32_t *other,
                           uint32_t box)
{
    for (uint32_t i = 0; i < layout->gpus / layout->pp; i++)
        if (one[i] / box != other[i] / box)
            return 2;
    return 1;
}

static uint32_t draw(GRand *random, uint32_t most)
{
    return (uint32_t)g_rand_int_range(random, 1, (int)most + 1);
}

static uint32_t draw_divisor(GRand *random, uint32_t whole)
{
    uint32_t divisor = draw(random, whole);
    while (whole % divisor != 0)
        divisor--;
    return divisor;
}

static void expect_group_shapes(const Layout *layout, const Cluster *cluster, uint32_t stage,
                                const uint32_t *rank_at)
{
    uint32_t seats = layout->gpus / layout->pp;
    uint32_t shard = layout->shard_group;
    uint32_t experts = layout->etp * layout->ep;
    /* Its ranks, and the seats from one to the next. */
    const uint32_t grids[GROUP_COUNT][2] = {
        [GROUP_TP] = {layout->tp, 1},
        [GROUP_CP] = {layout->cp, layout->tp},
        [GROUP_ETP] = {layout->etp, 1},
        [GROUP_EP] = {layout->ep, layout->etp},
        [GROUP_DP] = {shard, layout->tp},
        [GROUP_REPLICAS] = {seats / layout->tp / shard, layout->tp * shard},
        [GROUP_DP_EP] = {shard * layout->tp == seats ? seats / experts : 0, experts},
    };
    for (Group group = 0; group < GROUP_COUNT; group++) {
        if (grids[group][0] == 0)
            continue;
        GroupShape shape = layout_group_shape(layout, cluster, group, stage);
        expect_equal(shape.nodes,
                     most_boxes(layout, rank_at, grids[group], layout->ranks_per_node));
        expect_equal(shape.domains,
                     most_boxes(layout, rank_at, grids[group], 2 * layout->ranks_per_node));
    }
}

Test(rank_order, shapes_equal_a_count_over_the_ranks)
{
    Cluster cluster;
    expect(cluster_load("dgx-h100", NULL, NULL, &cluster, NULL));
    cluster.fabric.nvlink_domain = 2 * cluster.gpus_per_node;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (uint32_t round = 0; round < 50 * RANK_ORDER_COUNT; round++) {
        Layout layout = {.order = round % RANK_ORDER_COUNT};
        layout.ranks_per_node = draw(random, 8);
        layout.tp = draw(random, 4);
        layout.cp = draw(random, 3);
        layout.pp = draw(random, 4);
        uint32_t seats = layout.tp * layout.cp * draw(random, 6);
        layout.gpus = seats * layout.pp;
        layout.etp = draw_divisor(random, seats);
        layout.ep = draw_divisor(random, seats / layout.etp);
        layout.shard_group = draw_divisor(random, seats / layout.tp);
        uint32_t rank_at[4][MOST_RANKS] = {0};
        seat_ranks(&layout, rank_order_names[layout.order], rank_at);
        expect(layout_settle(&layout, NULL, NULL));

        Seat seat = {draw(random, layout.pp) - 1};
        seat.index = draw(random, seats) - 1;
        const uint32_t *own = rank_at[seat.stage];
        expect_equal(layout_rank(&layout, seat), own[seat.index]);
        expect_equal(layout_seat(&layout, own[seat.index]).stage, seat.stage);
        expect_equal(layout_seat(&layout, own[seat.index]).index, seat.index);
        expect_group_shapes(&layout, &cluster, seat.stage, own);
        if (layout.pp == 1)
            continue;
        uint32_t other = (seat.stage + draw(random, layout.pp - 1)) % layout.pp;
        GroupShape pair = layout_pair_shape(&layout, &cluster, seat.stage, other);
        expect_equal(pair.nodes, pair_boxes(&layout, own, rank_at[other], layout.ranks_per_node));
        expect_equal(pair.domains,
                     pair_boxes(&layout, own, rank_at[other], 2 * layout.ranks_per_node));
    }
}
