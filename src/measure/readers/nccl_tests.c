/* Logs of nccl-tests and rccl-tests, of any release, with one test or several. */
#include <string.h>

#include "measure/readers/nccl_tests_test.h"
#include "measure/readers/reader.h"

enum { MOST_TESTS = 10000 };

typedef struct {
    GPtrArray *tests; /* the last is being read */
    char *next_program;
    NcclSettings command;  /* for the next test alone */
    NcclSettings exported; /* for all later ones */
    bool has_command;
    bool is_in_command; /* the last line ended in a backslash */
    TestColumns columns;
    bool has_begun_row;
    TestRow begun_row;
    unsigned damaged_rows;
    unsigned coarse_rows;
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

/* Copies of a program print side by side, so one's heading or rows may follow another's end. */
static bool has_running_copies(const LoggedTest *test)
{
    uint32_t copies = test->rows->len > 0 ? listed_copies(test->listed) : 1;
    return copies > 1 && test->endings < copies;
}

/* Rows that follow a summary with no heading of their own are of the same ranks. */
static LoggedTest *resume(Log *log)
{
    LoggedTest *last = current(log);
    LoggedTest *test = has_running_copies(last) ? last : opening(log);
    if (test != last && !log->has_command) {
        g_array_unref(test->listed);
        test->listed = g_array_copy(last->listed);
    }
    return test;
}

static void take_row(Log *log, const TestRow *row)
{
    if (row->size_bytes == 0)
        return;
    LoggedTest *test = current(log)->endings > 0 ? resume(log) : current(log);
    if (test->rows->len == 0) {
        test->line = log->line;
        test->program = g_steal_pointer(&log->next_program);
        test->endings = 0;
        test->has_failed = false;
        nccl_settings_complete(&test->settings, &log->command);
        nccl_settings_complete(&test->settings, &log->exported);
        nccl_settings_clear(&log->command);
        log->has_command = false;
    }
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
    log->coarse_rows += status == ROW_COARSE;
    log->has_begun_row = status == ROW_BEGUN;
    log->begun_row = row;
    if (status == ROW_WHOLE)
        take_row(log, &row);
    return true;
}

static bool starts_command(const char *line)
{
    return (strstr(line, "mpirun ") || strstr(line, "mpiexec ") || strstr(line, "srun ")) &&
           !strstr(line, "NCCL INFO");
}

/* What NCCL reports is of the running test; a command's variables are of the test that it starts;
 * any others hold until they are changed. */
static void take_settings(Log *log, const char *line)
{
    /* A command before this one gave no rows. */
    if (starts_command(line) && !log->is_in_command && log->has_command)
        nccl_settings_clear(&log->command);
    log->has_command |= starts_command(line);
    bool goes_on = g_str_has_suffix(line, "\\");
    bool is_command =
        log->is_in_command || goes_on || starts_command(line) || strstr(line, "_perf");
    bool is_exported = strstr(line, "export NCCL_") != NULL;
    log->is_in_command = goes_on;
    if (!strstr(line, "NCCL_") || (is_exported && line[strspn(line, " \t")] == '#'))
        return;
    if (strstr(line, "set by environment"))
        nccl_settings_scan(current(log)->endings ? &log->command : &current(log)->settings, line);
    else if (!strstr(line, "NCCL INFO") && !strstr(line, "NCCL WARN"))
        nccl_settings_scan(is_command && !is_exported ? &log->command : &log->exported, line);
}

static void take_line(Log *log, const char *line)
{
    g_auto(GStrv) words = test_line_words(line);
    uint32_t number = 0;
    RankLine rank;
    take_settings(log, line);
    if (take_if_row(log, words))
        return;
    if (test_setting_parse(words, "nGpus", &number)) {
        opening(log)->gpus_per_thread = number;
    } else if (test_rank_parse(words, &rank)) {
        logged_test_list(opening(log), &rank);
    } else if (test_columns_parse(words, &log->columns)) {
        if (!has_running_copies(current(log)))
            opening(log);
    } else if (strstr(line, "Out of bounds values")) {
        current(log)->has_failed |= strstr(line, "FAILED") != NULL;
        current(log)->endings++;
    } else if (strstr(line, "Avg bus bandwidth")) {
        current(log)->has_failed |= strstr(line, "FAILED") != NULL;
        current(log)->endings = MAX(current(log)->endings, 1);
    } else if (strstr(line, " | ") && !strstr(line, "_perf")) {
        nccl_settings_scan_matrix(&current(log)->settings, words);
    } else if (strstr(line, "_perf") && !strstr(line, "concluded") && !strstr(line, "NCCL ")) {
        /* A script that lists all its programs on one line names none of the tests. */
        g_free(log->next_program);
        log->next_program = test_program_named(line, true);
    }
}

static bool is_too_long(const Log *log)
{
    return log->tests->len > MOST_TESTS || log->rows > LIMIT_TEST_ROWS;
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
    nccl_settings_clear(&log->command);
    nccl_settings_clear(&log->exported);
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
                       LIMIT_TEST_ROWS);
    unsigned damaged_rows = log->damaged_rows + log->has_begun_row;
    if (damaged_rows > 0)
        notes_add(reading->notes, "%s: %u row%s cut off or mixed with other output skipped", source,
                  damaged_rows, plural(damaged_rows));
    if (log->coarse_rows > 0)
        notes_add(reading->notes,
                  "%s: %u row%s skipped: cputime is not the GPU's time, and their algbw has too "
                  "few digits to give it; run without -C 1",
                  source, log->coarse_rows, plural(log->coarse_rows));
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
