/* What the pages and their folders promise for any job. These need no browser. */
#include "page/page.h"
#include "page/page_data.h"
#include "support/program.h"

Test(page, long_texts_are_cut_until_it_fits)
{
    g_autoptr(json_object) document = json_new_document();
    g_autofree char *name = g_strnfill(1000, '<');
    json_object *names = json_add_array(document, "names");
    json_object *notes = json_add_array(document, "notes");
    for (int i = 0; i < 2000; i++) {
        json_object_array_add(names, json_new_text(name));
        json_object_array_add(notes, json_new_text("{{script}} \u202e\u202c"));
    }
    scratch_enter();
    FILE *out = fopen("report.html", "w");
    page_write(out, "run", document);
    fclose(out);
    g_autoptr(json_object) data = page_data_read("report.html");
    /* A < takes six bytes, so 512 of them are too many. */
    expect_equal(json_number(data, "/texts_cut_at"), 256);
    expect_text(json_text(data, "/names/1999") + 255, "<…");
    expect_equal(json_length(data, "/notes") + json_number(data, "/notes_left_out"), 2000);
    expect_text(json_text(data, "/notes/0"), "{{script}} \\u202e\\u202c");
}

Test(page, a_long_ranking_is_cut_and_the_csv_is_whole)
{
    g_autofree char *lines =
        shell_output("stepsim sweep --model llama3-8b --gpus 16 --global-batch 16 --seq 1024 "
                     "--top 1000000 --out o > table && wc -l < o/layouts.csv");
    g_autoptr(json_object) data = page_data_read("o/report.html");
    expect(json_number(data, "/results_left_out") > 0);
    expect_equal(json_length(data, "/results") + json_number(data, "/results_left_out"),
                 g_ascii_strtod(lines, NULL) - 1);
}

/* 30,000 names with two collectives each are too many for the table and for the timeline. */
Test(page, too_many_rows_leave_each_stage_and_group_its_largest)
{
    enum { ROWS = 30000, STAGE = 0, LABEL = 2, GROUP = 3 };
    g_free(shell_output(
        "{ echo 'HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 pp: 2 vpp: 1 ga: 1 "
        "all_gpus: 8 pp_comm: 0'; echo %d; seq %d | "
        "sed 's/.*/<row&> -1 1000 ALLREDUCE 9&000 1000 NONE 0 1000 ALLREDUCE 1000 0/'; } > w.txt &&"
        "stepsim run w.txt --busbw 100 --out o --trace-size 4K",
        ROWS, ROWS));
    g_autoptr(json_object) data = page_data_read("o/report.html");
    size_t kept = json_length(data, "/rows");
    expect(kept > 1000 && kept < ROWS);
    expect_equal(kept + json_number(data, "/rows_left_out"), 2 * 2 * ROWS);
    unsigned seen = 0;
    for (size_t i = 0; i < 4; i++) {
        const char *group =
            json_text(data, "/labels/%.0f/%d", json_number(data, "/rows/%zu/%d", i, LABEL), GROUP);
        seen |= (g_str_equal(group, "dp") ? 4U : 1U)
                << (unsigned)json_number(data, "/rows/%zu/%d", i, STAGE);
    }
    expect_equal(seen, 0xf);
}

Test(page, the_most_stages_fit)
{
    g_free(shell_output(
        "sed 's/^layers.*/layers = 4096/' $ROOT/configs/models/llama3-8b.ini > m.ini &&"
        "stepsim run --model m.ini --gpus 4096 --pp 4096 --global-batch 1 --seq 1024 "
        "--out o --trace-size 4K"));
    g_autoptr(json_object) data = page_data_read("o/report.html");
    expect_equal(json_length(data, "/stages"), 4096);
    expect_equal(json_number(data, "/timeline/lanes/63/stage"), 4095);
}

/* Merging loses no pass, and keeps the ends where they were. */
Test(page, a_long_timeline_is_merged)
{
    enum { MICRO_BATCHES = 30000, PASS_NUMBERS = 6 };
    scratch_write("m.ini", "base = llama3-8b\nlayers = 2\n");
    g_autoptr(json_object) summary =
        shell_json("stepsim run --model m.ini --gpus 2 --pp 2 --seq 1024 --global-batch %d "
                   "--out o --trace-size 4K --format json",
                   MICRO_BATCHES);
    g_autoptr(json_object) data = page_data_read("o/report.html");
    json_object *turns = json_at(data, "/timeline/lanes/0/turns");
    json_object *blocks = json_at(data, "/timeline/lanes/0/blocks");
    int64_t passes = 0;
    int64_t end_ns = 0;
    for (size_t i = 0; i < json_object_array_length(turns); i++) {
        json_object *turn = json_object_array_get_idx(turns, i);
        passes += json_object_array_length(turn) == PASS_NUMBERS;
        end_ns += json_object_get_int64(json_object_array_get_idx(turn, 0)) +
                  json_object_get_int64(json_object_array_get_idx(turn, 1));
    }
    expect(passes < MICRO_BATCHES);
    for (size_t i = 0; i < json_object_array_length(blocks); i++)
        passes += (int64_t)json_number(blocks, "/%zu/2", i);
    expect_equal(passes, 2 * MICRO_BATCHES);
    /* The stages' optimizers differ a little. */
    expect_near(end_ns / 1e3, json_number(summary, "/step_us"), 1000);
}

Test(page, a_folder_is_replaced_whole_or_not_at_all)
{
    g_free(shell_output("mkdir -p o/trace.json && touch o/report.html plain"));
    expect_refusal(1, "o/trace.json: cannot write",
                   "stepsim run $ROOT/workloads/dense.txt --out o");
    g_autofree char *left = shell_output("ls -A o && cat o/report.html");
    expect_text(left, "report.html\ntrace.json\n");
    /* This comes before the work, which would fail in another way. */
    expect_refusal(1, "plain/o: cannot write to the folder", "stepsim sweep no.txt --out plain/o");
    expect_refusal(1, "plain: cannot write to the folder", "stepsim run no.txt --out plain");
}
