#include "measure/readers/nccl_tests_test.h"

#include <inttypes.h>
#include <math.h>

#include "base/bounds.h"
#include "base/number.h"

/* Out of place and in place do the same work, so this much between them is a stall. */
#define SPIKE_RATIO 2.0

LoggedTest *logged_test_new(void)
{
    LoggedTest *test = g_new0(LoggedTest, 1);
    test->ranks = g_hash_table_new(NULL, NULL);
    test->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    test->rows = g_array_new(FALSE, FALSE, sizeof(TestRow));
    return test;
}

void logged_test_free(LoggedTest *test)
{
    g_free(test->program);
    g_free(test->gpu);
    g_hash_table_unref(test->ranks);
    g_hash_table_unref(test->hosts);
    g_array_unref(test->rows);
    g_free(test);
}

/* The row whose bandwidths have the most digits. */
static const TestRow *fastest_row(const LoggedTest *test)
{
    const TestRow *fastest = &g_array_index(test->rows, TestRow, 0);
    for (guint i = 1; i < test->rows->len; i++)
        if (g_array_index(test->rows, TestRow, i).algbw_GBps > fastest->algbw_GBps)
            fastest = &g_array_index(test->rows, TestRow, i);
    return fastest;
}

/* busbw over algbw depends on the collective and the ranks alone, and so checks both. */
static bool fits_bandwidths(const LoggedTest *test, CollectiveKind kind, uint32_t ranks)
{
    const TestRow *row = fastest_row(test);
    return fabs(row->algbw_GBps * collective_bus_factor(kind, ranks) - row->busbw_GBps) < 0.021;
}

static bool fits_columns(const TestRow *row, CollectiveKind kind)
{
    bool reduces = kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_REDUCE_SCATTER ||
                   kind == COLLECTIVE_REDUCE;
    bool is_rooted = kind == COLLECTIVE_BROADCAST || kind == COLLECTIVE_REDUCE;
    if (row->in_place_unchecked)
        return !collective_is_tuned(kind);
    return row->is_rooted == is_rooted && (kind == COLLECTIVE_SENDRECV || row->reduces == reduces);
}

/* The one collective that could have printed these rows, or none. */
static CollectiveKind infer_kind(const LoggedTest *test, uint32_t ranks)
{
    CollectiveKind found = COLLECTIVE_NONE;
    for (CollectiveKind kind = COLLECTIVE_NONE + 1; kind < COLLECTIVE_COUNT; kind++) {
        if (!fits_bandwidths(test, kind, ranks) || !fits_columns(fastest_row(test), kind))
            continue;
        if (found != COLLECTIVE_NONE)
            return COLLECTIVE_NONE;
        found = kind;
    }
    return found;
}

/* The count in a name such as all_reduce_2n_16r.log or nodes2-gpus16.txt; 0 if there is none. */
static uint32_t count_in_name(const char *name, const char *units)
{
    g_autofree char *pattern = g_strdup_printf(
        "(?<![a-z0-9])(?|([0-9]{1,8})(?:%s)(?![a-z])|(?:%s)[-_=]?([0-9]{1,8})(?![a-z0-9]))", units,
        units);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *digits =
        g_regex_match(regex, name, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    uint64_t count = 0;
    return digits && number_parse_whole(digits, LIMIT_GPUS, &count) == NUMBER_OK ? (uint32_t)count
                                                                                 : 0;
}

static bool find_shape(const LoggedTest *test, Place place, const MeasureHints *hints,
                       uint32_t *ranks, uint32_t *nodes, GError **error)
{
    /* People often cut the list of ranks short, and then it shows neither count. */
    guint listed = g_hash_table_size(test->ranks);
    if (listed > 1 && listed == test->last_rank + 1 && (!hints->ranks || hints->ranks <= listed)) {
        *ranks = listed;
        *nodes = hints->nodes ? hints->nodes : g_hash_table_size(test->hosts);
    } else {
        g_autofree char *name = g_path_get_basename(place.source);
        *nodes = hints->nodes ? hints->nodes : count_in_name(name, "nodes?|n");
        *ranks = hints->ranks ? hints->ranks : count_in_name(name, "ranks?|gpus?|r");
        if (*ranks == 0 && hints->nodes)
            *ranks = (uint32_t)MIN((uint64_t)*nodes * hints->ranks_per_node, LIMIT_GPUS);
        if (*nodes == 0)
            *nodes = (*ranks + hints->ranks_per_node - 1) / hints->ranks_per_node;
    }
    if (*ranks < 2)
        return fail_at(error, place,
                       "neither the log nor its name shows a group of two ranks or more; expected "
                       "--ranks N, and --nodes N where the nodes were not full");
    if (*nodes > *ranks)
        return fail_at(error, place, "%u ranks cannot be on %u nodes; expected fewer --nodes",
                       *ranks, *nodes);
    return true;
}

static bool find_kind(const LoggedTest *test, const char *program, uint32_t ranks, Place place,
                      const MeasureHints *hints, CollectiveKind *kind, GError **error)
{
    *kind = program ? collective_from_name(program) : hints->kind;
    if (*kind == COLLECTIVE_NONE)
        *kind = infer_kind(test, ranks);
    if (*kind == COLLECTIVE_NONE)
        return fail_at(error, place,
                       "neither the log nor its name shows which collective this is; expected "
                       "--collective NAME");
    if (!fits_bandwidths(test, *kind, ranks))
        return fail_at(error, place,
                       "busbw is %.3f times algbw here, but %s on %u ranks gives %.3f; expected "
                       "the true --collective and --ranks",
                       fastest_row(test)->busbw_GBps / MAX(fastest_row(test)->algbw_GBps, 0.01),
                       collective_names[*kind], ranks, collective_bus_factor(*kind, ranks));
    return true;
}

static void add_points(const LoggedTest *test, Series *series)
{
    series->gpus_per_thread = MAX(test->gpus_per_thread, 1);
    for (guint i = 0; i < test->rows->len; i++) {
        const TestRow *row = &g_array_index(test->rows, TestRow, i);
        bool is_spike = collective_is_tuned(series->kind) && row->in_place_us > 0 &&
                        row->time_us > SPIKE_RATIO * row->in_place_us;
        g_array_append_vals(series->points, &(Timing){row->size_bytes, row->time_us, 1, is_spike},
                            1);
    }
}

bool logged_test_add(const LoggedTest *test, const char *source, const MeasureHints *hints,
                     Notes *notes, Measurements *measurements, GError **error)
{
    Place place = {source, test->line};
    g_autofree char *name = g_path_get_basename(source);
    g_autofree char *program = test->program ? g_strdup(test->program)
                               : hints->kind ? NULL
                                             : test_program_named(name, false);
    if (program && collective_from_name(program) == COLLECTIVE_NONE) {
        notes_add(notes, "%s: the %s test is skipped, as stepsim does not model it", source,
                  program);
        return true;
    }
    uint32_t ranks = 0;
    uint32_t nodes = 0;
    CollectiveKind kind = COLLECTIVE_NONE;
    if (!find_shape(test, place, hints, &ranks, &nodes, error) ||
        !find_kind(test, program, ranks, place, hints, &kind, error))
        return false;
    if (test->has_failed)
        notes_add(notes,
                  "%s:%" PRIu64 ": %s FAILED its check of the values, so do not trust its times",
                  source, test->line, collective_names[kind]);
    if (!test->has_ended)
        notes_add(notes,
                  "%s:%" PRIu64 ": %s has no summary line, so it may have died; its %u size%s used",
                  source, test->line, collective_names[kind], test->rows->len,
                  test->rows->len == 1 ? " is" : "s are");
    if (test->gpu && *test->gpu && !measurements->gpu)
        measurements->gpu = g_strdup(test->gpu);
    add_points(test, series_list_get(measurements->series, source, kind, ranks, nodes));
    return true;
}
