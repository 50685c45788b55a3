#include <string.h>

#include "base/table.h"
#include "measure/load.h"
#include "measure/readers/readers.h"
#include "support/expect.h"
#include "support/program.h"

#define RANKS                                                                                      \
    "#  Rank  0 Group  0 Pid 1 on  a device  0 [0x01] NVIDIA H100\n"                               \
    "#  Rank  1 Group  0 Pid 2 on  a device  1 [0x02] NVIDIA H100\n"                               \
    "#  Rank  2 Group  0 Pid 3 on  b device  0 [0x01] NVIDIA H100\n"                               \
    "#  Rank  3 Group  0 Pid 4 on  b device  1 [0x02] NVIDIA H100\n"
#define HEADING "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
#define ALL_REDUCE_ROW "1000000 250000 float sum -1 100.0 10.00 15.00 0 100.0 10.00 15.00 0\n"
#define END "# Avg bus bandwidth    : 15\n"

typedef struct {
    Measurements *measurements;
    GError *error;
    char *notes;
    const Series *first;
} Reading;

static void reading_clear(Reading *reading)
{
    measurements_free(reading->measurements);
    g_clear_error(&reading->error);
    g_free(reading->notes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static Reading read_log(const char *name, const char *text)
{
    Reading reading = {measurements_new()};
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(TextReader) reader = text_reader_new(name, text, strlen(text));
    if (readers_read(reader, &(MeasureHints){.ranks_per_node = 8}, notes, reading.measurements,
                     &reading.error))
        reading.first = reading.measurements->series->pdata[0];
    reading.notes = notes_text(notes);
    return reading;
}

static void expect_one_point(const Reading *reading, CollectiveKind kind, uint32_t nodes)
{
    expect_no_error(reading->error);
    expect_equal(reading->first->kind, kind);
    expect_equal(reading->first->ranks, 4);
    expect_equal(reading->first->nodes, nodes);
    expect_equal(reading->first->points->len, 1);
    expect_equal(g_array_index(reading->first->points, Timing, 0).size_bytes, 1000000);
    expect_near(g_array_index(reading->first->points, Timing, 0).time_us, 100, 1e-9);
}

Test(nccl_tests, reads_the_rows_of_every_release_behind_any_prefix)
{
    static const char *const logs[] = {
        RANKS HEADING ALL_REDUCE_ROW END,
        RANKS ALL_REDUCE_ROW END,
        RANKS
        "# size count type redop time algbw busbw error time algbw busbw error\n"
        "[1,0]<stdout>:1000000 250000 float sum 100 10.00 15.00 2e-07 99.0 10.10 15.15 2e-07\n" END,
        RANKS "# bytes N type op time algbw busbw res time algbw busbw res\n"
              "1000000 250000 float sum 0.100 10.00 15.00 0e+00 0.100 10.00 15.00 0e+00\n" END,
        RANKS HEADING
        " 0: \033[32m1000000\033[0m 250000 float sum -1 a:1:1 [0] NCCL INFO Connected\n"
        " 1: b:2:2 [0] NCCL INFO Channel 00/04 : 0 1 2 3\n"
        " 0: 100.0 10.00 15.00 0 100.0 10.00 15.00 0\n" END,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_auto(Reading) reading = read_log("out.txt", logs[i]);
        expect_one_point(&reading, COLLECTIVE_ALL_REDUCE, 2);
        expect_text(reading.notes, "");
    }
}

Test(nccl_tests, the_files_name_gives_what_the_log_lacks)
{
    const char *log =
        HEADING "1000000 250000 float none -1 100.0 10.00 7.50 N/A 100.0 10.00 7.50 N/A\n" END;
    g_auto(Reading) compact = read_log("x/alltoall_4n_4r.log", log);
    expect_one_point(&compact, COLLECTIVE_ALLTOALL, 4);
    g_auto(Reading) spelled = read_log("AllGather-gpus4.out", log);
    expect_one_point(&spelled, COLLECTIVE_ALL_GATHER, 1);
    g_auto(Reading) no_shape = read_log("alltoall.log", log);
    expect_contains(no_shape.error->message, "alltoall.log:2: neither the log nor its name");
    expect_contains(no_shape.error->message, "--ranks");
    g_auto(Reading) no_kind = read_log("4r.log", log);
    expect_contains(no_kind.error->message, "--collective");
}

Test(nccl_tests, a_name_that_the_bandwidths_contradict_is_refused)
{
    g_auto(Reading) reading = read_log("all_gather.log", RANKS HEADING ALL_REDUCE_ROW END);
    expect_contains(reading.error->message, "busbw is 1.500 times algbw here, but all_gather");
}

Test(nccl_tests, a_run_that_died_gives_what_is_there)
{
    g_auto(Reading) reading =
        read_log("out", RANKS HEADING ALL_REDUCE_ROW "2000000 500000 float sum -1 2");
    expect_one_point(&reading, COLLECTIVE_ALL_REDUCE, 2);
    expect_contains(reading.notes, "1 row cut off");
    expect_contains(reading.notes, "may have died");
}

Test(nccl_tests, a_failed_check_is_reported)
{
    g_auto(Reading) reading =
        read_log("out", RANKS HEADING ALL_REDUCE_ROW "# Out of bounds values : 1 FAILED\n" END);
    expect_contains(reading.notes, "FAILED its check");
}

Test(nccl_tests, several_tests_in_a_file_keep_their_banners)
{
    g_auto(Reading) reading =
        read_log("out", "tests = gather_perf reduce_perf\n"
                        "== gather_perf ==\n" RANKS HEADING ALL_REDUCE_ROW END
                        "== all_reduce_perf ==\n" RANKS HEADING ALL_REDUCE_ROW END);
    expect_one_point(&reading, COLLECTIVE_ALL_REDUCE, 2);
    expect_contains(reading.notes, "the gather test is skipped");
}

static bool holds(const Measurements *measurements, const Table *table, guint row)
{
#define CELL(name) table_cell(table, row, table_column(table, name))
    const Series *series = measurements->series->pdata[0];
    expect_text(collective_names[series->kind], CELL("collective"));
    expect_equal(series->ranks, g_ascii_strtoull(CELL("ranks"), NULL, 10));
    expect_equal(series->nodes, g_ascii_strtoull(CELL("nodes"), NULL, 10));
    for (guint i = 0; i < series->points->len; i++) {
        const Timing *point = &g_array_index(series->points, Timing, i);
        if (point->size_bytes == g_ascii_strtoull(CELL("size_bytes"), NULL, 10))
            return point->count > 1 ||
                   G_APPROX_VALUE(point->time_us, g_ascii_strtod(CELL("time_us"), NULL), 1e-6);
    }
    return g_str_equal(CELL("size_bytes"), "0");
}

Test(nccl_tests, the_corpus_gives_the_published_table)
{
    g_autofree char *path = shared_path("measured/collectives.csv");
    g_autoptr(Table) table = table_load(path, (const char *const[]){"file", "ranks", NULL}, NULL);
    g_autoptr(Measurements) measurements = NULL;
    for (guint row = 0; row < table_row_count(table); row++) {
        const char *file = CELL("file");
        if (row == 0 ||
            !g_str_equal(file, table_cell(table, row - 1, table_column(table, "file")))) {
            g_autofree char *relative = g_strconcat("corpus/nccl-tests/", file, NULL);
            g_autofree char *log = shared_path(relative);
            g_autoptr(GError) error = NULL;
            g_clear_pointer(&measurements, measurements_free);
            measurements =
                measurements_load((const char *const[]){log, NULL},
                                  &(MeasureHints){.ranks_per_node = 8}, NULL, NULL, &error);
            expect_no_error(error);
        }
        expect_at(file, holds(measurements, table, row));
    }
    expect(table_row_count(table) > 3000);
}

Test(nccl_tests, every_format_of_the_corpus_is_read)
{
    require_shared();
    g_autofree char *tests = shell_output(
        "cd $SHARED/corpus/nccl-tests/formats; for f in *.log; do stepsim compare $f --format csv |"
        "tail -n +2 | cut -d, -f1-3 | uniq | tr '\\n' ' '; echo; done");
    expect_text(tests,
                "all_reduce,8,1 all_gather,8,1 reduce_scatter,8,1 alltoall,8,1 sendrecv,8,1 \n"
                "reduce,8,1 \nall_reduce,4,1 \n"
                "sendrecv,8,1 all_reduce,8,1 all_gather,8,1 reduce_scatter,8,1 reduce,8,1 "
                "broadcast,8,1 alltoall,8,1 \nall_reduce,16,4 \n");
}
