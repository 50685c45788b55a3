#include <unistd.h>

#include "host.h"

static Figure rate_between(const char *name, uint64_t before, uint64_t after)
{
    g_autofree char *own = g_strdup(name);
    return counter_rate(&(Counter){own, true, before, 0}, &(Counter){own, true, after, 1000000000});
}

Test(watch_counters, the_constructed_trees_give_their_rates)
{
    g_autofree char *first = shared_path("corpus/measured/sysfs/constructed_t0");
    g_autofree char *second = shared_path("corpus/measured/sysfs/constructed_t1");
    scratch_enter();
    expect(symlink(first, "sys") == 0);
    g_autoptr(Monitor) monitor = host_monitor("sys");
    expect(unlink("sys") == 0 && symlink(second, "sys") == 0);
    host_tick(monitor, 1);
    expect_near(host_rate(monitor, "mlx5_0:1", METRIC_TX_GBPS), 320, 1e-9);
    expect_near(host_rate(monitor, "mlx5_0:1", METRIC_RX_GBPS), 160, 1e-9);
    expect_near(host_rate(monitor, "mlx5_0:1", METRIC_TX_PACKETS), 1e7, 0);
    expect_near(host_rate(monitor, "rdmap16s27:1", METRIC_TX_GBPS), 80, 1e-9);
    expect_near(host_rate(monitor, "rdmap16s27:1", METRIC_RX_GBPS), 40, 1e-9);
    expect_near(host_rate(monitor, "rdmap16s27:1", METRIC_RX_DROPS), 3, 0);
    const PortReading *mlx5 = host_port(monitor, "mlx5_0:1")->reading;
    expect_near(port_reading_find(mlx5, "hw_counters/rx_write_requests")->rate.value, 1000, 0);
    expect_equal(port_reading_find(mlx5, "counters/port_xmit_wait")->rate.quality,
                 QUALITY_SATURATED);
    expect(!port_reading_find(mlx5, "hw_counters/lifespan"));
}

Test(watch_counters, trees_of_real_hosts_are_read)
{
    g_autofree char *procfs = shared_path("corpus/measured/sysfs/procfs/class/infiniband");
    g_autoptr(Monitor) monitor = host_monitor(procfs);
    expect_equal(monitor->ports->len, 4);
    const PortReading *mlx5 = host_port(monitor, "mlx5_0:1")->reading;
    expect_equal(port_reading_find(mlx5, "counters/port_xmit_data")->value * 4, 11523046035392);
    expect_near(mlx5->link_Gbps, 25, 0);

    g_autofree char *exporter = shared_path("corpus/measured/sysfs/node_exporter");
    g_autoptr(Monitor) other = host_monitor(exporter);
    host_tick(other, 1);
    expect_text(port_status(host_port(other, "i40iw0:1")), "unreadable");
    expect_text(port_status(host_port(other, "mlx4_0:2")), "ok");
}

Test(watch_counters, each_driver_has_its_own_counter_and_unit)
{
    static const struct {
        const char *device, *counter;
        double Gbps;
    } drivers[] = {
        {"efa", "hw_counters/tx_bytes", 4},
        {"mlx4", "counters_ext/port_xmit_data_64", 16},
        {"mlx5", "counters/port_xmit_data", 16},
        {"erdma", "hw_counters/hw_tx_bytes_cnt", 4},
        {"erdma_old", "hw_counters/tx_bytes_cnt", 4},
        {"whole", "../../hw_counters/tx_bytes", 4},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        host_write(drivers[i].device, "state", "4: ACTIVE");
        host_set(drivers[i].device, drivers[i].counter, 0);
    }
    host_set("mlx4", "counters/port_xmit_data", UINT32_MAX);
    host_write("erdma", "counters/port_xmit_data", "N/A (no PMA)");
    g_autoptr(Monitor) monitor = host_monitor("ib");
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++)
        host_set(drivers[i].device, drivers[i].counter, 1000000000);
    host_tick(monitor, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        g_autofree char *label = g_strconcat(drivers[i].device, ":1", NULL);
        expect_near(host_rate(monitor, label, METRIC_TX_GBPS), drivers[i].Gbps, 1e-12);
    }
}

Test(watch_counters, only_32_bit_events_wrap)
{
    expect_near(rate_between("hw_counters/out_of_buffer", UINT32_MAX - 1, 3).value, 5, 0);
    expect_equal(rate_between("hw_counters/out_of_buffer", 500, 0).quality, QUALITY_RESET);
    expect_equal(rate_between("hw_counters/tx_bytes", UINT32_MAX - 1, 3).quality, QUALITY_RESET);
    expect_equal(rate_between("counters/port_rcv_data", UINT32_MAX - 1, 3).quality, QUALITY_RESET);
    expect_near(rate_between("hw_counters/tx_pkts", UINT64_MAX - 9, UINT64_MAX - 2).value, 7, 0);
}

Test(watch_counters, a_counter_saturates_at_its_own_width)
{
    expect_equal(rate_between("counters/link_downed", 255, 255).quality, QUALITY_SATURATED);
    expect_equal(rate_between("counters/symbol_error", 255, 255).quality, QUALITY_GOOD);
    expect_equal(rate_between("counters/symbol_error", 9, 65535).quality, QUALITY_SATURATED);
    expect_near(rate_between("counters/port_xmit_data", UINT32_MAX, 1ULL << 32).value, 1, 0);

    host_add("a");
    host_set("a", "counters/port_xmit_data", UINT32_MAX);
    g_autoptr(Monitor) monitor = host_monitor("ib");
    host_tick(monitor, 1);
    expect_text(port_status(host_port(monitor, "a:1")), "saturated");
}

Test(watch_counters, a_reset_drops_one_interval_of_every_counter)
{
    host_add("a");
    host_carry("a", 100, 100);
    host_set("a", "hw_counters/packet_seq_err", 4000000000);
    g_autoptr(Monitor) monitor = host_monitor("ib");
    host_add("a");
    host_set("a", "hw_counters/packet_seq_err", 0);
    host_tick(monitor, 1);
    expect_text(port_status(host_port(monitor, "a:1")), "reset");
    expect_equal(port_mean(host_port(monitor, "a:1"), METRIC_RETRANSMITS, 1).quality,
                 QUALITY_RESET);
    host_carry("a", 8, 0);
    host_tick(monitor, 1);
    expect_near(host_rate(monitor, "a:1", METRIC_TX_GBPS), 8, 1e-9);
}

Test(watch_counters, what_is_no_number_is_unknown_and_not_zero)
{
    static const char *const texts[] = {"",     "N/A (no PMA)",        "-1", "12x", "1.5",
                                        "0x10", "18446744073709551616"};
    host_add("a");
    g_autoptr(Monitor) monitor = host_monitor("ib");
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        host_write("a", "counters/port_xmit_data", texts[i]);
        host_tick(monitor, 1);
        expect_text(port_status(host_port(monitor, "a:1")), "unreadable");
        /* The interval after has no start, and must not show the whole count as its traffic. */
        host_write("a", "counters/port_xmit_data", " 900000000000\r");
        host_tick(monitor, 1);
        expect_text(port_status(host_port(monitor, "a:1")), "unreadable");
        host_tick(monitor, 1);
        expect_near(host_rate(monitor, "a:1", METRIC_TX_GBPS), 0, 0);
    }
    g_free(
        shell_output("cd ib/a/ports/1/counters; rm *; mkfifo port_xmit_data; mkdir port_rcv_data"));
    host_tick(monitor, 1);
    expect_text(port_status(host_port(monitor, "a:1")), "unreadable");
}

Test(watch_counters, faults_add_up_and_a_stuck_part_hides_nothing)
{
    host_set("a", "hw_counters/out_of_buffer", 0);
    host_set("a", "counters/port_rcv_errors", 65530);
    g_autoptr(Monitor) monitor = host_monitor("ib");
    host_set("a", "hw_counters/out_of_buffer", 10);
    host_set("a", "counters/port_rcv_errors", 65532);
    host_tick(monitor, 1);
    expect_near(host_rate(monitor, "a:1", METRIC_RX_DROPS), 12, 0);
    host_set("a", "counters/port_rcv_errors", 65535);
    host_tick(monitor, 1);
    expect_equal(port_mean(host_port(monitor, "a:1"), METRIC_RX_DROPS, 1).quality,
                 QUALITY_SATURATED);
    host_set("a", "hw_counters/out_of_buffer", 15);
    host_tick(monitor, 1);
    expect_near(host_rate(monitor, "a:1", METRIC_RX_DROPS), 5, 0);
}

Test(watch_counters, any_wrap_gives_the_true_rise)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int i = 0; i < 2000; i++) {
        uint32_t before = g_rand_int(random);
        uint32_t rise = g_rand_int(random) >> g_rand_int_range(random, 1, 32);
        Figure rate = rate_between("hw_counters/rx_read_requests", before, before + rise);
        expect_equal(rate.quality, QUALITY_GOOD);
        expect_near(rate.value, rise, 1e-6);
    }
}
