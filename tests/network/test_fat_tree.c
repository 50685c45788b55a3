#include "cluster/cluster_file.h"
#include "network/load.h"
#include "support/expect.h"
#include "support/program.h"

#define NET "stepsim net --format json "

/* dgx-h100 has 8 NICs of 50 GB/s a node. */
Test(fat_tree, has_the_counts_and_the_bisection_of_its_closed_form)
{
    static const struct {
        const char *flags;
        uint32_t switches;
        uint32_t links;
        double bisection_GBps;
    } cases[] = {
        {"--nodes 128", 32 + 32, 2 * 1024, 512 * 50},
        {"--nodes 128 --set oversubscription=4", 32 + 8, 1024 + 256, 512 * 50 / 4.0},
        {"--nodes 128 --set oversubscription=3", 32 + 11, 1024 + 32 * 11, 512 * 50 / 3.0},
        {"--nodes 8 --set rails=0 --set oversubscription=2", 2 + 16, 64 + 32, 32 * 50 / 2.0},
        {"--nodes 4 --set rails=0", 1, 32, 16 * 50},
        {"--nodes 32 --set nodes_per_leaf=4 --set oversubscription=2 --set nodes_per_pod=8 "
         "--set pod_oversubscription=4",
         64 + 4 * 2 + 2 * 4, 256 + 128 + 32, 128 * 50 / 8.0},
        {"--nodes 8 --set rails=0 --set sites=2 --set site_gbps=800", 2 + 2 + 1, 64 + 2 + 2, 100},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) net = shell_json(NET "%s", cases[i].flags);
        expect_equal(json_number(net, "/endpoints"), 8 * json_number(net, "/hosts"));
        expect_equal(json_number(net, "/switches"), cases[i].switches);
        expect_equal(json_number(net, "/links"), cases[i].links);
        expect_near(json_number(net, "/bisection_GBps"), cases[i].bisection_GBps, 1e-6);
    }
}

Test(fat_tree, states_its_usual_leaf_and_routes_as_its_fabric_does)
{
    g_autoptr(json_object) net = shell_json(NET "--gpus 512 --set oversubscription=3");
    expect_contains(json_notes(net), "a leaf is taken to serve 32 nodes");
    expect_near(json_number(net, "/tiers/0/oversubscription/most"), 3, 1e-9);
    expect_text(json_text(net, "/routing"), "adaptive");
    g_autoptr(json_object) roce = shell_json(NET "--gpus 512 --set fabric=roce");
    expect_text(json_text(roce, "/routing"), "ecmp");
}

Test(fat_tree, is_described_only_by_a_key_of_its_own)
{
    static const char *const keys[] = {"fabric=roce", "routing=adaptive",   "routing=ecmp",
                                       "sites=2",     "oversubscription=2", "rails=0"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autoptr(Ini) overrides = ini_new(NULL);
        Cluster cluster;
        expect(cluster_add_override(overrides, keys[i], NULL));
        expect(cluster_load("dgx-h100", overrides, NULL, &cluster, NULL));
        expect_equal(network_is_described(&cluster, &(NetworkOptions){0}), i >= 2);
    }
}

Test(fat_tree, refuses_what_cannot_be_built)
{
    expect_refusal(2, "has no size", NET);
    expect_refusal(1, "is too large; the limit is", NET "--gpus 16777216");
    expect_refusal(1, "no network between nodes", NET "--nodes 2 --set nics_per_node=0");
}

Test(fat_tree, prints_a_table_and_a_row)
{
    g_autofree char *table = shell_output("stepsim net --nodes 64 --set oversubscription=2");
    expect_contains(table, "6,400 GB/s");
    expect_contains(table, "leaf0 to leaf15");
    g_autofree char *csv = shell_output("stepsim net --nodes 64 --format csv");
    expect_contains(csv, "endpoints,switches,links,bisection_GBps,");
    expect_contains(csv, "512,48,1024,12800,");
}
