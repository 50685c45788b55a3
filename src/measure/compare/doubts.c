#include "measure/compare/doubts.h"

#include <string.h>

#include "base/units.h"
#include "measure/compare/series_cost.h"

#define UNLIKE_RATIO 1.15
#define SLOW_RATIO 2.0
#define SLOW_PEAK_RATIO 1.6

static void note_health(const Series *series, const Comm *asked, Notes *notes)
{
    enum { FEW = 2 };
    const Cluster *cluster = asked->cluster;
    const Comm comm = {
        .cluster = cluster, .model = COMM_FITTED, .filter = asked->filter, .wiring = asked->wiring};
    GroupShape shape;
    if (!series_shape(series, &comm, &shape, NULL) || !series_is_served(series, shape, &comm))
        return;
    unsigned spikes = 0;
    unsigned slow = 0;
    double ratio = 0;
    const Timing *point = NULL;
    for (guint i = 0; i < series->points->len; i++) {
        point = &g_array_index(series->points, Timing, i);
        ratio = point->time_us / series_predict_us(series, shape, point, &comm, NULL);
        spikes += point->is_spike;
        slow += size_class(point->size_bytes) == SIZES_LARGE && ratio > SLOW_RATIO;
    }
    g_autofree char *test = g_strdup_printf("%s: %s on %u ranks", series->source,
                                            collective_names[series->kind], series->ranks);
    if (point && size_class(point->size_bytes) == SIZES_LARGE && ratio > SLOW_PEAK_RATIO)
        notes_add(notes,
                  "%s looks unhealthy: at %s it takes %.1f times what %s should; check the links "
                  "and --cluster",
                  test, units_format_bytes(point->size_bytes).text, ratio, cluster->name);
    else if (slow >= FEW || spikes > FEW)
        notes_add(notes, "%s looks unhealthy: it stalls at %u of its sizes", test,
                  MAX(slow, spikes));
    else if (spikes > 0)
        notes_add(notes, "%s has %u spike%s, which no fit follows", test, spikes, plural(spikes));
}

/* Tests that a log does not tell apart are joined, which is right only if they are repeats. */
static void note_unlike_repeats(const Series *series, Notes *notes)
{
    const Timing *largest = &g_array_index(series->points, Timing, series->points->len - 1);
    if (largest->most_us > UNLIKE_RATIO * largest->least_us &&
        size_class(largest->size_bytes) == SIZES_LARGE)
        notes_add(notes,
                  "%s: the %u times of %s at %s differ by %.0f%%, and their median is used; if "
                  "their settings differ, give each test a file",
                  series->source, largest->count, collective_names[series->kind],
                  units_format_bytes(largest->size_bytes).text,
                  100 * (largest->most_us / largest->least_us - 1));
}

void measurements_note_doubts(const Measurements *measurements, const Comm *comm, Notes *notes)
{
    const Cluster *cluster = comm->cluster;
    /* "a100-80g" is in "NVIDIA A100-SXM4-80GB" as far as its first dash. */
    g_autofree char *model = g_strndup(cluster->gpu.name, strcspn(cluster->gpu.name, "-"));
    g_autofree char *logged = measurements->gpu ? g_ascii_strdown(measurements->gpu, -1) : NULL;
    if (logged && strpbrk(logged, "0123456789") && !strstr(logged, model))
        notes_add(notes, "the logs name the GPU %s, but %s has %s; choose with --cluster",
                  measurements->gpu, cluster->name, cluster->gpu.name);
    for (guint i = 0; i < measurements->series->len; i++) {
        const Series *series = measurements->series->pdata[i];
        if (series->log_format)
            continue;
        note_health(series, comm, notes);
        note_unlike_repeats(series, notes);
    }
}
