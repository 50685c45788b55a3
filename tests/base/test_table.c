#include <string.h>

#include "base/number.h"
#include "base/table.h"
#include "support/expect.h"

static const char *const known[] = {"name", "gpus", "time_s", NULL};

static Table *table_of(const char *text, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_new("t.csv", text, strlen(text));
    return table_read(reader, known, error);
}

static NumberStatus number_at(const Table *table, guint row, const char *column, double *value)
{
    g_autofree char *text = table_number(table, row, table_column(table, column));
    return number_parse_real(text, value, NULL);
}

Test(table, every_saved_form_gives_the_same_cells)
{
    static const char *const texts[] = {
        "name,gpus,time_s\n\"a, \"\"b\"\"\",1024,1.25\nc,8,3.125\n",
        "sep=;\r\nOur runs;;\r\n;;\r\nName;GPUs;Time s\r\n\"a, "
        "\"\"b\"\"\";1.024;1,25\r\n;;\r\nc;8;3,125",
        "# runs\ntime_s\tname\tgpus\t\n1.25\ta, "
        "\"b\"\t1,024\t\n\ntime_s\tname\tgpus\t\n3.125\tc\t8\n",
        "| name | gpus | time_s |\n|---|--:|--:|\n| a, \"b\" | 1 024 | 1.25 |\n| c | 8 | 3.125 |\n",
        "name, gpus, time_s\n \"a,\n\"\"b\"\"\", 1024, 125e-2,\nc, 8.0, 3.125\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Table) table = table_of(texts[i], &error);
        expect_no_error(error);
        expect_equal(table_row_count(table), 2);
        expect_text(table_cell(table, 0, table_column(table, "name")), "a, \"b\"");
        double values[3] = {0};
        number_at(table, 0, "gpus", &values[0]);
        number_at(table, 0, "time_s", &values[1]);
        number_at(table, 1, "time_s", &values[2]);
        expect_near(values[0], 1024, 0);
        expect_near(values[1], 1.25, 0);
        expect_near(values[2], 3.125, 0);
    }
}

Test(table, a_comma_that_nothing_explains_stays_in_doubt)
{
    g_autoptr(Table) table = table_of("name\ttime_s\na\t3,125\n", NULL);
    expect_equal(number_at(table, 0, "time_s", &(double){0}), NUMBER_AMBIGUOUS);
}

Test(table, a_broken_table_is_refused_at_its_line)
{
    static const char *const cases[][2] = {
        {"a,b\n1,2\n", "t.csv:1: no header row was found"},
        {"\nname,gpus,GPUS\n", "t.csv:2: two columns are called GPUS"},
        {"name,time_s\na,1,5\n", "t.csv:2: the row has 3 cells, but the header has 2"},
        {"name,time_s\n\"a,1\nb,2\n", "t.csv:2: a quote opens in this row and never closes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        expect(table_of(cases[i][0], &error) == NULL);
        expect_contains(error->message, cases[i][1]);
    }
}
