#include "measure/readers/nccl_tests_test.h"

#include <inttypes.h>
#include <math.h>

#include "base/bounds.h"
#include "base/whole.h"

/* Out of place and in place do the same work, so this much between them is a stall. */
#define SPIKE_RATIO 2.0

LoggedTest *logged_test_new(void)
{
    LoggedTest *test = g_new0(LoggedTest, 1);
    test->listed = g_array_new(FALSE, FALSE, sizeof(ListedRank));
    test->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    test->rows = g_array_new(FALSE, FALSE, sizeof(TestRow));
    return test;
}

void logged_test_free(LoggedTest *test)
{
    g_free(test->program);
    g_free(test->gpu);
    g_array_unref(test->listed);
    nccl_settings_clear(&test->settings);
    g_hash_table_unref(test->hosts);
    g_array_unref(test->rows);
    g_free(test);
}

void logged_test_list(LoggedTest *test, const RankLine *line)
{
    if (!g_hash_table_contains(test->hosts, line->host))
        g_hash_table_insert(test->hosts, g_strdup(line->host),
                            GUINT_TO_POINTER(g_hash_table_size(test->hosts)));
    const ListedRank listed = {line->rank, line->group,
                               GPOINTER_TO_UINT(g_hash_table_lookup(test->hosts, line->host))};
    g_array_append_val(test->listed, listed);
    g_free(test->gpu);
    test->gpu = line->gpu;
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
    if (kind == COLLECTIVE_SENDRECV)
        return !row->is_rooted && !row->in_place_checked;
    return row->is_rooted == is_rooted && row->reduces == reduces;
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

/* Whether the rows could be of that many ranks, and of `kind` unless that is none. */
static bool could_be_of(const LoggedTest *test, CollectiveKind kind, uint32_t ranks)
{
    for (CollectiveKind tried = COLLECTIVE_NONE + 1; tried < COLLECTIVE_COUNT; tried++)
        if ((kind ? tried == kind : fits_columns(fastest_row(test), tried)) &&
            fits_bandwidths(test, tried, ranks))
            return true;
    return false;
}

/* By the flags, and then by the file's name. */
static TestShape unlisted_shape(const LoggedTest *test, CollectiveKind kind, const char *name,
                                const MeasureHints *hints)
{
    const TestRow *row = fastest_row(test);
    TestShape named = shape_from_name(name, fabs(row->busbw_GBps - row->algbw_GBps) > 0.1);
    TestShape job = {hints->ranks ? hints->ranks : named.ranks,
                     hints->nodes ? hints->nodes : named.nodes};
    if (job.ranks == 0 && hints->nodes)
        job.ranks = (uint32_t)MIN((uint64_t)job.nodes * hints->ranks_per_node, LIMIT_GPUS);
    if (job.nodes == 0)
        job.nodes = divide_up(job.ranks, hints->ranks_per_node);
    if (job.ranks < 2)
        return job;
    TestShape group = shape_from_split(job, MAX(test->gpus_per_thread, 1), &test->settings);
    return group.groups > 1 && group.ranks > 1 && could_be_of(test, kind, group.ranks) ? group
                                                                                       : job;
}

/* The log is believed, unless the flags and the bandwidths agree that its list was cut short. */
static TestShape choose_shape(const LoggedTest *test, CollectiveKind kind, const char *source,
                              const MeasureHints *hints, Notes *notes)
{
    g_autofree char *name = g_path_get_basename(source);
    TestShape listed = shape_from_list(test->listed);
    if (listed.ranks == 0)
        return unlisted_shape(test, kind, name, hints);
    bool is_one_group = listed.groups == 1 && listed.copies == 1;
    const char *flag = !hints->are_ranks_gpus ? "--ranks" : hints->nodes ? "--nodes" : "--gpus";
    if (hints->ranks > listed.ranks && is_one_group && could_be_of(test, kind, hints->ranks)) {
        notes_add(notes, "%s lists %u ranks, but %s gives %u; its list is taken as cut short",
                  source, listed.ranks, flag, hints->ranks);
        return unlisted_shape(test, kind, name, hints);
    }
    bool are_ranks_other = hints->ranks && hints->ranks != listed.ranks;
    if (hints->nodes && hints->nodes != listed.nodes && is_one_group &&
        hints->ranks <= listed.ranks) {
        notes_add(notes, "%s lists %u host%s, but --nodes gives %u, which is used", source,
                  listed.nodes, plural(listed.nodes), hints->nodes);
        listed.nodes = hints->nodes;
    } else if (are_ranks_other || (hints->nodes && hints->nodes != listed.nodes)) {
        notes_add(notes, "%s has no effect on %s, which lists a group of %u ranks on %u node%s",
                  are_ranks_other ? flag : "--nodes", source, listed.ranks, listed.nodes,
                  plural(listed.nodes));
    }
    return listed;
}

static bool check_shape(TestShape shape, Place place, GError **error)
{
    if (shape.ranks < 2)
        return fail_at(error, place,
                       "neither the log nor its name shows a group of two ranks or more; expected "
                       "--ranks N, and --nodes N where the nodes were not full");
    if (shape.nodes > shape.ranks)
        return fail_at(error, place, "%u ranks cannot be on %u nodes; expected fewer --nodes",
                       shape.ranks, shape.nodes);
    return true;
}

static void note_shape(TestShape shape, const char *source, Notes *notes)
{
    if (shape.groups > 1)
        notes_add(notes, "%s: %u groups ran at once, and its figures are those of %s, of %u ranks",
                  source, shape.groups, shape.is_uneven ? "the first" : "one", shape.ranks);
    if (shape.copies > 1)
        notes_add(notes,
                  "%s lists its %u ranks %u times, and is read as that many separate runs; a "
                  "build without MPI=1 does so under a launcher",
                  source, shape.ranks * shape.groups, shape.copies);
}

/* The series is named for what the log says; a flag that was typed decides its prediction. */
static Series *series_for(const LoggedTest *test, Series wanted, const MeasureHints *hints,
                          Notes *notes, GPtrArray *list)
{
    wanted.filter = nccl_settings_filter(&test->settings, wanted.source, notes);
    g_autofree char *forced = wanted.forced = pair_filter_describe(&wanted.filter, wanted.kind);
    bool yields_algorithms = hints->has_algo && wanted.filter.algorithms.is_stated[wanted.kind];
    bool yields_protocols = hints->has_proto && wanted.filter.protocols.is_stated[wanted.kind];
    if (forced && (yields_algorithms || yields_protocols))
        notes_add(notes, "%s ran with %s, but is predicted by --%s", wanted.source, forced,
                  yields_algorithms ? "algo" : "proto");
    else if (forced)
        notes_add(notes, "%s ran with %s, and is predicted so", wanted.source, forced);
    if (yields_algorithms)
        wanted.filter.algorithms = (NameFilter){0};
    if (yields_protocols)
        wanted.filter.protocols = (NameFilter){0};
    return series_list_get(list, &wanted);
}

/* Where `kind` is none, the rows decide it. */
static bool settle_kind(const LoggedTest *test, uint32_t ranks, Place place, CollectiveKind *kind,
                        GError **error)
{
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

static bool has_failed(const LoggedTest *test)
{
    for (guint i = 0; i < test->rows->len; i++)
        if (g_array_index(test->rows, TestRow, i).is_wrong)
            return true;
    return test->has_failed;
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
    CollectiveKind kind = program ? collective_from_name(program) : hints->kind;
    TestShape shape = choose_shape(test, kind, source, hints, notes);
    if (!check_shape(shape, place, error) || !settle_kind(test, shape.ranks, place, &kind, error))
        return false;
    note_shape(shape, source, notes);
    if (hints->kind && hints->kind != kind)
        notes_add(notes, "--collective has no effect on %s, which names %s", source,
                  collective_names[kind]);
    if (has_failed(test))
        notes_add(notes,
                  "%s:%" PRIu64 ": %s FAILED its check of the values, so do not trust its times",
                  source, test->line, collective_names[kind]);
    if (test->endings == 0)
        notes_add(notes,
                  "%s:%" PRIu64 ": %s has no summary line, so it may have died; its %u size%s used",
                  source, test->line, collective_names[kind], test->rows->len,
                  test->rows->len == 1 ? " is" : "s are");
    if (test->gpu && *test->gpu && !measurements->gpu)
        measurements->gpu = g_strdup(test->gpu);
    g_autofree char *file = g_strdup(source);
    const Series wanted = {file, kind, shape.ranks, shape.nodes};
    add_points(test, series_for(test, wanted, hints, notes, measurements->series));
    return true;
}
