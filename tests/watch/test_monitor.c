#include "host.h"
#include "support/simulate.h"

Test(watch_monitor, devices_come_and_go)
{
    host_add("mlx5_10");
    host_add("mlx5_1");
    g_autoptr(Monitor) monitor = host_monitor("ib");
    host_add("mlx5_2");
    host_remove("mlx5_1");
    host_tick(monitor, 1);
    expect_text(monitor_port(monitor, 1)->label, "mlx5_2:1");
    expect_text(port_status(monitor_port(monitor, 0)), "gone");
    expect_text(port_status(monitor_port(monitor, 1)), "new");
    expect_text(port_status(monitor_port(monitor, 2)), "ok");

    host_add("mlx5_1");
    host_carry("mlx5_1", 999, 999);
    host_write("mlx5_10", "state", "1: DOWN");
    host_remove("mlx5_2");
    host_tick(monitor, 1);
    expect_equal(port_mean(monitor_port(monitor, 0), METRIC_TX_GBPS, 5).quality, QUALITY_ABSENT);
    expect_text(port_status(monitor_port(monitor, 2)), "down");
    expect_near(monitor_port(monitor, 2)->reading->link_Gbps, 0, 0);
    for (int i = 0; i < MONITOR_KEEPS_GONE; i++)
        host_tick(monitor, 1);
    expect_equal(monitor->ports->len, 2);
}

Test(watch_monitor, the_average_is_bytes_over_time)
{
    enum { INTERVALS = 60 };
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    host_add("a");
    g_autoptr(Monitor) monitor = host_monitor("ib");
    double gigabits[INTERVALS + 1] = {0};
    double seconds[INTERVALS + 1] = {0};
    for (int i = 1; i <= INTERVALS; i++) {
        int sent = g_rand_int_range(random, 0, 400);
        double length_s = g_rand_int_range(random, 1, 50) / 10.0;
        gigabits[i] = gigabits[i - 1] + sent;
        seconds[i] = seconds[i - 1] + length_s;
        host_carry("a", sent, 0);
        host_tick(monitor, length_s);
        int window = g_rand_int_range(random, 1, 20);
        int first = MAX(i - window, 0);
        expect_near(port_mean(monitor_port(monitor, 0), METRIC_TX_GBPS, window).value,
                    (gigabits[i] - gigabits[first]) / (seconds[i] - seconds[first]), 1e-6);
    }
}

Test(watch_monitor, history_keeps_the_latest_intervals)
{
    host_add("a");
    g_autoptr(Monitor) monitor = host_monitor("ib");
    for (int i = 1; i <= PORT_HISTORY + 5; i++)
        host_tick(monitor, i);
    const Port *port = monitor_port(monitor, 0);
    expect_equal(port_interval(port, PORT_HISTORY - 1)->length_ns, 6000000000);
    expect(!port_interval(port, PORT_HISTORY));
}

/* Ports a, b and so on send at these rates for three seconds. Returns the letters that lag. */
static const char *lagging_among(const double *rates_Gbps, size_t count, const char *last_link)
{
    static char letters[16];
    g_free(shell_output("rm -rf ib"));
    for (size_t i = 0; i < count; i++)
        host_add((char[]){(char)('a' + i), 0});
    if (last_link)
        host_write((char[]){(char)('a' + count - 1), 0},
                   g_ascii_isdigit(*last_link) ? "rate" : "link_layer", last_link);
    g_autoptr(Monitor) monitor = host_monitor("ib");
    for (int second = 0; second < 3; second++) {
        for (size_t i = 0; i < count; i++) {
            expect(!monitor_port(monitor, i)->lag.is_lagging);
            host_carry((char[]){(char)('a' + i), 0}, rates_Gbps[i], 0);
        }
        host_tick(monitor, 1);
    }
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (monitor_port(monitor, i)->lag.is_lagging)
            letters[found++] = (char)('a' + i);
    letters[found] = '\0';
    return letters;
}

#define LAGGING(last_link, ...)                                                                    \
    lagging_among((double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double),       \
                  last_link)

Test(watch_monitor, a_port_lags_below_its_siblings_median)
{
    expect_text(LAGGING(NULL, 300, 230, 300, 250), "b");
    expect_text(LAGGING(NULL, 100, 100, 300, 300), "ab");
    expect_text(LAGGING(NULL, 100, 100, 390), "");
    expect_text(LAGGING(NULL, 0.5, 0.01, 0.5), "");
}

Test(watch_monitor, an_idle_port_lags_only_among_many_like_it)
{
    expect_text(LAGGING(NULL, 300, 300, 0), "c");
    expect_text(LAGGING(NULL, 300, 0), "");
    expect_text(LAGGING(NULL, 300, 100, 0, 0, 0), "b");
    expect_text(LAGGING("100 Gb/sec (4X EDR)", 300, 300, 0), "");
    expect_text(LAGGING("Ethernet", 300, 300, 20), "");
}

Test(watch_monitor, a_slower_link_lags_though_it_carries_as_much)
{
    expect_text(LAGGING("200 Gb/sec (2X NDR)", 150, 150, 150), "c");
}

Test(watch_monitor, bursts_are_held_against_the_expectation_over_whole_steps)
{
    /* A step is 3 s of compute, and 1 s in which each of two ranks sends 10 GB: 20 Gb/s. */
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 8 all_gpus: 16", "",
                      "l -1 3000000000 NONE 0 0 NONE 0 0 ALLREDUCE 10000000000 0\n", 1, "");
    g_autoptr(Simulation) simulation = simulate(text, "busbw=10");
    expect_no_error(simulation->error);
    g_autoptr(Expectation) expectation = expectation_of_job(simulation->outcome, "w", NULL);
    expect_near(expectation_Gbps(expectation, METRIC_TX_GBPS), 20, 1e-9);
    host_add("a");
    g_autoptr(Monitor) monitor = host_monitor("ib");
    for (int second = 1; second <= 30; second++) {
        double rate_Gbps = second % 4 == 0 ? 60 : 0;
        host_carry("a", rate_Gbps, rate_Gbps);
        host_tick(monitor, 1);
        Figure share = expectation_share(expectation, monitor_port(monitor, 0), 1);
        expect_equal(figure_is_good(share), second >= 4);
        expect_near(share.value, second >= 4 ? 0.75 : 0, 1e-9);
    }
}
