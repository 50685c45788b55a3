#include "support/expect.h"
#include "support/program.h"

/* Two leaves of two nodes, each with two uplinks of 50 GB/s. */
#define NET                                                                                        \
    "stepsim net --format json --nodes 4 --set nics_per_node=1 --set nodes_per_leaf=2 "            \
    "--slow-link "
#define SAMPLE "stepsim net --format json --topology $ROOT/tests/fuzz/seeds/topology/"

Test(slow_links, narrow_the_bisection_by_what_they_lose)
{
    static const struct {
        const char *command;
        double bisection_GBps;
    } cases[] = {
        {NET "leaf0:spine1=4", 50 + 12.5},
        {NET "spine1:leaf0=down", 50},
        {NET "node0:leaf0=2,node1/nic0:leaf0=5", 25 + 10},
        {SAMPLE "simai.txt --slow-link 6:8=2", 6.25},
        {SAMPLE "ibnetdiscover.txt --slow-link left:S-03=2", 12.5},
        {SAMPLE "ibnetdiscover.txt --slow-link left:S-03@2=2", 12.5 + 6.25},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_object) net = shell_json("%s", cases[i].command);
        expect_near(json_number(net, "/bisection_GBps"), cases[i].bisection_GBps, 1e-9);
    }
}

Test(slow_links, are_refused_with_their_cause)
{
    expect_refusal(2, "4 leaves it 25% of its rate", NET "leaf0:spine1=0.25");
    expect_refusal(2, "expected A:B=FACTOR", NET "leaf0=2");
    expect_refusal(2, "twice", NET "leaf0:spine1=2 --slow-link spine1:leaf0=3");
    expect_refusal(1, "has no 'spin1'; expected a name that `stepsim net` shows, such as spine1",
                   NET "leaf0:spin1=2");
    expect_refusal(1, "no cable joins leaf0:leaf1", NET "leaf0:leaf1=2");
    expect_refusal(1, "at most @1", NET "leaf0:spine1@2=2");
    expect_refusal(1, "cut in two: node2 and node3 cannot reach the other 2 nodes",
                   NET "leaf1:spine0=down,leaf0:spine1=down");
}
