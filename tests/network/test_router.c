#include "network/loads.h"
#include "support/expect.h"

#define RATE_GBPS 50.0

static uint32_t join(Network *network, uint32_t a, uint32_t b)
{
    return network_add_cable(network, (Cable){{a, b}, RATE_GBPS, 100});
}

static uint32_t add_switches(Network *network, uint32_t count)
{
    const uint32_t first = network->vertices->len;
    for (uint32_t i = 0; i < count; i++)
        network_add_switch(network, NULL);
    return first;
}

typedef struct {
    uint32_t pods, leaves, nics, spines, cores; /* for each pod, leaf, pod and spine */
} Tree;

/* NICs are the first vertices, and the leaves' uplinks the first cables. */
static Network *fat_tree(Tree tree)
{
    Network *network = network_new();
    const uint32_t leaves = tree.pods * tree.leaves;
    network_add_host(network, NULL, leaves * tree.nics);
    const uint32_t leaf = add_switches(network, leaves);
    const uint32_t spine = add_switches(network, tree.pods * tree.spines);
    const uint32_t core = add_switches(network, tree.spines * tree.cores);
    for (uint32_t i = 0; i < leaves; i++)
        for (uint32_t j = 0; j < tree.spines; j++)
            join(network, leaf + i, spine + i / tree.leaves * tree.spines + j);
    for (uint32_t i = 0; i < tree.pods * tree.spines; i++)
        for (uint32_t j = 0; j < tree.cores; j++)
            join(network, spine + i, core + i % tree.spines * tree.cores + j);
    for (uint32_t i = 0; i < leaves * tree.nics; i++)
        join(network, i, leaf + i / tree.nics);
    network_finish(network);
    return network;
}

static void set_rate(Network *network, uint32_t cable, double GBps)
{
    link_cable(network, 2 * cable)->GBps = GBps;
    network_finish(network);
}

/* The rates of an adaptive path's pipes, in cables. */
static void expect_widths(const Network *network, uint32_t from, uint32_t to, const char *wanted)
{
    g_autoptr(Router) router = router_new(network, ROUTING_ADAPTIVE);
    for (uint64_t label = 0; label < 16; label++) {
        g_autoptr(GString) widths = g_string_new("");
        Path path;
        const uint32_t count = router_find(router, from, to, label, &path) ? path.count : 0;
        for (uint32_t i = 0; i < count; i++)
            g_string_append_printf(widths, "%s%g", i > 0 ? " " : "",
                                   router_pipe_GBps(router, path.pipes[i]) / RATE_GBPS);
        expect_text(widths->str, wanted);
    }
}

Test(router, pools_each_tier_of_a_fat_tree)
{
    g_autoptr(Network) network = fat_tree((Tree){3, 2, 8, 4, 3});
    expect_widths(network, 0, 1, "1 1");
    expect_widths(network, 0, 8, "1 4 4 1");
    expect_widths(network, 0, 16, "1 4 12 12 4 1");
    g_autoptr(Router) router = router_new(network, ROUTING_ADAPTIVE);
    Path path;
    expect(router_find(router, 0, 16, 0, &path));
    expect_near(path.latency_ns, 600, 1e-9);
    expect_near(path.forwarding_ns_per_byte, 5 / RATE_GBPS, 1e-9);
    const char *const names[] = {"node0/nic0 to leaf0",
                                 "leaf0 to its spines",
                                 "the group of spine0 to its cores",
                                 "the cores to the group of spine4",
                                 "the spines to leaf2",
                                 "leaf2 to node0/nic16"};
    for (uint32_t i = 0; i < path.count; i++) {
        g_autofree char *name = router_pipe_name(router, path.pipes[i]);
        expect_text(name, names[i]);
        expect_equal(router_pipe_tier(router, path.pipes[i]), MIN(i + 1, 6 - i));
    }
}

Test(router, takes_bad_cables_out_of_a_pool)
{
    g_autoptr(Network) network = fat_tree((Tree){1, 3, 4, 4, 0});
    set_rate(network, 0, RATE_GBPS / 2);
    expect_widths(network, 0, 4, "1 3.5 4 1");
    set_rate(network, 0, 0);
    set_rate(network, 5, 0);
    /* Each of two leaves has three spines, and they share two. */
    expect_widths(network, 0, 4, "1 3 3 2 2 1");
}

Test(router, goes_through_a_third_leaf_but_through_no_nic)
{
    g_autoptr(Network) network = fat_tree((Tree){1, 3, 1, 2, 0});
    set_rate(network, 0, 0);
    set_rate(network, 3, 0);
    expect_widths(network, 0, 1, "1 1 2 2 1 1");
    set_rate(network, 4, 0);
    join(network, 2, 4);
    network_finish(network);
    expect_widths(network, 0, 1, "");
}

Test(router, pools_the_leaves_of_dual_homed_nics)
{
    g_autoptr(Network) network = network_new();
    network_add_host(network, NULL, 8);
    const uint32_t leaf = add_switches(network, 4), spine = add_switches(network, 6);
    for (uint32_t plane = 0; plane < 2; plane++) {
        for (uint32_t nic = 0; nic < 8; nic++)
            join(network, nic, leaf + nic / 4 * 2 + plane);
        for (uint32_t i = 0; i < 6; i++)
            join(network, leaf + i / 3 * 2 + plane, spine + 3 * plane + i % 3);
    }
    network_finish(network);
    expect_widths(network, 0, 1, "2 2");
    expect_widths(network, 0, 4, "2 6 6 2");
}

Test(router, pools_the_cables_between_spines_of_two_sites)
{
    g_autoptr(Network) network = fat_tree((Tree){2, 2, 2, 3, 0});
    for (uint32_t i = 0; i < 3; i++)
        join(network, 12 + i, 15 + i);
    network_finish(network);
    expect_widths(network, 0, 4, "1 3 3 3 1");
}

Test(router, is_not_misled_by_a_host_on_a_spine_or_an_empty_leaf)
{
    g_autoptr(Network) network = fat_tree((Tree){2, 2, 8, 3, 2});
    const uint32_t spine = 36, empty = add_switches(network, 1);
    for (uint32_t i = 0; i < 3; i++)
        join(network, empty, spine + i);
    join(network, network_host(network, network_add_host(network, NULL, 1))->nics.first, spine);
    network_finish(network);
    expect_widths(network, 0, 16, "1 3 6 6 3 1");
}

Test(router, joins_nics_that_are_cabled_back_to_back)
{
    g_autoptr(Network) network = network_new();
    network_add_host(network, NULL, 3);
    join(network, 0, 1);
    join(network, 1, 0);
    join(network, 1, 2);
    network_finish(network);
    expect_widths(network, 1, 0, "2");
    expect_widths(network, 0, 2, "");
}

/* The mean load of the fullest link of a tier, as a multiple of the even share. */
static double fullest_link(Tree tree, uint32_t flows, uint32_t tier, uint32_t links)
{
    enum { HASHINGS = 300 };
    g_autoptr(Network) network = fat_tree(tree);
    g_autoptr(Router) router = router_new(network, ROUTING_ECMP);
    g_autoptr(Loads) loads = loads_new(router);
    double sum = 0;
    for (uint64_t label = 0; label < HASHINGS; label++) {
        loads_clear(loads);
        for (uint32_t nic = 0; nic < flows; nic++) {
            Path path;
            router_find(router, nic, flows + nic, label, &path);
            loads_add(loads, &path, 1);
        }
        sum += loads_tier_bottleneck(loads, tier).bytes;
    }
    return sum / HASHINGS * links / flows;
}

/* The expected values are those of balls thrown into bins. */
Test(router, hashes_flows_as_chance_would)
{
    expect_near(fullest_link((Tree){1, 2, 8, 8, 0}, 8, 2, 8), 2.6, 0.15);
    expect_near(fullest_link((Tree){1, 2, 32, 32, 0}, 32, 2, 32), 3.5, 0.15);
    expect_near(fullest_link((Tree){1, 2, 64, 64, 0}, 64, 2, 64), 4.0, 0.15);
    expect_near(fullest_link((Tree){1, 2, 512, 32, 0}, 512, 2, 32), 1.55, 0.04);
    /* If spines repeated the leaves' choice, only 8 of the 64 links to cores would be used. */
    expect_near(fullest_link((Tree){2, 8, 8, 8, 8}, 64, 3, 64), 4.0, 0.15);
}

Test(router, finds_connected_shortest_paths_on_random_graphs)
{
    enum { SWITCHES = 12, FAR = 99 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 100; round++) {
        g_autoptr(Network) network = network_new();
        network_add_host(network, NULL, SWITCHES);
        add_switches(network, SWITCHES);
        int hops[SWITCHES][SWITCHES];
        for (int a = 0; a < SWITCHES; a++) {
            join(network, a, SWITCHES + a);
            for (int b = 0; b <= a; b++) {
                const bool joined = g_rand_int_range(random, 0, 5) == 0;
                if (joined)
                    join(network, SWITCHES + a, SWITCHES + b);
                hops[a][b] = hops[b][a] = a == b ? 0 : joined ? 1 : FAR;
            }
        }
        for (int via = 0; via < SWITCHES; via++)
            for (int a = 0; a < SWITCHES; a++)
                for (int b = 0; b < SWITCHES; b++)
                    hops[a][b] = MIN(hops[a][b], hops[a][via] + hops[via][b]);
        network_finish(network);
        g_autoptr(Router) router = router_new(network, ROUTING_ECMP);
        for (uint32_t to = 1; to < SWITCHES; to++) {
            Path path;
            expect_equal(router_find(router, 0, to, round, &path), hops[0][to] < FAR);
            expect_equal(path.count, hops[0][to] < FAR ? hops[0][to] + 2 : 0);
            for (uint32_t i = 0; i < path.count; i++)
                expect_equal(link_to(network, path.pipes[i]),
                             i + 1 < path.count ? link_from(network, path.pipes[i + 1]) : to);
        }
    }
}

Test(router, loads_name_the_pipe_that_drains_last)
{
    g_autoptr(Network) network = fat_tree((Tree){1, 2, 8, 2, 0});
    g_autoptr(Router) router = router_new(network, ROUTING_ADAPTIVE);
    g_autoptr(Loads) loads = loads_new(router);
    Path path;
    for (uint32_t nic = 0; nic < 8; nic++) {
        router_find(router, nic, 8 + nic, 0, &path);
        loads_add(loads, &path, 1000);
    }
    expect_equal(loads_bottleneck(loads).pipe, path.pipes[1]);
    expect_near(loads_bottleneck(loads).drain_ns, 8000 / (2 * RATE_GBPS), 1e-9);
    expect_near(loads_bottleneck(loads).bytes, 8000, 0);
    expect_near(loads_tier_bottleneck(loads, 1).drain_ns, 1000 / RATE_GBPS, 1e-9);
    loads_clear(loads);
    expect_near(loads_bottleneck(loads).drain_ns, 0, 0);
}
