#include "network/traffic.h"
#include "support/expect.h"
#include "support/program.h"

#define HEAD "Nodes 4\nConnections 1\n"
#define KEYS "--set nic_gbps=100 --set nics_per_node=1 "

static TrafficFile *read_flows(const char *text, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_new("f", text, strlen(text));
    return traffic_file_read(reader, error);
}

Test(traffic, reads_keys_in_any_order_and_starts_in_picoseconds)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TrafficFile) traffic =
        read_flows("\xef\xbb\xbf# a->b\r\nnodes\t4 \r\nConnections 2\r\nTriggers 0\r\n\r\n"
                   "0->3 id 1 start 2500.0 size 2e6\r\n2 -> 1 size 5 start 0 # last",
                   &error);
    expect_no_error(error);
    expect_equal(traffic->flows->len, 2);
    const TrafficFlow *flows = &g_array_index(traffic->flows, TrafficFlow, 0);
    expect_equal(flows[0].to, 3);
    expect_equal(flows[0].bytes, 2000000);
    expect_near(flows[0].start_ns, 2.5, 1e-12);
    expect_equal(flows[1].from, 2);
}

Test(traffic, says_what_is_wrong_and_where)
{
    static const char *const cases[][2] = {
        {"", "f: there are no flows"},
        {"0->1 start 0 size 1", "f:1: a flow comes too early"},
        {"Nodes 4\nNodes 4", "f:2: `Nodes` is out of place"},
        {"Nodes 4 5", "f:1: `5` follows"},
        {"Nodes 4\nConnections 2000001", "f:2: Connections is `2000001`"},
        {"Nodes 4\nConnections 2\n0->1 start 0 size 1", "f:2: the file ends after 1 of its flows"},
        {HEAD "0->1 start 0 size 1\n1->0 start 0 size 1", "f:4: one flow too many"},
        {HEAD "0->4 start 0 size 1",
         "f:3: the receiver is `4`; expected a whole number from 0 to 3"},
        {HEAD "1->1 start 0 size 1", "f:3: 1 sends to itself"},
        {HEAD "0->1 start 0 size 0", "f:3: size is `0`"},
        {HEAD "0->1 start -1 size 1", "f:3: start is `-1`"},
        {HEAD "0->1 start 0", "f:3: the flow has no size"},
        {HEAD "0->1 size 1", "f:3: the flow has no start"},
        {HEAD "0->1 start 0 size 1 size 2", "f:3: `size` is out of place"},
        {HEAD "0->1 trigger 1 size 1", "f:3: `trigger`: triggers are not simulated"},
        {HEAD "Triggers 3", "f:3: `Triggers`: triggers are not simulated"},
        {HEAD "Failures 1", "f:3: `Failures`: failures"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        G_GNUC_UNUSED g_autoptr(TrafficFile) traffic = read_flows(cases[i][0], &error);
        expect_contains(error ? error->message : "no error", cases[i][1]);
    }
}

Test(traffic, counts_headers_storing_and_the_way_there_and_back)
{
    g_autoptr(Network) network = network_new();
    network_add_host(network, NULL, 4);
    const uint32_t leaf = network_add_switch(network, NULL);
    for (uint32_t nic = 0; nic < 3; nic++)
        network_add_cable(network, (Cable){{nic, leaf}, 10, 500});
    network_finish(network);
    g_autoptr(GError) error = NULL;
    g_autoptr(TrafficFile) traffic = read_flows(HEAD "0->1 start 7000 size 40960", &error);
    g_autoptr(TrafficResult) result =
        traffic_run(traffic, network, ROUTING_ECMP, 1, NULL, NULL, &error);
    expect_no_error(error);
    expect_near(result->last_end_ns, 7 + (10 * 4160 + 4160 + 64) / 10.0 + 4 * 500, 1e-6);

    g_autoptr(TrafficFile) lost = read_flows(HEAD "0->3 start 0 size 1", &error);
    expect(!traffic_run(lost, network, ROUTING_ECMP, 1, NULL, NULL, &error));
    expect_contains(error->message, "f:3: there is no way from node0/nic0 to node0/nic3");
}

Test(traffic, runs_on_the_keys_of_a_cluster)
{
    scratch_write("f.cm",
                  "Nodes 4\nConnections 2\n0->2 start 0 size 4096000\n1->3 start 0 size 8192000\n");
    g_autoptr(json_object) net = shell_json("stepsim net --traffic f.cm --format json " KEYS
                                            "--set nodes_per_leaf=2 --set oversubscription=2");
    /* Both cross one uplink, which sends 1,000 packets in 332.8 us. */
    expect_near(json_number(net, "/first_flow_us"), 2 * 332.8, 1.1);
    expect_near(json_number(net, "/last_flow_us"), 3 * 332.8, 1.1);
    expect_text(json_text(net, "/busiest_link"), "leaf0 to spine0");
    expect_near(json_number(net, "/utilisation"), 1, 0.01);
    g_autofree char *table = shell_output("stepsim net --traffic f.cm " KEYS);
    expect_contains(table, "2 flows, with adaptive routing");
    g_autofree char *csv = shell_output("stepsim net --traffic f.cm --format csv " KEYS);
    expect_contains(csv, ",routing,flows,first_flow_us,");
    expect_refusal(1, "f.cm: Nodes is 4; expected at most the 3 NICs",
                   "stepsim net --traffic f.cm --nodes 3 " KEYS);
}

Test(traffic, shares_the_link_between_sites)
{
    scratch_write("f.cm", "Nodes 32\nConnections 2\n0->17 start 0 size 4096000\n"
                          "11->30 start 0 size 4096000\n");
    g_autoptr(json_object) net =
        shell_json("stepsim net --traffic f.cm --format json --set sites=2 --set site_gbps=10 "
                   "--set site_latency_us=5000");
    expect_near(json_number(net, "/last_flow_us"), 2 * 4160000 / 1250.0 + 2 * 5000, 10);
    expect_text(json_text(net, "/busiest_link"), "site0 to wan");
}

/* The times are those that htsim publishes for these very files. */
Test(traffic, is_within_a_fifth_of_htsim)
{
    static const struct {
        const char *topology;
        const char *flags;
        double last_flow_us;
    } cases[] = {
        {"fat_tree_1024", "", 200.507},
        {"fat_tree_1024", "--set routing=ecmp", 889.92},
        {"leaf_spine_1024_oversub", "", 785.774},
        {"leaf_spine_1024_oversub_8-1", "", 1443.43},
    };
    g_autofree char *folder = shared_path("corpus/topologies/htsim");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) net =
            shell_json("stepsim net --topology '%s/%s.topo' %s --format json "
                       "--traffic '%s/perm_1024n_1024c_0u_2000000b.cm'",
                       folder, cases[i].topology, cases[i].flags, folder);
        expect_near(json_number(net, "/last_flow_us") / cases[i].last_flow_us, 1, 0.2);
    }
}

Test(traffic, refuses_a_network_too_uneven_to_route)
{
    expect_refusal(1, "different ways; the limit is 32768",
                   "stepsim net --nodes 40000 --set nodes_per_leaf=1 --set nodes_per_pod=1 " KEYS);
}
