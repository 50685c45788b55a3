#include "host.h"

#include <inttypes.h>
#include <math.h>

static int64_t clock_ns = 5000000000;

static char *path_of(const char *device, const char *file)
{
    return g_build_filename("ib", device, "ports/1", file, NULL);
}

void host_write(const char *device, const char *file, const char *text)
{
    scratch_enter();
    g_autofree char *path = path_of(device, file);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    expect(g_mkdir_with_parents(folder, 0777) == 0);
    /* Replaced in one move, for a program that reads meanwhile, but not flushed to disk. */
    expect(g_file_set_contents("next", line, -1, NULL) && rename("next", path) == 0);
}

void host_set(const char *device, const char *file, uint64_t value)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, value);
    host_write(device, file, text);
}

void host_add(const char *device)
{
    host_write(device, "state", "4: ACTIVE");
    host_write(device, "link_layer", "InfiniBand");
    host_write(device, "rate", "400 Gb/sec (4X NDR)");
    host_set(device, "counters/port_xmit_data", 0);
    host_set(device, "counters/port_rcv_data", 0);
}

static void add_words(const char *device, const char *file, double rate_Gbps)
{
    g_autofree char *path = path_of(device, file);
    g_autofree char *text = read_text(path);
    host_set(device, file,
             g_ascii_strtoull(text, NULL, 10) + (uint64_t)llround(rate_Gbps * 1e9 / 32));
}

void host_carry(const char *device, double tx_Gbps, double rx_Gbps)
{
    add_words(device, "counters/port_xmit_data", tx_Gbps);
    add_words(device, "counters/port_rcv_data", rx_Gbps);
}

void host_remove(const char *device)
{
    g_free(shell_output("mv ib/%s removed && rm -r removed", device));
}

static int64_t read_clock(void *data)
{
    return *(const int64_t *)data;
}

Monitor *host_monitor(const char *root)
{
    scratch_enter();
    return monitor_new((MonitorOptions){root, NULL, 0.8, {read_clock, &clock_ns}});
}

void host_tick(Monitor *monitor, double seconds)
{
    clock_ns += llround(seconds * 1e9);
    monitor_sample(monitor);
}

const Port *host_port(const Monitor *monitor, const char *label)
{
    guint i = 0;
    while (i < monitor->ports->len && !g_str_equal(monitor_port(monitor, i)->label, label))
        i++;
    expect(i < monitor->ports->len);
    return monitor_port(monitor, i);
}

double host_rate(const Monitor *monitor, const char *label, Metric metric)
{
    Figure figure = port_mean(host_port(monitor, label), metric, 1);
    expect_equal(figure.quality, QUALITY_GOOD);
    return figure.value;
}

void append_to(const char *path, const char *text)
{
    scratch_enter();
    FILE *file = fopen(path, "a");
    expect(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

char *colltrace_line(const char *host, unsigned call, double min_us, double max_us)
{
    return g_strdup_printf("%s:7:7 [0] NCCL INFO coll_id %u, percent 1, min_latency_us %f, "
                           "max_latency_us %f, op_name AllReduce, data_type ncclFloat32, count "
                           "8388608, message_size_MB 32.000000, comm_hash 99\n",
                           host, call, min_us, max_us);
}

char *inspector_line(unsigned rank, unsigned call, unsigned time_us)
{
    return g_strdup_printf(
        "{\"header\":{\"id\":\"0xab\",\"rank\":%u,\"n_ranks\":4,\"nnodes\":2},\"coll_perf\":{"
        "\"coll\":\"AllGather\",\"coll_sn\":%u,\"coll_msg_size_bytes\":1000000,"
        "\"coll_exec_time_us\":%u}}\n",
        rank, call, time_us);
}
