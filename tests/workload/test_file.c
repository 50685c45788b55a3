#include "support/expect.h"
#include "support/simulate.h"

#define ROW "a -1 1 NONE 0 1 NONE 0 1 NONE 0 0\n"
#define DATA "DATA all_gpus: 2\n"

static void expect_error(const char *text, const char *message)
{
    g_autoptr(Simulation) simulation = simulate(text, "");
    expect(simulation->error != NULL);
    expect_equal(simulation->error->code, ERROR_INPUT);
    expect_contains(simulation->error->message, message);
}

static void expect_note(const char *text, int64_t step_ns, const char *note)
{
    g_autoptr(Simulation) simulation = simulate(text, "busbw=1 overlap=none");
    expect_no_error(simulation->error);
    expect_equal(simulation->result->step_ns, step_ns);
    expect_contains(simulation->notes, note);
}

Test(workload_file, holds_64_bit_sizes_and_times)
{
    expect_equal(
        step_ns_of(DATA "1\na -1 5000000000 NONE 0 0 NONE 0 0 ALLREDUCE 70000000000 0", "busbw=1"),
        75000000000);
}

Test(workload_file, reads_keys_in_any_order_and_spelling)
{
    g_autoptr(Simulation) simulation = simulate(
        "hybrid_transformer PP_COMM 6291456.5 all_gpus:64 pp : 2 expert_parallel_npu_group=4\n"
        "model_parallel_npu_group: 2\n1\n" ROW,
        "");
    expect_no_error(simulation->error);
    const Layout *layout = &simulation->result->layout;
    expect(layout->gpus == 64 && layout->pp == 2 && layout->ep == 4 && layout->tp == 2);
    expect_equal(simulation->outcome->workload->pp_bytes, 6291457);
}

Test(workload_file, too_few_rows_gives_both_counts)
{
    expect_error(DATA "3\n" ROW ROW, "w.txt:2: the file declares 3 rows but holds 2");
    expect_error(DATA "2\n" ROW DATA "1\n" ROW, "w.txt:2: the file declares 2 rows but holds 1");
}

Test(workload_file, a_bad_cell_is_named_with_its_line_and_column)
{
    expect_error(DATA "2\n" ROW "\nb -1 fast NONE 0 1 NONE 0 1 NONE 0 0\n",
                 "w.txt:5: column 3 (forward compute): 'fast' is not a number; expected whole");
    expect_error(DATA "1\nb -1 1 NONE -5 1 NONE 0 1 NONE 0 0\n",
                 "w.txt:3: column 5 (forward size): '-5' is negative");
    expect_error(DATA "1\nb -1 1 NONE 0 1 ALLREDUC 0 1 NONE 0 0\n",
                 "'ALLREDUC' is an unknown token; did you mean 'ALLREDUCE'?");
    expect_error(DATA "1\nb -1 0.5 NONE 0 1 NONE 0 1 NONE 0 0\n", "'0.5' is not a whole number");
    expect_error(DATA "1\nb -1 1.000 NONE 0 1 NONE 0 1 NONE 0 0\n", "'1.000' is ambiguous");
    expect_error(DATA "1\nb -1 1 NONE 1e30 1 NONE 0 1 NONE 0 0\n", "is too large; the limit is");
    expect_error(DATA "1\nmy layer -1 1 NONE 0 1 NONE 0 1 NONE 0 0\n", "a name with no spaces");
}

Test(workload_file, a_short_row_is_blamed_and_not_the_next)
{
    expect_error(DATA "2\nb -1 1 NONE 0 1 NONE 0 1 NONE 0\n" ROW,
                 "w.txt:3: row 'b' ends after 11 columns; expected 12");
}

Test(workload_file, a_number_split_by_a_space_is_not_misread)
{
    expect_error(DATA "2\n" ROW "b -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 16 384 100\n",
                 "w.txt:4: row 'b' has 13 columns, but the first row has 12");
}

Test(workload_file, a_bad_header_is_refused)
{
    expect_error("", "w.txt:1: the file is empty");
    expect_error("# nothing\n", "the file is empty");
    expect_error("HYBRID_TRANSFORMR\n1\n" ROW, "did you mean 'HYBRID_TRANSFORMER'?");
    expect_error(DATA, "the file ends after its header");
    expect_error(DATA ROW, "w.txt:2: the row count 'a' is not a number");
    expect_error("DATA pp: 0\n1\n" ROW, "w.txt:1: pp '0' is out of range");
    expect_error("DATA pp:\n1\n" ROW, "w.txt:1: pp has no value");
    expect_error("DATA ga: 1 ga: 2\n1\n" ROW, "ga is given as both 1 and 2");
    expect_error("DATA checkpoints: 2 0\n1\n" ROW, "announces 2 rows but lists 1");
    expect_error("DATA checkpoints: 1 5\n1\n" ROW, "names row 5; expected a row from 0 to 0");
    expect_error("HYBRID_TRANSFORMER model_parallel_NPU_group: 3 all_gpus: 8\n1\n" ROW,
                 "w.txt:1: TP 3 x PP 1 = 3 does not divide 8 GPUs");
}

Test(workload_file, limits_are_stated)
{
    expect_error(DATA "30000001\n" ROW,
                 "the row count '30000001' is too large; the limit is 30000000");
    expect_error("DATA all_gpus: 99999999\n1\n" ROW, "the limit is 16777216");
    expect_error("DATA pp: 5000\n1\n" ROW, "the limit is 4096");
    expect_error("DATA ga: 1e7\n1\n" ROW, "the limit is 1000000");
    g_autofree char *word = g_strnfill(1001, 'x');
    expect_error(word, "is too long; the limit is 1000 bytes");
    expect_error(DATA "1\na -1 8e15 NONE 0 8e15 NONE 0 0 NONE 0 0\n", "the limit of 100 days");
    g_autofree char *slow = workload_text(
        "DATA all_gpus: 2", "", "a -1 0 NONE 0 0 NONE 0 0 ALLREDUCE 1e15 8e15\n", 3000, "");
    expect_error(slow, "the limit of 100 days");
}

Test(workload_file, what_is_left_over_gets_a_note)
{
    expect_note(DATA "1\n" ROW ROW ROW, 3, "2 rows past the declared count of 1 ignored");
    expect_note(DATA "1\n" ROW "\nmeasured 12 ms\n", 3,
                "the text after the last row is ignored, from line 5");
    expect_note(DATA "1\n" ROW DATA "1\n" ROW, 3, "a second workload starts on line 4");
    expect_note("DATA all_gpu: 2\n1\n" ROW, 3, "all_gpu (did you mean 'all_gpus'?)");
    expect_note(DATA
                "2\na -1 1 NONE 0 1 NONE 0 1 NONE 0 0 x 5\nb -1 1 NONE 0 1 NONE 0 1 NONE 0 0 y 6\n",
                6, "2 extra columns");
    expect_note(DATA "1\na -1 1 NONE 0 1 NONE 0 1 SEND 99 0\n", 3, "SEND names no peer");
    expect_note(DATA "1\na -1 1 ALLREDUCE 99 1 NONE 0 1 NONE 0 0\n", 3, "gives no ranks");
}

Test(workload_file, columns_that_come_again_keep_their_own_name_and_line)
{
    g_autoptr(Simulation) simulation =
        simulate(DATA "4\n" ROW ROW "b -1 1 NONE 0 1 NONE 0 1 NONE 0 0\n" ROW, "");
    expect_no_error(simulation->error);
    expect_equal(simulation->result->step_ns, 12);
    expect_text(simulation->result->stages[0].lines[2].name, "b");
    expect_text(simulation->result->stages[0].lines[3].name, "a");
    expect_error(DATA "4\n" ROW ROW ROW "a -1 1 NONE 0 1 NONE 0 1 NONE 0 0 7\n", "w.txt:6: row");
}

Test(workload_file, a_name_is_not_taken_for_one_that_it_starts)
{
    g_autoptr(Simulation) simulation =
        simulate(DATA "6\n"
                      "ab" ROW "ab" ROW "ab" ROW ROW "abac -1 1 NONE 0 1 NONE 0 1 NONE 0 0\n"
                      "ab" ROW,
                 "");
    expect_no_error(simulation->error);
    static const char *const names[] = {"aba", "aba", "aba", "a", "abac", "aba"};
    for (uint32_t i = 0; i < G_N_ELEMENTS(names); i++)
        expect_text(workload_file_row(simulation->source->file, i)->name, names[i]);
}

Test(workload_file, a_line_that_comes_again_may_hold_half_a_row_or_two_rows)
{
#define HALF "a -1 1 NONE 0 1 NONE 0\n"
    expect_equal(step_ns_of(DATA "3\n" HALF "10 NONE 0 0\n" HALF "200 NONE 0 0\n" HALF
                                 "3000 NONE 0 0\n",
                            ""),
                 3216);
#define TWO "a -1 10 NONE 0 0 NONE 0 0 NONE 0 0 " ROW
    expect_equal(step_ns_of(DATA "6\n" TWO TWO TWO, ""), 39);
}
