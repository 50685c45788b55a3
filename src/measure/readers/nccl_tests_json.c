/* What nccl-tests writes under -J. */
#include <string.h>

#include "base/number.h"
#include "measure/readers/document.h"
#include "measure/readers/json_member.h"
#include "measure/readers/nccl_tests_test.h"

typedef struct {
    LoggedTest *test;
    unsigned damaged_rows;
} Report;

/* The results may lie far behind the environment. A trace's "args" are objects. */
static bool knows(const char *start)
{
    return document_mentions(start, (const char *const[]){"\"out_of_place\"", NULL}) ||
           (document_mentions(start, (const char *const[]){"\"args\"", NULL}) &&
            g_regex_match_simple("\"args\"\\s*:\\s*\\[\\s*\"", start, G_REGEX_RAW, 0));
}

static void read_args(JsonStream *stream, LoggedTest *test)
{
    g_autoptr(json_object) args = json_stream_take(stream);
    json_object *path =
        json_object_is_type(args, json_type_array) ? json_object_array_get_idx(args, 0) : NULL;
    g_autofree char *name = g_path_get_basename(path ? json_object_get_string(path) : "");
    g_free(test->program);
    test->program = test_program_named(name, false);
}

static void read_environment(JsonStream *stream, NcclSettings *settings)
{
    if (json_stream_enter(stream, json_type_array)) {
        while (json_stream_next_item(stream)) {
            const char *text = json_stream_text(stream);
            g_auto(GStrv) parts = g_strsplit(text ? text : "", "=", 2);
            if (parts[0] && parts[1])
                nccl_settings_set(settings, parts[0], parts[1]);
        }
    } else if (json_stream_enter(stream, json_type_object)) {
        for (const char *name = NULL; (name = json_stream_next_member(stream));) {
            const char *value = json_stream_text(stream);
            nccl_settings_set(settings, name, value);
        }
    }
}

static void read_devices(JsonStream *stream, LoggedTest *test)
{
    while (json_stream_next_item(stream)) {
        g_autoptr(json_object) device = json_stream_take(stream);
        uint64_t rank = 0;
        uint64_t group = 0;
        json_member_whole(device, "group", G_MAXUINT32, &group);
        if (json_member_whole(device, "rank", LIMIT_GPUS - 1, &rank))
            logged_test_list(test, &(RankLine){(uint32_t)rank, (uint32_t)group,
                                               json_member_text(device, "hostname"),
                                               g_strdup(json_member_text(device, "device_info"))});
    }
}

static void read_config(JsonStream *stream, LoggedTest *test)
{
    for (const char *key = NULL; (key = json_stream_next_member(stream));) {
        const char *text = g_str_equal(key, "ngpus") ? json_stream_text(stream) : NULL;
        uint64_t gpus = 0;
        if (text && number_parse_whole(text, LIMIT_GPUS, &gpus) == NUMBER_OK)
            test->gpus_per_thread = (uint32_t)gpus;
        else if (g_str_equal(key, "devices") && json_stream_enter(stream, json_type_array))
            read_devices(stream, test);
    }
}

/* False where it has none, or its figures contradict each other. */
static bool read_times(json_object *times, TestRow *row)
{
    if (!json_member_real(times, "alg_bw", &row->algbw_GBps) ||
        !json_member_real(times, "bus_bw", &row->busbw_GBps))
        return false;
    if (json_object_object_get_ex(times, "cpu_time", NULL))
        return test_row_time_from_algbw(row, 1e-6);
    return json_member_real(times, "time", &row->time_us) && test_row_is_consistent(row, 0.01);
}

static void take_result(Report *report, json_object *result)
{
    TestRow row = {0};
    bool has_size = json_member_whole(result, "size", LIMIT_MESSAGE_BYTES, &row.size_bytes);
    if (has_size && row.size_bytes == 0)
        return;
    json_object *apart = json_member(result, "out_of_place", json_type_object);
    json_object *in_place = json_member(result, "in_place", json_type_object);
    TestRow second = row;
    if (!has_size || !read_times(apart ? apart : in_place, &row)) {
        report->damaged_rows++;
        return;
    }
    const char *reduction = json_member_text(result, "redop");
    double wrong[2] = {0};
    bool is_checked = json_member_real(apart, "nwrong", &wrong[0]);
    row.in_place_checked = json_member_real(in_place, "nwrong", &wrong[1]);
    row.in_place_unchecked = is_checked && !row.in_place_checked;
    row.is_wrong = wrong[0] + wrong[1] >= 1;
    row.reduces = *reduction && !g_str_equal(reduction, "none");
    row.in_place_us = apart && read_times(in_place, &second) ? second.time_us : 0;
    g_array_append_val(report->test->rows, row);
}

static void read_report(JsonStream *stream, Report *report)
{
    LoggedTest *test = report->test;
    for (const char *key = NULL; (key = json_stream_next_member(stream));) {
        if (g_str_equal(key, "args"))
            read_args(stream, test);
        else if (g_str_equal(key, "env"))
            read_environment(stream, &test->settings);
        else if (g_str_equal(key, "config") && json_stream_enter(stream, json_type_object))
            read_config(stream, test);
        else if (g_str_equal(key, "results") && json_stream_enter(stream, json_type_array))
            while (json_stream_next_item(stream) && test->rows->len < LIMIT_TEST_ROWS) {
                g_autoptr(json_object) result = json_stream_take(stream);
                if (!json_stream_has_failed(stream))
                    take_result(report, result);
            }
        if (test->rows->len == LIMIT_TEST_ROWS)
            return;
    }
}

static bool add_report(JsonStream *stream, const Reading *reading, GError **error)
{
    g_autoptr(LoggedTest) test = logged_test_new();
    Report report = {test};
    test->line = json_stream_place(stream).line;
    test->endings = 1;
    if (json_stream_enter(stream, json_type_object))
        read_report(stream, &report);
    Place place = json_stream_place(stream);
    if (test->rows->len == LIMIT_TEST_ROWS)
        return fail_at(error, place, "too many results; the limit is %d", LIMIT_TEST_ROWS);
    /* The stream's own error quotes the text, which may be a secret of the environment's. */
    if (json_stream_has_failed(stream) && !json_stream_is_cut_off(stream))
        return fail_at(error, place, "the JSON is damaged; expected it as nccl-tests -J wrote it");
    if (test->rows->len == 0)
        return fail_at(error, place,
                       "the JSON has no timed result; expected a run of nccl-tests "
                       "that got as far as its table");
    if (json_stream_has_failed(stream))
        document_finish(stream, reading, test->rows->len, NULL);
    if (report.damaged_rows > 0)
        notes_add(reading->notes, "%s: %u result%s without a usable time skipped", place.source,
                  report.damaged_rows, plural(report.damaged_rows));
    return logged_test_add(test, reading->place.source, reading->hints, reading->notes,
                           reading->measurements, error);
}

static bool read_document(const Reading *reading, TextReader *text, GError **error)
{
    g_autoptr(JsonStream) stream = json_stream_new(text);
    bool is_list = json_stream_enter(stream, json_type_array) && json_stream_next_item(stream);
    do {
        if (!add_report(stream, reading, error))
            return false;
    } while (is_list ? json_stream_next_item(stream) : json_stream_next_document(stream));
    return json_stream_is_cut_off(stream) || json_stream_finish(stream, error);
}

const Reader nccl_tests_json_reader = {"nccl-tests", SUBJECT_COLLECTIVES, knows, read_document};
