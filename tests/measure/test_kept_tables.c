/* Tables of runs as people keep them. */
#include "support/expect.h"
#include "support/program.h"

#define COMPARE "stepsim compare --format json "
#define CASES "$ROOT/tests/measure/cases/"
#define HEADER "id,model,gpus,seq_len,global_batch,step_time_s\n"
#define JOB "llama3-8b,16,4096,16"

static json_object *compare_table(const char *text)
{
    scratch_write("t.csv", text);
    return shell_json(COMPARE "t.csv");
}

Test(kept_tables, an_id_may_start_with_a_hash)
{
    g_autoptr(json_object) result = shell_json(COMPARE CASES "hash-id.csv");
    expect_equal(json_length(result, "/runs"), 2);
    expect_text(json_text(result, "/runs/0/id"), "#1");
    g_autoptr(json_object) commented =
        compare_table("model,gpus,seq_len,global_batch\n# a, b, c\n#" JOB "\n" JOB "\n");
    expect_equal(json_length(commented, "/runs"), 1);
    expect_contains(json_notes(commented), "line 3 left out, as commented out");
}

Test(kept_tables, oom_is_scored_against_fits)
{
    g_autoptr(json_object) result = shell_json(COMPARE CASES "oom-cell.csv");
    expect_text(json_text(result, "/runs/2/fits"), "false");
    expect_equal(json_number(result, "/summary/timed_runs"), 2);
    expect_equal(json_number(result, "/summary/oom_predicted"), 1);
    g_autoptr(json_object) wrong = compare_table(HEADER "a," JOB ",CUDA out of memory\n"
                                                        "b," JOB ",0.5\nc," JOB ",crashed\n");
    expect_equal(json_number(wrong, "/summary/oom_runs"), 1);
    expect_equal(json_number(wrong, "/summary/oom_predicted"), 0);
    expect_near(json_number(wrong, "/summary/fits_agreement"), 0.5, 1e-9);
    expect_contains(json_notes(wrong), "t.csv:4: step_time_s is 'crashed'");
}

Test(kept_tables, summaries_and_footnotes_are_left_out_with_a_note)
{
    g_autoptr(json_object) result = shell_json(COMPARE CASES "average-row.csv");
    expect_equal(json_length(result, "/runs"), 2);
    expect_contains(json_notes(result), "lines 4, 6 left out");
    g_autoptr(json_object) filled =
        compare_table(HEADER "Small models\nmax-batch," JOB ",0.5\nMean,,16,4096,16,0.5\n"
                             "Avg," JOB ",0.5\n,Total (2 runs),32,8192,32,1\nb," JOB ",—\n"
                             "* by us, in March, on a, b, c, d, e and f\n");
    expect_equal(json_length(filled, "/runs"), 2);
    expect_contains(json_notes(filled), "lines 2, 4, 5, 6, 8 left out");
}

Test(kept_tables, units_stand_in_headings_or_cells)
{
    g_autoptr(json_object) result = shell_json(COMPARE CASES "units.csv");
    expect_near(json_number(result, "/runs/0/measured_s"), 0.55, 1e-12);
    static const char *const forms[][2] = {
        {"Step time [ms]", "550"}, {"step_time_ms", "550"},        {"step_time_s", "550ms"},
        {"s/it", "0.55*"},         {"Iter time", "0.55 ± 0.01 s"}, {"Step time (ms)", "\"0,55 s\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *text =
            g_strdup_printf("Model,# GPUs,Sequence length,GBS,%s\nllama3-8b,16,4k,16,%s\n",
                            forms[i][0], forms[i][1]);
        g_autoptr(json_object) read = compare_table(text);
        expect_near(json_number(read, "/runs/0/measured_s"), 0.55, 1e-12);
        expect_near(json_number(read, "/runs/0/predicted_s"),
                    json_number(result, "/runs/0/predicted_s"), 1e-12);
    }
}

Test(kept_tables, another_quantity_is_not_taken_for_ours)
{
    g_autoptr(json_object) result =
        compare_table("model,gpus,seq_len,global_batch,Step time (predicted)\n" JOB ",0.55\n");
    expect_equal(json_number(result, "/summary/timed_runs"), 0);
    scratch_write("t.csv", "model,gpus,seq_len,Global batch (tokens)\nllama3-8b,16,4096,65536\n");
    expect_refusal(1, "no global_batch", "stepsim compare t.csv");
    scratch_write("t.csv", HEADER "a," JOB ",1.8 it/s\n");
    expect_refusal(1, "t.csv:2: step_time_s", "stepsim compare t.csv");
    scratch_write("t.csv", HEADER "a,llama3-8b,2*8,4096,28,1\n");
    expect_refusal(1, "t.csv:2: gpus", "stepsim compare t.csv");
}

Test(kept_tables, a_label_that_means_nothing_gets_a_note)
{
    g_autoptr(json_object) result =
        compare_table("model,gpus,seq_len,global_batch,memory_kind,trust\n" JOB ",alloc,lo\n");
    expect_contains(json_notes(result), "memory_kind 'alloc' is ignored");
    expect_contains(json_notes(result), "trust 'lo' is ignored");
}

Test(kept_tables, the_flags_of_a_network_are_columns)
{
    g_autoptr(json_object) table = shell_json(
        "mkdir runs; echo node3,node0,node2,node1 >runs/hosts; echo 512 >runs/documents; printf "
        "'model,gpus,seq_len,global_batch,tensor_model_parallel_size,pp,VP,set,placement,rank_"
        "order,"
        "neighbours,slow_link,doc_length\\nllama3-8b,32,4096,64,2,2,2,oversubscription=4,hosts,tp-"
        "pp-dp,"
        "0,node0:leaf0=4;node1:leaf1=8,documents\\n' >runs/t.csv; " COMPARE "runs/t.csv");
    g_autoptr(json_object) run = shell_json(
        "stepsim run --model llama3-8b --gpus 32 --seq 4096 --global-batch 64 --tp 2 --pp 2 --vpp "
        "2 "
        "--set oversubscription=4 --placement runs/hosts --rank-order tp-pp-dp --doc-length 512 "
        "--slow-link node0:leaf0=4,node1:leaf1=8 --format json");
    expect_near(json_number(table, "/runs/0/predicted_s") * 1e6, json_number(run, "/step_us"),
                1e-6);
    expect_lacks(json_notes(table), "ignored");
}

Test(kept_tables, a_label_under_topology_is_ignored_with_a_note)
{
    g_autoptr(json_object) table = compare_table(
        "model,gpus,seq_len,global_batch,topology,rank_order\n" JOB ",fat tree,usual\n");
    expect_contains(json_notes(table), "t.csv:2: topology: there is no file fat tree");
    expect_contains(json_notes(table), "usual");
}
