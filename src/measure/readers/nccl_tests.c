/* Logs of nccl-tests and rccl-tests, of any release, with one test or several. */
#include <string.h>

#include "measure/readers/nccl_tests_test.h"
#include "measure/readers/reader.h"

enum { MOST_TESTS = 10000, MOST_ROWS = 1000000 };

typedef struct {
    GPtrArray *tests; /* the last is being read */
    char *next_program;
    TestColumns columns;
    bool has_begun_row;
    TestRow begun_row;
    unsigned damaged_rows;
    unsigned rows;
    uint64_t line;
} Log;

static LoggedTest *current(const Log *log)
{
    return log->tests->pdata[log->tests->len - 1];
}

/* The test that a line of a preamble belongs to: a new one, once the last has rows. */
static LoggedTest *opening(Log *log)
{
    if (current(log)->rows->len > 0)
        g_ptr_array_add(log->tests, logged_test_new());
    return current(log);
}

static void take_rank(Log *log, uint32_t rank, const char *host, char *gpu)
{
    LoggedTest *test = opening(log);
    g_hash_table_add(test->ranks, GUINT_TO_POINTER(rank + 1));
    g_hash_table_add(test->hosts, g_strdup(host));
    test->last_rank = MAX(test->last_rank, rank);
    g_free(test->gpu);
    test->gpu = gpu;
}

static void take_row(Log *log, const TestRow *row)
{
    if (row->size_bytes == 0)
        return;
    LoggedTest *test = current(log)->has_ended ? opening(log) : current(log);
    if (test->rows->len == 0) {
        test->line = log->line;
        test->program = g_steal_pointer(&log->next_program);
        test->has_ended = test->has_failed = false;
    }
    test->has_failed |= row->is_wrong;
    g_array_append_vals(test->rows, row, 1);
    log->rows++;
}

static bool take_if_row(Log *log, GStrv words)
{
    TestRow row;
    RowStatus status = test_row_parse(words, log->columns, &row);
    if (status == ROW_ABSENT) {
        if (!log->has_begun_row || !test_row_finish(words, log->columns, &log->begun_row))
            return false;
        log->has_begun_row = false;
        take_row(log, &log->begun_row);
        return true;
    }
    log->damaged_rows += (unsigned)log->has_begun_row + (status == ROW_DAMAGED);
    log->has_begun_row = status == ROW_BEGUN;
    log->begun_row = row;
    if (status == ROW_WHOLE)
        take_row(log, &row);
    return true;
}

static void take_line(Log *log, const char *line)
{
    g_auto(GStrv) words = test_line_words(line);
    uint32_t number = 0;
    const char *host = NULL;
    char *text = NULL;
    if (take_if_row(log, words))
        return;
    if (test_setting_parse(words, "nGpus", &number)) {
        opening(log)->gpus_per_thread = number;
    } else if (test_rank_parse(words, &number, &host, &text)) {
        take_rank(log, number, host, text);
    } else if (test_columns_parse(words, &log->columns)) {
        opening(log);
    } else if (strstr(line, "Out of bounds values") || strstr(line, "Avg bus bandwidth")) {
        current(log)->has_failed |= strstr(line, "FAILED") != NULL;
        current(log)->has_ended = true;
    } else if (strstr(line, "_perf") && !strstr(line, "concluded") && !strstr(line, "NCCL ")) {
        /* A script that lists all its programs on one line names none of the tests. */
        g_free(log->next_program);
        log->next_program = test_program_named(line, true);
    }
}

static bool is_too_long(const Log *log)
{
    return log->tests->len > MOST_TESTS || log->rows > MOST_ROWS;
}

static void start(void *state)
{
    Log *log = state;
    log->tests = g_ptr_array_new_with_free_func((GDestroyNotify)logged_test_free);
    g_ptr_array_add(log->tests, logged_test_new());
}

static void clear(void *state)
{
    Log *log = state;
    g_ptr_array_unref(log->tests);
    g_free(log->next_program);
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    Log *log = state;
    if (is_too_long(log))
        return LINE_OTHER;
    unsigned rows_before = log->rows;
    log->line = reading->place.line;
    take_line(log, line);
    return log->rows > rows_before ? LINE_TAKEN : LINE_OTHER;
}

static bool finish(const Reading *reading, void *state, GError **error)
{
    const Log *log = state;
    const char *source = reading->place.source;
    if (is_too_long(log))
        return fail_at(error, ((Place){source, log->line}),
                       "the log is too long; the limit is %d tests and %d rows", MOST_TESTS,
                       MOST_ROWS);
    unsigned damaged_rows = log->damaged_rows + log->has_begun_row;
    if (damaged_rows > 0)
        notes_add(reading->notes, "%s: %u row%s cut off or mixed with other output skipped", source,
                  damaged_rows, plural(damaged_rows));
    for (guint i = 0; i < log->tests->len; i++) {
        const LoggedTest *test = log->tests->pdata[i];
        if (test->rows->len > 0 && !logged_test_add(test, source, reading->hints, reading->notes,
                                                    reading->measurements, error))
            return false;
    }
    return true;
}

const Reader nccl_tests_reader = {
    .format = "nccl-tests",
    .subject = SUBJECT_COLLECTIVES,
    .state_size = sizeof(Log),
    .start = start,
    .take = take,
    .finish = finish,
    .clear = clear,
    .notes_own_skips = true,
};
