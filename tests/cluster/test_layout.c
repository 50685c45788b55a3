#include "cluster/cluster_file.h"
#include "cluster/layout.h"
#include "support/expect.h"

static Cluster preset(const char *name)
{
    Cluster cluster;
    expect(cluster_load(name, NULL, NULL, &cluster, NULL));
    return cluster;
}

/* Walks every group of the stage, rank by rank. */
static uint32_t most_nodes(const Layout *layout, uint32_t stage, uint32_t ranks, uint32_t stride)
{
    uint32_t most = 0;
    uint32_t stage_gpus = layout->gpus / layout->pp;
    for (uint32_t first = 0; first < stage_gpus; first++) {
        if (first / stride % ranks != 0)
            continue;
        uint32_t nodes = 1;
        uint32_t rank = stage * stage_gpus + first;
        for (uint32_t i = 1; i < ranks; i++, rank += stride)
            nodes += (rank + stride) / layout->ranks_per_node != rank / layout->ranks_per_node;
        most = MAX(most, nodes);
    }
    return most;
}

Test(layout, shapes_equal_a_walk_over_the_ranks)
{
    Cluster cluster = preset("dgx-h100");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 1000; round++) {
        uint32_t sizes[6];
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
            sizes[i] = (uint32_t)g_rand_int_range(random, 1, 9);
        uint32_t tp = sizes[0];
        uint32_t ep = sizes[1];
        uint32_t dp = ep * sizes[2];
        Layout layout = {tp * dp * sizes[3], sizes[4], tp, 1, sizes[3], ep, tp};
        uint32_t stage = sizes[5] % layout.pp;
        expect_equal(layout_group_shape(&layout, &cluster, GROUP_TP, stage).nodes,
                     most_nodes(&layout, stage, tp, 1));
        expect_equal(layout_group_shape(&layout, &cluster, GROUP_EP, stage).nodes,
                     most_nodes(&layout, stage, ep, tp));
        expect_equal(layout_group_shape(&layout, &cluster, GROUP_DP, stage).nodes,
                     most_nodes(&layout, stage, dp, tp));
        expect_equal(layout_group_shape(&layout, &cluster, GROUP_DP_EP, stage).nodes,
                     most_nodes(&layout, stage, dp / ep, tp * ep));
    }
}

Test(layout, racks_are_filled_evenly)
{
    Cluster cluster = preset("gb200-nvl72");
    Layout layout = {512, 4, 1, 1, 1, 64, 1};
    GroupShape experts = layout_group_shape(&layout, &cluster, GROUP_EP, 0);
    expect_equal(experts.nodes, 16);
    expect_equal(experts.domains, 1);
    expect_equal(layout_group_shape(&layout, &cluster, GROUP_DP, 0).domains, 8);
}

Test(layout, neighbouring_stages_may_share_a_node)
{
    Cluster cluster = preset("dgx-h100");
    Layout layout = {16, 8, 4, 1, 4, 1, 4};
    expect_equal(layout_pair_shape(&layout, &cluster, 0, 1).nodes, 1);
    expect_equal(layout_pair_shape(&layout, &cluster, 2, 1).nodes, 2);
}

Test(layout, expert_tp_falls_to_one_where_tp_does_not_fit)
{
    g_autoptr(Notes) notes = notes_new();
    Layout layout = {32, 8, 8, 1, 1, 32, 0};
    expect(layout_settle(&layout, notes, NULL));
    expect_equal(layout.etp, 1);
    expect_equal(notes->lines->len, 1);
}

Test(layout, an_uneven_layout_gets_the_nearest_gpu_counts)
{
    g_autoptr(GError) error = NULL;
    expect(!layout_settle(&(Layout){100, 8, 8, 1, 2, 1, 0}, NULL, &error));
    expect_text(error->message, "TP 8 x PP 2 = 16 does not divide 100 GPUs; expected a multiple of "
                                "it, such as --gpus 96 or 112");
}

/* With TP 2 and PP 4, a rank is tp + 2 pp + 8 dp. */
Test(layout, dp_outermost_keeps_a_pipeline_together)
{
    Layout layout = {16, 8, 2, 1, 4, 1, 2, .order = RANK_ORDER_DP_OUTERMOST};
    uint32_t ranks[2];
    expect_equal(layout_sibling_count(&layout, GROUP_DP), 2);
    expect_equal(layout_sibling_ranks(&layout, GROUP_DP, 2, 1, ranks), 2);
    expect_equal(ranks[0], 5);
    expect_equal(ranks[1], 13);
    expect_equal(layout_rank(&layout, (Seat){3, 2}), 14);
    expect_equal(layout_seat(&layout, 14).stage, 3);
    expect_equal(layout_seat(&layout, 14).index, 2);
}
