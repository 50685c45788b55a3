#include "measure/readers/recorded_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/order.h"
#include "base/text_reader.h"
#include "measure/data/log_text.h"
#include "measure/data/spread.h"
#include "measure/readers/recorded_line.h"

enum { FIRST_LINES = 200, END_BYTES = 8192 };

typedef struct {
    RecordedFile file;
    char *job;
    uint64_t began_ns;
    uint64_t seen_ns;
    char *communicator; /* its first; may be NULL */
    char *seat;         /* that, and its rank there */
} Survey;

static void free_survey(void *data)
{
    Survey *survey = data;
    g_free(survey->file.path);
    g_free(survey->file.process);
    g_free(survey->job);
    g_free(survey->communicator);
    g_free(survey->seat);
    g_free(survey);
}

static void take_time(Survey *survey, const RecordedLine *line)
{
    uint64_t time_ns = 0;
    bool is_tick =
        g_str_equal(line->kind, RECORD_LINE_TICK) || g_str_equal(line->kind, RECORD_LINE_END);
    if ((is_tick || g_str_equal(line->kind, RECORD_LINE_CALL)) &&
        recorded_line_whole(line, is_tick ? 0 : CALL_LINE_QUEUED_NS, INT64_MAX, &time_ns))
        survey->seen_ns = MAX(survey->seen_ns, time_ns);
}

/* Returns whether the end showed a time, which that of a gzip file does not. */
static bool read_end(Survey *survey)
{
    char end[END_BYTES + 1] = "";
    struct stat status;
    int fd = open(survey->file.path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_read = fstat(fd, &status) == 0 &&
                   pread(fd, end, END_BYTES, MAX(status.st_size - END_BYTES, 0)) > 0;
    close(fd);
    g_auto(GStrv) lines = g_strsplit_set(is_read ? end : "", "\r\n", -1);
    for (char **text = lines; *text; text++) {
        RecordedLine line = recorded_line_split(*text);
        take_time(survey, &line);
    }
    return survey->seen_ns > 0;
}

static void survey_file(Survey *survey)
{
    const char *path = survey->file.path;
    if (!strstr(path, RECORD_FILE_SUFFIX) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(TextReader) reader = text_reader_open(path, NULL, NULL);
    char *text = NULL;
    if (!reader)
        return;
    text_reader_allow_holes(reader);
    if (text_reader_line(reader, &text, NULL) != READ_ITEM)
        return;
    RecordedLine line = recorded_line_split(text);
    RecordedHead head;
    if (!recorded_line_head(&line, &head))
        return;
    survey->file.process =
        g_strdup_printf("%s %" PRIu64 " %" PRIu64, head.host, head.pid, head.began_ns);
    survey->file.part = (uint32_t)head.part;
    survey->job = g_strdup(head.job);
    survey->began_ns = head.began_ns;
    bool has_end = read_end(survey);
    for (guint i = 0; (!has_end || (i < FIRST_LINES && !survey->seat)) &&
                      text_reader_line(reader, &text, NULL) == READ_ITEM;
         i++) {
        line = recorded_line_split(text);
        RecordedComm comm;
        take_time(survey, &line);
        if (!survey->seat && g_str_equal(line.kind, RECORD_LINE_COMM) &&
            recorded_line_comm(&line, &comm)) {
            survey->communicator = g_strdup_printf("%" PRIx64, comm.id);
            survey->seat = g_strdup_printf("%" PRIx64 " %" PRIu64, comm.id, comm.rank);
        }
    }
}

static int compare_surveys(const void *a_data, const void *b_data)
{
    const Survey *a = *(const Survey *const *)a_data;
    const Survey *b = *(const Survey *const *)b_data;
    int order = ORDER(a->job != NULL, b->job != NULL);
    order = order ? order : ORDER(a->began_ns, b->began_ns);
    order = order ? order : g_strcmp0(a->file.process, b->file.process);
    return order ? order : ORDER(a->file.part, b->file.part);
}

/* Where the job's last run starts. A restarted job keeps its name, and many jobs have none: a new
 * run is one that begins after all before it have ended, unless it fills a place among them. */
static guint find_last_run(const GPtrArray *surveys, const char *job)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    guint first = 0;
    uint64_t seen_ns = 0;
    const char *process = NULL;
    for (guint i = 0; i < surveys->len; i++) {
        const Survey *survey = surveys->pdata[i];
        if (g_strcmp0(survey->job, job) != 0)
            continue;
        bool fits = !survey->seat || (g_hash_table_contains(known, survey->communicator) &&
                                      !g_hash_table_contains(known, survey->seat));
        if (survey->began_ns > seen_ns && !fits && g_strcmp0(process, survey->file.process) != 0) {
            first = i;
            g_hash_table_remove_all(known);
        }
        process = survey->file.process;
        seen_ns = MAX(seen_ns, MAX(survey->seen_ns, survey->began_ns));
        if (survey->seat) {
            g_hash_table_add(known, survey->communicator);
            g_hash_table_add(known, survey->seat);
        }
    }
    return first;
}

GPtrArray *recorded_files_choose(const GPtrArray *paths, Notes *notes)
{
    g_autoptr(GPtrArray) surveys = g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++) {
        Survey *survey = g_new0(Survey, 1);
        survey->file.path = g_strdup(paths->pdata[i]);
        survey_file(survey);
        g_ptr_array_add(surveys, survey);
    }
    g_ptr_array_sort(surveys, compare_surveys);
    const Survey *latest = surveys->len > 0 ? surveys->pdata[surveys->len - 1] : NULL;
    const char *job = latest ? latest->job : NULL;
    guint first = job ? find_last_run(surveys, job) : 0;
    GPtrArray *chosen = g_ptr_array_new_with_free_func(free_survey);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(free_survey);
    for (guint i = 0; i < surveys->len; i++) {
        Survey *survey = surveys->pdata[i];
        bool is_chosen = !survey->job || (i >= first && g_strcmp0(survey->job, job) == 0);
        g_ptr_array_add(is_chosen ? chosen : earlier, survey);
    }
    if (earlier->len > 0)
        notes_add(notes,
                  "only the latest job's recorded calls are read; %u file%s of earlier jobs left "
                  "out, such as %s",
                  earlier->len, plural(earlier->len), ((Survey *)earlier->pdata[0])->file.path);
    return chosen;
}
