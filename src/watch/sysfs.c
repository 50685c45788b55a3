#include "watch/sysfs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/order.h"

#define DIGITS "0123456789"
#define SLOWEST_LINK_GBPS 1e-3
#define FASTEST_LINK_GBPS 1e6

/* Every file that is read is one short line. */
enum { FILE_BYTES = 128 };

void port_reading_free(PortReading *reading)
{
    g_array_unref(reading->counters);
    g_free(reading->device);
    g_free(reading);
}

static int compare_counters(const void *a, const void *b)
{
    return strcmp(((const Counter *)a)->name, ((const Counter *)b)->name);
}

static int compare_name_with_counter(const void *name, const void *counter)
{
    return strcmp(name, ((const Counter *)counter)->name);
}

const Counter *port_reading_find(const PortReading *reading, const char *name)
{
    const GArray *counters = reading->counters;
    return counters->len == 0 ? NULL
                              : bsearch(name, counters->data, counters->len, sizeof(Counter),
                                        compare_name_with_counter);
}

bool port_reading_is_up(const PortReading *reading)
{
    return !reading->state[0] || g_str_has_prefix(reading->state, "ACTIVE");
}

int port_reading_compare(const PortReading *a, const PortReading *b)
{
    int order = natural_order(a->device, b->device);
    return order != 0 ? order : ORDER(a->number, b->number);
}

void sysfs_parse_word(const char *text, char word[STATE_BYTES])
{
    text += strspn(text, DIGITS ": ");
    size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z "_");
    g_strlcpy(word, text[length] || length >= STATE_BYTES ? "" : text, STATE_BYTES);
}

double sysfs_parse_rate(const char *text)
{
    double rate_Gbps = 0;
    const char *unit = NULL;
    if (number_parse_real(text, &rate_Gbps, &unit) != NUMBER_OK)
        return 0;
    unit += strspn(unit, " ");
    bool is_rate = (!*unit || g_str_has_prefix(unit, "Gb/s")) && rate_Gbps >= SLOWEST_LINK_GBPS &&
                   rate_Gbps <= FASTEST_LINK_GBPS;
    return is_rate ? rate_Gbps : 0;
}

/* The file's text, in `buffer`; "" where it cannot be read. */
static const char *read_file(const char *folder, const char *name, char buffer[FILE_BYTES])
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return "";
    ssize_t size = read(fd, buffer, FILE_BYTES);
    close(fd);
    if (size <= 0 || size == FILE_BYTES || memchr(buffer, '\0', (size_t)size))
        return "";
    buffer[size] = '\0';
    return g_strstrip(buffer);
}

static GDir *open_folder(const char *parent, const char *name)
{
    g_autofree char *path = g_build_filename(parent, name, NULL);
    return g_dir_open(path, 0, NULL);
}

/* False where there is no such folder. */
static bool read_counters(const char *parent, const char *folder, Clock clock, GArray *counters)
{
    g_autoptr(GDir) files = open_folder(parent, folder);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        /* `lifespan` says for how long the driver caches the others. */
        if (name[0] == '.' || g_str_equal(name, "lifespan"))
            continue;
        char buffer[FILE_BYTES];
        Counter counter = {.name = g_strconcat(folder, "/", name, NULL)};
        counter.is_readable =
            counter_parse(read_file(parent, counter.name, buffer), &counter.value);
        counter.read_ns = clock.now_ns(clock.data);
        g_array_append_val(counters, counter);
    }
    return files != NULL;
}

static void clear_counter(void *counter)
{
    g_free(((Counter *)counter)->name);
}

static PortReading *read_port(const char *device_path, const char *number_text, Clock clock)
{
    g_autofree char *path = g_build_filename(device_path, "ports", number_text, NULL);
    PortReading *reading = g_new0(PortReading, 1);
    char buffer[FILE_BYTES];
    sysfs_parse_word(read_file(path, "state", buffer), reading->state);
    sysfs_parse_word(read_file(path, "link_layer", buffer), reading->link_layer);
    if (port_reading_is_up(reading))
        reading->link_Gbps = sysfs_parse_rate(read_file(path, "rate", buffer));
    reading->counters = g_array_new(FALSE, FALSE, sizeof(Counter));
    g_array_set_clear_func(reading->counters, clear_counter);
    read_counters(path, "counters", clock, reading->counters);
    read_counters(path, "counters_ext", clock, reading->counters);
    /* Some drivers count for the device as a whole; that goes to its first port. */
    if (!read_counters(path, "hw_counters", clock, reading->counters) &&
        g_str_equal(number_text, "1"))
        read_counters(device_path, "hw_counters", clock, reading->counters);
    g_array_sort(reading->counters, compare_counters);
    return reading;
}

static bool is_wanted(const char *const *patterns, const char *device, const char *number_text)
{
    g_autofree char *port = g_strconcat(device, ":", number_text, NULL);
    for (const char *const *pattern = patterns; pattern && *pattern; pattern++)
        if (g_pattern_match_simple(*pattern, device) || g_pattern_match_simple(*pattern, port))
            return true;
    return !patterns;
}

static int compare_readings(const void *a, const void *b)
{
    return port_reading_compare(*(PortReading *const *)a, *(PortReading *const *)b);
}

GPtrArray *sysfs_read_ports(const char *root, const char *const *patterns, Clock clock)
{
    GPtrArray *readings = g_ptr_array_new();
    g_autofree char *nested = g_build_filename(root, "class", "infiniband", NULL);
    const char *folder = g_file_test(nested, G_FILE_TEST_IS_DIR) ? nested : root;
    g_autoptr(GDir) devices = g_dir_open(folder, 0, NULL);
    for (const char *device; devices && (device = g_dir_read_name(devices));) {
        g_autofree char *path = g_build_filename(folder, device, NULL);
        g_autoptr(GDir) ports = open_folder(path, "ports");
        for (const char *text; ports && (text = g_dir_read_name(ports));) {
            uint64_t number = 0;
            if (!counter_parse(text, &number) || number > UINT32_MAX ||
                (text[0] == '0' && text[1]) || !is_wanted(patterns, device, text))
                continue;
            PortReading *reading = read_port(path, text, clock);
            reading->device = g_strdup(device);
            reading->number = (uint32_t)number;
            g_ptr_array_add(readings, reading);
        }
    }
    g_ptr_array_sort(readings, compare_readings);
    return readings;
}
