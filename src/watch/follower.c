#include "watch/follower.h"

#include <string.h>
#include <sys/stat.h>

#include "base/units.h"
#include "measure/readers/call_line.h"
#include "measure/readers/readers.h"

/* Enough for a backlog, and yet an end where a pipe has none. */
enum { FIRST_READS = 100 };

typedef struct {
    Follower *follower;
    char *path;
    Tail *tail;
    CallLineState state;
    bool has_other_lines;
    GString *kept; /* those lines, of a pipe, which cannot be read twice; otherwise NULL */
} Log;

/* CollTrace names no rank, but the prefix of its lines tells hosts apart. */
static uint32_t reporter_of(const Log *log, const CallRecord *record, char *line)
{
    if (record->rank != NO_RANK)
        return record->rank;
    char *prefix_end = strstr(line, "coll_id");
    if (prefix_end)
        *prefix_end = '\0';
    return g_str_hash(line) ^ g_str_hash(log->path);
}

static void keep_other_line(Log *log, const char *line)
{
    if (!log->has_other_lines &&
        (g_str_equal(log->path, "-") || !g_file_test(log->path, G_FILE_TEST_IS_REGULAR)))
        log->kept = g_string_new(NULL);
    log->has_other_lines = true;
    log->follower->other_count++;
    if (log->kept && log->kept->len <= FOLLOWER_TRAINING_BYTES)
        g_string_append_c(g_string_append(log->kept, line), '\n');
}

static void take_line(char *line, void *data)
{
    Log *log = data;
    Follower *follower = log->follower;
    follower->line_count++;
    if (!line)
        return;
    log_strip_colour(line);
    CallRecord record;
    LineKind kind = call_line_parse(&log->state, line, &record);
    follower->damaged_count += kind == LINE_DAMAGED;
    if (kind == LINE_OTHER)
        keep_other_line(log, line);
    if (kind != LINE_TAKEN)
        return;
    latencies_add(follower->latencies, &record, reporter_of(log, &record, line));
    if (log->state.is_cpu_timed)
        notes_add(follower->latencies->notes,
                  "Inspector timed some calls on the host, which is less exact than on the GPU");
}

static void free_log(void *data)
{
    Log *log = data;
    tail_free(log->tail);
    if (log->kept)
        g_string_free(log->kept, TRUE);
    g_free(log->path);
    g_free(log);
}

static gboolean has_path(const void *log, const void *path)
{
    return g_str_equal(((const Log *)log)->path, path);
}

static void add_log(Follower *follower, const char *path)
{
    if (g_ptr_array_find_with_equal_func(follower->logs, path, has_path, NULL))
        return;
    if (follower->logs->len == FOLLOWER_FILES) {
        notes_add(follower->latencies->notes, "only %d of the logs are followed", FOLLOWER_FILES);
        return;
    }
    Log *log = g_new0(Log, 1);
    *log = (Log){follower, g_strdup(path), tail_new(path, take_line, log)};
    g_ptr_array_add(follower->logs, log);
}

static bool is_recorded(const char *path)
{
    return g_str_has_suffix(path, RECORD_FILE_SUFFIX);
}

static void scan_folder(Follower *follower, const char *folder, GDir *files, GPtrArray *recorded)
{
    /* Until it was made, the folder was taken for a file. */
    guint index = 0;
    if (g_ptr_array_find_with_equal_func(follower->logs, folder, has_path, &index))
        g_ptr_array_remove_index(follower->logs, index);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (is_recorded(name))
            g_ptr_array_add(recorded, g_steal_pointer(&path));
        else if ((g_str_has_suffix(name, ".log") || g_str_has_suffix(name, ".jsonl")) &&
                 g_file_test(path, G_FILE_TEST_IS_REGULAR))
            add_log(follower, path);
    }
}

void follower_scan(Follower *follower)
{
    g_autoptr(GPtrArray) recorded = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < follower->paths->len; i++) {
        const char *path = follower->paths->pdata[i];
        g_autoptr(GDir) files = g_dir_open(path, 0, NULL);
        if (files)
            scan_folder(follower, path, files, recorded);
        else if (is_recorded(path))
            g_ptr_array_add(recorded, g_strdup(path));
        else
            add_log(follower, path);
    }
    recorded_job_scan(follower->recorded, recorded);
}

bool follower_read(Follower *follower)
{
    bool has_read = recorded_job_read(follower->recorded);
    for (guint i = 0; i < follower->logs->len; i++)
        has_read |= tail_read(((Log *)follower->logs->pdata[i])->tail);
    return has_read;
}

Follower *follower_new(GPtrArray *paths, Latencies *latencies)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){latencies, paths, g_ptr_array_new_with_free_func(free_log),
                           .recorded = recorded_job_new(latencies)};
    follower_scan(follower);
    for (int reads = 0; reads < FIRST_READS && follower_read(follower);)
        reads++;
    for (guint i = 0; i < follower->logs->len; i++)
        if (tail_has_skipped_start(((Log *)follower->logs->pdata[i])->tail))
            notes_add(latencies->notes,
                      "the calls of a long log are read from its last %d MiB; `stepsim compare` "
                      "reads them all",
                      TAIL_BACKLOG_BYTES >> 20);
    return follower;
}

void follower_free(Follower *follower)
{
    g_ptr_array_unref(follower->logs);
    recorded_job_free(follower->recorded);
    g_free(follower);
}

char *follower_problem(const Follower *follower)
{
    for (guint i = 0; i < follower->logs->len; i++) {
        const Log *log = follower->logs->pdata[i];
        if (tail_problem(log->tail))
            return g_strdup_printf("waiting for %s: %s", log->path, tail_problem(log->tail));
    }
    return NULL;
}

static uint64_t size_bytes_of(const Log *log)
{
    struct stat status;
    if (log->kept)
        return log->kept->len;
    return stat(log->path, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

static void measure_log(const Log *log, Notes *notes, Measurements *measurements)
{
    g_autoptr(TextReader) text = log->kept
                                     ? text_reader_new(log->path, log->kept->str, log->kept->len)
                                     : text_reader_open(log->path, NULL, NULL);
    GPtrArray *runs = measurements->steps;
    guint before = runs->len;
    /* A log in which nothing is found may have more to come. */
    if (text)
        readers_read(text, &(MeasureHints){0}, notes, measurements, NULL);
    if (runs->len > before + 1)
        g_ptr_array_remove_range(runs, before, runs->len - before - 1);
}

Measurements *follower_measure(const Follower *follower, Notes *notes)
{
    Measurements *measurements = measurements_new();
    uint64_t room_bytes = FOLLOWER_TRAINING_BYTES;
    for (guint i = 0; i < follower->logs->len; i++) {
        const Log *log = follower->logs->pdata[i];
        uint64_t size_bytes = log->has_other_lines ? size_bytes_of(log) : 0;
        if (size_bytes > room_bytes) {
            notes_add(follower->latencies->notes,
                      "steps are looked for in at most %d MiB of logs, so %s is left out",
                      FOLLOWER_TRAINING_BYTES >> 20, log->path);
        } else if (size_bytes > 0) {
            room_bytes -= size_bytes;
            measure_log(log, notes, measurements);
        }
    }
    return measurements;
}

void follower_add_last_notes(const Follower *follower, bool has_steps)
{
    Notes *notes = follower->latencies->notes;
    for (guint i = 0; i < follower->logs->len; i++) {
        const Log *log = follower->logs->pdata[i];
        if (tail_has_open_line(log->tail))
            notes_add(notes, "%s: the last line has no end yet, and was not read", log->path);
    }
    recorded_job_add_last_notes(follower->recorded);
    if (follower_damaged_count(follower) > 0)
        notes_add(notes, "skipped %s line%s of the log, cut off or mixed with other output",
                  units_format_count(follower_damaged_count(follower)).text,
                  plural(follower_damaged_count(follower)));
    if (follower->latencies->rows->len == 0 && !has_steps && follower->recorded->line_count == 0)
        notes_add(
            notes,
            "the log has no CollTrace or Inspector record in %s line%s, nor a training step; set "
            "RCCL_LATENCY_PROFILER=1 NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=COLL, or load "
            "Inspector with NCCL_INSPECTOR_DUMP_THREAD_INTERVAL_MICROSECONDS=500",
            units_format_count(follower->line_count).text, plural(follower->line_count));
}
