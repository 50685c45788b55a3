/* The input is the text of a sysfs file, a name on the screen, and a log that grows. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "target.h"
#include "watch/records.h"
#include "watch/screen/view.h"

static void read_as_sysfs_file(const char *text)
{
    char word[STATE_BYTES];
    sysfs_parse_word(text, word);
    g_assert(g_str_is_ascii(word) && strlen(word) < STATE_BYTES);
    g_assert(isfinite(sysfs_parse_rate(text)) && sysfs_parse_rate(text) >= 0);
    uint64_t value = 0;
    if (counter_parse(text, &value))
        g_assert(strspn(text, "0123456789") == strlen(text));
}

static int64_t stopped_clock(G_GNUC_UNUSED void *data)
{
    return 0;
}

static void show(const Watch *watch, int width)
{
    g_autofree char *text = view_text(watch, width, width % 2);
    g_assert(g_utf8_validate(text, -1, NULL) && !strchr(text, '\033'));
    json_object_put(records_of_interval(watch));
}

static void follow_as_log(const Platform *platform, const uint8_t *data, size_t size,
                          const char *name)
{
    int ends[2];
    g_assert(pipe(ends) == 0);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup_printf("/dev/fd/%d", ends[0]));
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(Latencies) latencies =
        latencies_new(&platform->allocation, &platform->comm, size % 2 ? 16 : 0, notes);
    g_autoptr(Follower) follower = follower_new(paths, latencies);
    g_autoptr(Monitor) monitor = monitor_new((MonitorOptions){"", .clock = {stopped_clock}});
    Watch watch = {monitor, NULL, follower, NULL, notes, name, 1, 1};
    for (size_t done = 0, part = size / 3 + 1; done < size; done += part) {
        g_assert(write(ends[1], data + done, MIN(part, size - done)) > 0);
        g_assert(watch_sample(&watch, NULL));
    }
    show(&watch, (int)(size % 150));
    close(ends[0]);
    close(ends[1]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A third of the input has to fit in a pipe. */
    enum { MOST_BYTES = 60000 };
    static JobSpec spec;
    static Platform platform;
    if (!platform.comm.cluster) {
        job_spec_init(&spec);
        g_assert(platform_load(&spec, NULL, &platform, NULL));
    }
    g_autofree char *text = g_strndup((const char *)data, size);
    read_as_sysfs_file(text);
    follow_as_log(&platform, data, MIN(size, MOST_BYTES), text);
    return 0;
}
