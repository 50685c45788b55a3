#include "watch/recorded_job.h"

#include "measure/join/hangs.h"
#include "measure/join/recorded.h"
#include "measure/readers/recorded_files.h"
#include "watch/tail.h"

/* Two parts, since the newest may have only just begun. */
enum { FIRST_PARTS = 2, SETTLING_INTERVALS = 3, MOST_WAITING_CALLS = 500000 };

typedef struct {
    RecordedJob *job;
    char *name;
    RecordedStream *stream;
    Tail *tail;   /* of the part that is being read */
    GQueue parts; /* of char *: the paths of those that follow */
    uint32_t next_part;
    bool has_more;
} Process;

static void free_process(void *data)
{
    Process *process = data;
    g_clear_pointer(&process->tail, tail_free);
    g_queue_clear_full(&process->parts, g_free);
    recorded_stream_free(process->stream);
    g_free(process->name);
    g_free(process);
}

static void start_job(RecordedJob *job)
{
    job->hangs = g_ptr_array_new();
    job->standings = standings_new();
    job->log = call_log_new(RECORDED_FORMAT);
    job->processes = g_ptr_array_new_with_free_func(free_process);
    job->unjoined = 0;
}

static void clear_job(RecordedJob *job)
{
    g_ptr_array_unref(job->hangs);
    g_ptr_array_unref(job->processes);
    call_log_free(job->log);
    standings_free(job->standings);
}

RecordedJob *recorded_job_new(Latencies *latencies)
{
    RecordedJob *job = g_new(RecordedJob, 1);
    *job = (RecordedJob){latencies, G_MAXDOUBLE,
                         .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    start_job(job);
    return job;
}

void recorded_job_free(RecordedJob *job)
{
    clear_job(job);
    g_hash_table_unref(job->paths);
    g_free(job);
}

static void take_line(char *line, void *data)
{
    Process *process = data;
    process->job->line_count++;
    process->job->damaged_count +=
        !line || recorded_stream_take(process->stream, line) == LINE_DAMAGED;
}

/* A file whose first line is not whole yet is looked at again. */
static void note_unreadable(RecordedJob *job, const char *path)
{
    g_autoptr(TextReader) text = text_reader_open(path, NULL, NULL);
    g_autoptr(RecordedStream) stream = recorded_stream_new(job->standings, job->log, path);
    char *line = NULL;
    if (!text || text_reader_line(text, &line, NULL) != READ_ITEM)
        return;
    g_autofree char *first = g_strdup(line);
    if (text_reader_line(text, &line, NULL) == READ_END)
        return;
    bool is_taken = recorded_stream_take(stream, first) == LINE_KNOWN;
    const char *problem = recorded_stream_problem(stream);
    if (is_taken)
        return;
    notes_add(job->latencies->notes, "skipped %s:1: %s", path,
              problem ? problem : "these are no recorded calls");
    g_hash_table_add(job->paths, g_strdup(path));
}

static Process *add_process(RecordedJob *job, const RecordedFile *file)
{
    Process *process = g_new(Process, 1);
    *process =
        (Process){job, g_strdup(file->process),
                  recorded_stream_new(job->standings, job->log, RECORDED_FORMAT), .has_more = true};
    g_ptr_array_add(job->processes, process);
    return process;
}

/* The followed processes by name, after a fresh start if none of them is among the files. */
static GHashTable *index_processes(RecordedJob *job, const GPtrArray *files)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < job->processes->len; i++)
        g_hash_table_insert(by_name, ((Process *)job->processes->pdata[i])->name,
                            job->processes->pdata[i]);
    bool has_any = false;
    for (guint i = 0; i < files->len; i++) {
        const char *name = ((const RecordedFile *)files->pdata[i])->process;
        if (name && g_hash_table_contains(by_name, name))
            return by_name;
        has_any |= name != NULL;
    }
    if (has_any) {
        if (job->processes->len > 0)
            g_ptr_array_set_size(job->latencies->rows, 0);
        g_hash_table_remove_all(by_name);
        clear_job(job);
        start_job(job);
    }
    return by_name;
}

static void take_files(RecordedJob *job, const GPtrArray *files)
{
    g_autoptr(GHashTable) by_name = index_processes(job, files);
    for (guint i = 0; i < files->len; i++) {
        const RecordedFile *file = files->pdata[i];
        if (!file->process) {
            g_hash_table_remove(job->paths, file->path);
            note_unreadable(job, file->path);
            continue;
        }
        Process *process = g_hash_table_lookup(by_name, file->process);
        const RecordedFile *later =
            i + FIRST_PARTS < files->len ? files->pdata[i + FIRST_PARTS] : NULL;
        if (!process && later && g_strcmp0(later->process, file->process) == 0)
            continue;
        if (!process) {
            process = add_process(job, file);
            g_hash_table_insert(by_name, process->name, process);
        }
        if (file->part >= process->next_part) {
            g_queue_push_tail(&process->parts, g_strdup(file->path));
            process->next_part = file->part + 1;
        }
    }
}

void recorded_job_scan(RecordedJob *job, const GPtrArray *paths)
{
    bool has_new = false;
    for (guint i = 0; i < paths->len; i++)
        has_new |= g_hash_table_add(job->paths, g_strdup(paths->pdata[i]));
    if (has_new) {
        g_autoptr(GPtrArray) files = recorded_files_choose(paths, job->latencies->notes);
        take_files(job, files);
    }
    for (guint i = 0; i < job->processes->len; i++)
        ((Process *)job->processes->pdata[i])->has_more = true;
}

/* A part is whole once the next is there. */
static bool read_process(Process *process)
{
    if (process->tail && tail_read(process->tail))
        return true;
    g_autofree char *path = g_queue_pop_head(&process->parts);
    if (!path)
        return false;
    g_clear_pointer(&process->tail, tail_free);
    process->tail = tail_new(path, take_line, process);
    tail_set_one_of_many(process->tail);
    return true;
}

typedef struct {
    RecordedJob *job;
    guint excess; /* how many of the oldest are to be given up */
} Sweep;

/* Each process writes at its own moment, so a rank counts as missing only after a while. */
static uint32_t ranks_to_await(const LoggedComm *communicator)
{
    const Party *finder = communicator->finder;
    bool is_settled = finder->has_exited || finder->seen_ns - communicator->found_ns >=
                                                SETTLING_INTERVALS * finder->interval_ns;
    return is_settled ? (uint32_t)g_tree_nnodes(communicator->seats) : communicator->ranks;
}

/* A call is shown once every rank that has a file has timed it, since until then its shortest time
 * may hold waiting. */
static bool show_if_joined(const JoinedCall *call, void *data)
{
    Sweep *sweep = data;
    const CallGroup *group = call->group;
    const LoggedComm *communicator =
        g_hash_table_lookup(sweep->job->standings->communicator_by_id, &call->communicator);
    if (call->times.records < MIN(group->ranks, ranks_to_await(communicator))) {
        bool is_given_up = sweep->excess > 0;
        sweep->excess -= is_given_up;
        sweep->job->unjoined += is_given_up;
        return is_given_up;
    }
    CallRecord record = {group->kind,
                         call->bytes,
                         group->ranks,
                         group->nodes,
                         call->times.last_rank,
                         call->communicator,
                         call->sequence,
                         .is_local = true,
                         .time_us = call->times.least_us,
                         .longest_us = call->times.most_us};
    g_strlcpy(record.process, call->times.last_process, sizeof record.process);
    latencies_add(sweep->job->latencies, &record, 0);
    return true;
}

bool recorded_job_read(RecordedJob *job)
{
    bool has_read = false;
    for (guint i = 0; i < job->processes->len; i++) {
        Process *process = job->processes->pdata[i];
        process->has_more = process->has_more && read_process(process);
        has_read |= process->has_more;
    }
    guint waiting = job->log->calls->len;
    if (has_read)
        call_log_sweep(
            job->log, show_if_joined,
            &(Sweep){job, waiting > MOST_WAITING_CALLS ? waiting - MOST_WAITING_CALLS : 0});
    job->has_backlog = has_read;
    return has_read;
}

void recorded_job_end_interval(RecordedJob *job)
{
    /* What a running job writes in an interval is mostly within a few blocks. */
    enum { READS = 8 };
    for (int reads = 0; reads < READS && job->has_backlog; reads++)
        recorded_job_read(job);
    g_ptr_array_unref(job->hangs);
    job->hangs =
        job->has_backlog ? g_ptr_array_new() : hangs_find(job->standings, job->hang_after_s);
}

void recorded_job_add_last_notes(const RecordedJob *job)
{
    Notes *notes = job->latencies->notes;
    recorded_note_gaps(job->standings, job->unjoined + job->log->calls->len, notes);
    if (job->has_backlog)
        notes_add(notes,
                  "the recorded calls were not read to their end, so no hang was looked for");
}
