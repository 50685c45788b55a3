#include <math.h>

#include "base/units.h"
#include "network/transfers.h"
#include "support/expect.h"
#include "support/program.h"

enum { PIPES = 24, FLOWS = 60, LONGEST_ROUTE = 5 };

typedef struct {
    double GBps[PIPES];
    Path routes[FLOWS];
    Transfer transfers[FLOWS];
} Sample;

/* With an odd seed, pipes have few different rates, so that many tie. */
static FairShare *random_sample(uint32_t seed, Sample *sample)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int pipe = 0; pipe < PIPES; pipe++)
        sample->GBps[pipe] =
            seed % 2 ? 25 * g_rand_int_range(random, 1, 3) : g_rand_int_range(random, 1, 400);
    FairShare *share = fair_share_new(sample->GBps, PIPES);
    for (int flow = 0; flow < FLOWS; flow++) {
        Path *route = &sample->routes[flow];
        route->count = g_rand_int_range(random, 1, LONGEST_ROUTE + 1);
        PipeId pipe = g_rand_int_range(random, 0, PIPES);
        for (uint32_t i = 0; i < route->count; i++, pipe += g_rand_int_range(random, 1, 6))
            route->pipes[i] = pipe % PIPES;
        fair_share_add_flow(share, route->pipes, route->count);
        sample->transfers[flow].start_ns = 1e6 * g_rand_int_range(random, 0, 100);
        sample->transfers[flow].bytes = g_rand_int_range(random, 10000000, 1000000000);
    }
    return share;
}

static void solve_all(FairShare *share, double *rates_GBps)
{
    uint32_t flows[FLOWS];
    for (uint32_t flow = 0; flow < FLOWS; flow++)
        flows[flow] = flow;
    fair_share_solve(share, flows, fair_share_flow_count(share), rates_GBps);
}

Test(fair_share, gives_others_what_a_held_back_flow_leaves)
{
    g_autoptr(FairShare) share = fair_share_new((double[]){10, 3}, 2);
    fair_share_add_flow(share, (PipeId[]){0, 1}, 2);
    fair_share_add_flow(share, (PipeId[]){0}, 1);
    fair_share_add_flow(share, (PipeId[]){1}, 1);
    fair_share_add_flow(share, (PipeId[]){1}, 1);
    double rates[FLOWS];
    solve_all(share, rates);
    for (int flow = 0; flow < 4; flow++)
        expect_near(rates[flow], flow == 1 ? 9 : 1, 1e-12);
    fair_share_solve(share, (uint32_t[]){1, 0}, 2, rates);
    expect_near(rates[0], 7, 1e-12);
    expect_near(rates[1], 3, 1e-12);
}

/* Rates are max-min fair just if each flow is among the fastest on some full pipe. */
Test(fair_share, holds_each_flow_back_at_a_full_pipe)
{
    for (uint32_t seed = 0; seed < 100; seed++) {
        Sample sample;
        g_autoptr(FairShare) share = random_sample(seed, &sample);
        double rates[FLOWS], used[PIPES] = {0}, fastest[PIPES] = {0};
        solve_all(share, rates);
        for (int flow = 0; flow < FLOWS; flow++) {
            for (uint32_t i = 0; i < sample.routes[flow].count; i++) {
                const PipeId pipe = sample.routes[flow].pipes[i];
                used[pipe] += rates[flow] / sample.GBps[pipe];
                fastest[pipe] = MAX(fastest[pipe], rates[flow]);
            }
        }
        for (int flow = 0; flow < FLOWS; flow++) {
            double fullest = 0;
            for (uint32_t i = 0; i < sample.routes[flow].count; i++) {
                const PipeId pipe = sample.routes[flow].pipes[i];
                if (rates[flow] > fastest[pipe] - 1e-9)
                    fullest = MAX(fullest, used[pipe]);
            }
            expect_near(fullest, 1, 1e-9);
        }
    }
}

Test(fair_share, shares_anew_when_a_flow_starts_or_ends)
{
    g_autoptr(FairShare) share = fair_share_new((double[]){10}, 1);
    Transfer transfers[] = {{500, 100}, {0, 1000}, {20, 100}};
    for (int flow = 0; flow < 3; flow++)
        fair_share_add_flow(share, (PipeId[]){0}, 1);
    expect_near(transfers_finish(share, transfers, USUAL_TRANSFER_EFFORT, NULL), 0, 0);
    expect_near(transfers[0].end_ns, 510, 1e-9);
    expect_near(transfers[1].end_ns, 110, 1e-9);
    expect_near(transfers[2].end_ns, 40, 1e-9);
}

Test(fair_share, ends_flows_a_little_late_once_its_effort_is_spent)
{
    enum { MANY = 2000 };
    g_autoptr(FairShare) share = fair_share_new((double[]){1}, 1);
    g_autofree Transfer *transfers = g_new(Transfer, MANY);
    for (int flow = 0; flow < MANY; flow++)
        transfers[fair_share_add_flow(share, (PipeId[]){0}, 1)] = (Transfer){0, flow + 1};
    expect_near(transfers_finish(share, transfers, 100 * MANY, NULL), 0.01, 1e-12);
    double exact_ns = 0;
    for (int flow = 0; flow < MANY; flow++) {
        exact_ns += MANY - flow;
        expect_near(transfers[flow].end_ns / exact_ns, 1.005, 0.005 + 1e-9);
    }
}

/* SimGrid knows its document type by that address, and fetches nothing. */
static void write_platform(const Sample *sample)
{
    g_autoptr(GString) xml =
        g_string_new("<?xml version='1.0'?>\n"
                     "<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"
                     "<platform version='4.1'><zone id='all' routing='Full'>\n");
    for (int flow = 0; flow < FLOWS; flow++)
        g_string_append_printf(xml, "<host id='s%d' speed='1f'/><host id='r%d' speed='1f'/>\n",
                               flow, flow);
    for (int pipe = 0; pipe < PIPES; pipe++)
        g_string_append_printf(xml, "<link id='p%d' bandwidth='%.0fGBps' latency='0s'/>\n", pipe,
                               sample->GBps[pipe]);
    for (int flow = 0; flow < FLOWS; flow++) {
        g_string_append_printf(xml, "<route src='s%d' dst='r%d'>", flow, flow);
        for (uint32_t i = 0; i < sample->routes[flow].count; i++)
            g_string_append_printf(xml, "<link_ctn id='p%u'/>", sample->routes[flow].pipes[i]);
        g_string_append(xml, "</route>\n");
    }
    scratch_write("platform.xml", g_string_append(xml, "</zone></platform>\n")->str);
}

static void expect_simgrid_ends_alike(const Sample *sample)
{
    g_autofree char *folder = g_path_get_dirname(STEPSIM_PROGRAM);
    g_autofree char *program = g_build_filename(folder, "tests/network/simgrid-flows", NULL);
    if (!g_file_test(program, G_FILE_TEST_IS_EXECUTABLE))
        cr_skip_test("SimGrid was not found when the tests were built; install libsimgrid-dev");
    write_platform(sample);
    g_autoptr(GString) flows = g_string_new("");
    for (int flow = 0; flow < FLOWS; flow++)
        g_string_append_printf(flows, " %.9f %.0f", sample->transfers[flow].start_ns / NS_PER_S,
                               sample->transfers[flow].bytes);
    g_autofree char *out =
        shell_output("'%s' --cfg=contexts/factory:thread "
                     "--cfg=network/model:CM02 --cfg=network/TCP-gamma:0 "
                     "--cfg=network/crosstraffic:0 --cfg=maxmin/precision:1e-9 platform.xml%s",
                     program, flows->str);
    char *rest = out;
    for (int line = 0; line < FLOWS; line++) {
        const guint64 flow = g_ascii_strtoull(rest, &rest, 10) % FLOWS;
        expect_near(g_ascii_strtod(rest, &rest) * NS_PER_S / sample->transfers[flow].end_ns, 1,
                    1e-6);
    }
}

/* SimGrid's C interface tells no rates. But if each flow has just the bytes that its rate here
 * sends in a second, they all end after that second only if SimGrid's rates are the same. */
Test(fair_share, has_the_rates_of_simgrid)
{
    for (uint32_t seed = 0; seed < 10; seed++) {
        Sample sample;
        g_autoptr(FairShare) share = random_sample(seed, &sample);
        double rates[FLOWS];
        solve_all(share, rates);
        for (int flow = 0; flow < FLOWS; flow++)
            sample.transfers[flow] = (Transfer){0, round(rates[flow] * NS_PER_S), NS_PER_S};
        expect_simgrid_ends_alike(&sample);
    }
}

Test(fair_share, has_the_finishing_times_of_simgrid)
{
    for (uint32_t seed = 10; seed < 20; seed++) {
        Sample sample;
        g_autoptr(FairShare) share = random_sample(seed, &sample);
        transfers_finish(share, sample.transfers, USUAL_TRANSFER_EFFORT, NULL);
        expect_simgrid_ends_alike(&sample);
    }
}
