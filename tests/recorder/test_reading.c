/* From the stand-in for NCCL, through the plugin, to compare and watch. */
#include "support.h"

#define WATCH "stepsim watch --follow r --count 1 --interval 0.01 --format json "

static const char *const jobs[] = {"--table 4", "--table 5", "--table 5 --gpus 2"};

Test(recorder_reading, known_times_and_the_late_rank_come_back_through_both_tables)
{
    static const struct {
        const char *name;
        double size_bytes;
        double time_us;
    } calls[] = {
        {"all_reduce", 8 << 20, 400}, {"all_gather", 2 << 20, 30}, {"alltoall", 2 << 20, 100}};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(json_object) report = shell_json(
            "rm -rf r; " RECORD "%s --late 2 --late-us 1500 >&2 && stepsim compare r --format json",
            jobs[i]);
        expect_equal(json_length(report, "/collectives"), 3);
        expect_equal(json_length(report, "/hangs"), 0);
        expect_equal(json_length(report, "/late"), 3);
        expect_equal(json_number(report, "/late/0/rank"), 2);
        expect_near(json_number(report, "/late/0/wait_us"), 1500, 1e-9);
        for (size_t c = 0; c < G_N_ELEMENTS(calls); c++) {
            g_autoptr(json_object) row =
                shell_json(WATCH "| grep '\"collective\":\"%s\"'", calls[c].name);
            json_object *const views[] = {row, json_at(report, "/collectives/%zu", c)};
            for (size_t v = 0; v < G_N_ELEMENTS(views); v++) {
                expect_text(json_text(views[v], "/collective"), calls[c].name);
                expect_equal(json_number(views[v], "/size_bytes"), calls[c].size_bytes);
                expect_near(json_number(views[v], "/measured_us"), calls[c].time_us, 1e-9);
                expect_near(json_number(views[v], "/wait_us"), c == 0 ? 1500 : 0, 1e-9);
            }
            if (c == 0)
                expect_equal(json_number(row, "/late_rank"), 2);
        }
    }
}

Test(recorder_reading, the_hung_rank_comes_back_through_both_tables)
{
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autoptr(json_object) report = shell_json(
            "rm -rf r; STEPSIM_RECORD_INTERVAL_MS=10 " RECORD
            "%s --hung 1 --hang-ms 600 >&2; stepsim compare r --hang-after 0.05 --format json",
            jobs[i]);
        g_autoptr(json_object) row =
            shell_json(WATCH "--hang-after 0.05 | grep '\"kind\":\"hang\"'");
        json_object *const views[] = {row, json_at(report, "/hangs/0")};
        for (size_t v = 0; v < G_N_ELEMENTS(views); v++) {
            expect_text(json_text(views[v], "/collective"), "all_reduce");
            expect_equal(json_number(views[v], "/call"), 3);
            expect_text(json_text(views[v], "/entered/ranks"), "0, 2-3");
            expect_text(json_text(views[v], "/not_called/ranks"), "1");
        }
    }
}
