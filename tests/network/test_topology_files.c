#include "cluster/cluster_file.h"
#include "network/load.h"
#include "support/expect.h"
#include "support/program.h"

#define NET "stepsim net --format json --topology "
#define SAMPLES "$ROOT/tests/fuzz/seeds/topology/"

static Network *load_sample(const char *name, Cluster *cluster)
{
    g_autofree char *path = g_strconcat(STEPSIM_ROOT "/tests/fuzz/seeds/topology/", name, NULL);
    g_autoptr(GError) error = NULL;
    expect(cluster_load("dgx-h100", NULL, NULL, cluster, NULL));
    Network *network = network_load(cluster, &(NetworkOptions){path}, 0, NULL, &error);
    expect_no_error(error);
    return network;
}

Test(topology_files, give_their_counts_however_they_are_saved)
{
    static const struct {
        const char *name;
        uint32_t endpoints;
        uint32_t switches;
        uint32_t links;
        double bisection_GBps;
    } samples[] = {
        {"simai.txt", 4, 3, 10, 12.5},
        {"ns3.txt", 2, 1, 2, 50},
        {"htsim.topo", 16, 10, 32, 4 * 6.25},
        {"ibnetdiscover.txt", 2, 3, 9, 25},
        {"topology.conf", 16, 7, 22, 64 * 50},
        {"blocks.conf", 4, 0, 0, 16 * 50},
        {"topology.yaml", 6, 3, 8, 24 * 50},
        {"dimensions.yml", 24, 6 + 4, 2 * 24, 12 * 25 * 1.073741824},
        {"torus.yml", 24, 0, 12 + 24 + 24, 6 * 2 * 10 * 1.073741824},
    };
    static const char *const savers[] = {"cat", "sed 's/$/ \\r/' | iconv -t UTF-16",
                                         "{ yes '# a long preamble' | head -n 5000; cat; } | gzip"};
    for (size_t i = 0; i < G_N_ELEMENTS(samples) * G_N_ELEMENTS(savers); i++) {
        size_t which = i / G_N_ELEMENTS(savers);
        g_autoptr(json_object) net =
            shell_json("cat " SAMPLES "%s | %s | " NET "-", samples[which].name,
                       savers[i % G_N_ELEMENTS(savers)]);
        expect_equal(json_number(net, "/endpoints"), samples[which].endpoints);
        expect_equal(json_number(net, "/switches"), samples[which].switches);
        expect_equal(json_number(net, "/links"), samples[which].links);
        expect_near(json_number(net, "/bisection_GBps"), samples[which].bisection_GBps, 1e-9);
    }
}

Test(topology_files, of_others_give_the_counts_of_their_index)
{
    g_autofree char *path = shared_path("corpus/topologies/index.csv");
    g_autofree char *index = read_text(path);
    g_auto(GStrv) rows = g_strsplit(index, "\n", -1);
    unsigned checked = 0;
    for (char **row = rows + 1; *row && **row; row++) {
        g_auto(GStrv) cells = g_strsplit(*row, ",", -1);
        if (!*cells[4] && !g_str_has_suffix(cells[0], ".yml"))
            continue;
        if (g_str_has_prefix(cells[6], "bad input")) {
            expect_refusal(1, cells[0], NET "$SHARED/corpus/topologies/%s", cells[0]);
            continue;
        }
        g_autoptr(json_object) net = shell_json(NET "$SHARED/corpus/topologies/%s", cells[0]);
        expect_equal(json_number(net, "/endpoints"), g_ascii_strtoull(cells[3], NULL, 10));
        if (!*cells[4])
            continue;
        expect_equal(json_number(net, "/switches"), g_ascii_strtoull(cells[4], NULL, 10));
        expect_equal(json_number(net, "/links"), g_ascii_strtoull(cells[5], NULL, 10));
        checked++;
    }
    expect(checked > 10);
}

Test(topology_files, of_infiniband_order_hosts_and_rails_by_name)
{
    Cluster cluster;
    g_autoptr(Network) network = load_sample("ibnetdiscover.txt", &cluster);
    expect_text(network_host(network, 0)->name, "gpu9");
    expect_near(network_vertex_GBps(network, network_host(network, 0)->nics.first + 1), 12.5, 0);
    expect_text(network_vertex(network, network_host(network, 1)->nics.first)->name,
                "gpu10/mlx5_2");
    g_autoptr(json_object) net = shell_json(NET SAMPLES "ibnetdiscover.txt");
    expect_contains(json_notes(net), "1 adapter is left out");
    expect_equal(json_number(net, "/tiers/0/uplinks/most"), 2);
    g_autoptr(json_object) unnamed =
        shell_json("sed 's/gpu[0-9]*/localhost/' " SAMPLES "ibnetdiscover.txt | " NET "-");
    expect_equal(json_number(unnamed, "/hosts"), 5);
}

Test(topology_files, of_htsim_share_a_switch_s_latency_between_its_cables)
{
    Cluster cluster;
    g_autoptr(Network) network = load_sample("htsim.topo", &cluster);
    expect_near(link_cable(network, 0)->latency_ns, 1000 + 100, 0);
    expect_near(link_cable(network, 2 * 16)->latency_ns, 500 + 100, 0);
}

Test(topology_files, replace_the_cluster_s_node_where_they_state_one)
{
    Cluster cluster;
    g_autoptr(Network) slurm = load_sample("topology.conf", &cluster);
    g_autoptr(Network) simai = load_sample("simai.txt", &cluster);
    g_autoptr(Notes) notes = notes_new();
    network_adapt_cluster(slurm, &cluster, notes);
    expect_equal(notes->lines->len, 0);
    network_adapt_cluster(simai, &cluster, notes);
    expect_equal(notes->lines->len, 2);
    expect_equal(cluster.gpus_per_node, 2);
    expect_equal(cluster.nics_per_node, 2);
    expect_near(cluster.nic_gbps, 200, 1e-9);
}

Test(topology_files, of_slurm_take_their_rates_from_the_cluster)
{
    g_autoptr(json_object) net = shell_json(
        NET SAMPLES
        "topology.conf --set oversubscription=2 --set pod_oversubscription=4 --set sites=2");
    expect_near(json_number(net, "/bisection_GBps"), 64 * 50 / 8.0, 1e-9);
    expect_contains(json_notes(net), "sites has no effect beside");
    scratch_write("rails.conf", "SwitchName=a Nodes=n[1-4]\nSwitchName=b Nodes=n[1-4]\n"
                                "SwitchName=s Switches=a,b\nSwitchName=t Switches=a,b\n");
    g_autoptr(json_object) rails = shell_json(NET "rails.conf");
    expect_equal(json_number(rails, "/tiers/0/cables"), 4 * 8);
    expect_equal(json_number(rails, "/tiers/0/uplinks/most"), 16);
    g_autoptr(json_object) shown = shell_json(
        "printf 'SwitchName=a Level=0 Nodes=n1\\nSwitchName=s Level=1 Nodes=n1 Switches=a' | " NET
        "-");
    expect_equal(json_number(shown, "/links"), 2);
    scratch_write("drained.conf", "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=(null)\n"
                                  "SwitchName=s Switches=a,b\n");
    g_autoptr(json_object) drained = shell_json(NET "drained.conf");
    expect_equal(json_number(drained, "/tiers/0/cables"), 2 * 8);
}

Test(topology_files, are_refused_with_line_and_cause)
{
    static const char *const cases[][3] = {
        {"simai.txt", "$d", "t:11: the file ends after 9 links"},
        {"simai.txt", "7s/200Gbps/200/", "t:7: cannot use '200'; expected a rate"},
        {"simai.txt", "7s/0 6/0 9/", "t:7: cannot use '9'"},
        {"simai.txt", "7s/0 6/0 2/", "t:7: the link from 0 to 2 joins GPUs of two servers"},
        {"simai.txt", "2s/5/4/", "t:2: switch 4 is listed twice"},
        {"simai.txt", "1s/9 2/9 3/", "t:1: 4 GPUs cannot be in servers of 3"},
        {"simai.txt", "$s/7 8/6 8/", "t: the network is cut in two: node1 cannot reach"},
        {"htsim.topo", "s/Bundle/Bundel/", "t:22: unknown key 'Bundel'; did you mean"},
        {"htsim.topo", "s/Bundle 2/Bundle 1/", "t:19: Tier 2 has a Radix_Down of 4; expected 2"},
        {"htsim.topo", "s/subscribed 4/subscribed 2/",
         "t:12: Tier 1 is Oversubscribed 2; expected 4"},
        {"htsim.topo", "8d", "t:5: Tier 0 has no Radix_Up"},
        {"htsim.topo", "1a Connections 3", "htsim's traffic"},
        {"ibnetdiscover.txt", "20q", "has no record of its own"},
        {"ibnetdiscover.txt", "7s/\\[1\\]/[x]/", "t:7: cannot read the port"},
        {"ibnetdiscover.txt", "7s/21/22/", "has another cable"},
        {"topology.conf", "$d", "cut in two: gpu09, gpu10, gpu11 and 5 more cannot reach"},
        {"topology.conf", "2d", "t:6: switch row1 holds rack1, which is not in the file"},
        {"topology.conf", "s/rack3,/top,/", "circle"},
        {"topology.conf", "3s/rack2/rack1/", "t:3: switch rack1 comes twice"},
        {"topology.conf", "2s/Nodes/Node/", "t:2: cannot use 'Node'; did you mean 'Nodes'?"},
        {"blocks.conf", "s/3-4/2-4/", "t:2: node n2 is in a second block"},
        {"topology.yaml", "s/n.4-6./n[6-4]/", "t:17: cannot read the host list"},
        {"topology.yaml", "s/ tree:/ flat:/; s/^  block:/  torus3d:/", "flat and torus3d"},
        {"dimensions.yml", "1s/Switch]/Mesh]/", "t:1: cannot use 'Mesh' in topology"},
        {"dimensions.yml", "s/300, //", "t:3: bandwidth lists 1 values"},
        {"dimensions.yml", "s/4, 6/4000, 6000/", "the limit is"},
        {"ns3.txt", "s/.*/hello/", "t:1: the file is no known kind"},
        {"ns3.txt", "d", "t:1: the file is empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scratch_write("edit.sed", cases[i][1]);
        expect_refusal(1, cases[i][2], "sed -f edit.sed " SAMPLES "%s >t; " NET "t", cases[i][0]);
    }
}

Test(topology_files, of_dimensions_run_a_job_only_where_switches_join_nodes)
{
    const char *coll = "stepsim coll all_gather --nodes 6 -b 1G -e 1G --format csv";
    g_autofree char *read = shell_output("%s --topology " SAMPLES "dimensions.yml", coll);
    g_autofree char *stated = shell_output(
        "%s --set gpus_per_node=4 --set nics_per_node=4 --set nic_gbps=214.7483648", coll);
    expect_text(read, stated);
    expect_refusal(1, "pass traffic on", "%s --topology " SAMPLES "torus.yml", coll);
}

Test(topology_files, of_simai_join_servers_that_share_an_nvswitch)
{
    const char *coll = "stepsim coll all_gather --nodes 2 -b 1G -e 1G --format csv";
    g_autofree char *read =
        shell_output("sed 's/^\\([23]\\) 5 /\\1 4 /' " SAMPLES "simai.txt | %s --topology -", coll);
    g_autofree char *stated = shell_output("%s --set gpus_per_node=2 --set nvlink_domain=4", coll);
    expect_text(read, stated);
    g_autoptr(json_object) net = shell_json("sed 's/^2 5 /4 5 /' " SAMPLES "simai.txt | " NET "-");
    expect_contains(json_notes(net), "NVLink between servers is left out");
}
