/* Against the files that SimAI's two binaries wrote. */
#include <math.h>
#include <string.h>

#include "support/expect.h"
#include "support/program.h"

enum { FIRST_COLLECTIVE_COLUMN = 8 };

static void expect_cell(const char *where, const char *actual, const char *expected,
                        bool is_bandwidth)
{
    char *rest = NULL;
    char *actual_rest = NULL;
    double value = g_ascii_strtod(expected, &rest);
    double actual_value = g_ascii_strtod(actual, &actual_rest);
    if (rest == expected)
        expect_text_at(where, actual, expected);
    else if (!isfinite(value))
        expect_text_at(where, actual, "0.00");
    else
        expect_near_at(where, actual_value, value,
                       is_bandwidth ? 0.01 + value * 1e-3 : 1 + value * 2e-6);
    if (g_str_has_prefix(rest, " (")) {
        expect_at(where, g_str_has_prefix(actual_rest, " ("));
        expect_near_at(where, g_ascii_strtod(actual_rest + 2, NULL), g_ascii_strtod(rest + 2, NULL),
                       0.011);
    }
}

static void expect_line(const char *name, unsigned line, const char *actual, const char *expected)
{
    g_auto(GStrv) cells = g_strsplit(actual, ",", -1);
    g_auto(GStrv) wanted = g_strsplit(expected, ",", -1);
    expect_equal_at(name, g_strv_length(cells), g_strv_length(wanted));
    for (unsigned i = 0; wanted[i]; i++) {
        if (strcmp(cells[i], wanted[i]) == 0 && !strpbrk(cells[i], "n"))
            continue;
        g_autofree char *where = g_strdup_printf("%s, line %u, cell %u", name, line + 1, i + 1);
        expect_cell(where, cells[i], wanted[i],
                    line > 2 && i > FIRST_COLLECTIVE_COLUMN &&
                        (i - FIRST_COLLECTIVE_COLUMN) % 3 != 0);
    }
}

/* Cuts the first line off `text`. Splitting a long text at once is slow under ASan. */
static char *take_line(char **text)
{
    char *line = *text;
    char *end = strchr(line, '\n');
    expect(end != NULL);
    *end = '\0';
    *text = end + 1;
    return line;
}

static void expect_case(const char *name, const char *arguments)
{
    g_autofree char *actual =
        shell_output("stepsim simai %s >/dev/null && cat results/%s-EndToEnd.csv", arguments, name);
    g_autofree char *expected =
        shell_output("gzip -dc $SHARED/reference/simai/%s-EndToEnd.csv.gz", name);
    /* Most lines repeat, and Criterion's assertions are slow. */
    g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
    char *actual_rest = actual;
    char *expected_rest = expected;
    for (unsigned line = 0; *expected_rest; line++) {
        char *actual_line = take_line(&actual_rest);
        char *expected_line = take_line(&expected_rest);
        if (g_strcmp0(g_hash_table_lookup(checked, expected_line), actual_line) != 0)
            expect_line(name, line, actual_line, expected_line);
        g_hash_table_insert(checked, expected_line, actual_line);
    }
    expect_text_at(name, actual_rest, "");
}

Test(simai_reference, every_cell_of_every_case_matches)
{
    g_autofree char *path = shared_path("reference/simai/cases.csv");
    g_autofree char *text = read_text(path);
    g_free(shell_output("ln -s $SHARED/corpus/workloads/* ."));
    g_auto(GStrv) lines = g_strsplit(g_strstrip(text), "\n", -1);
    expect_equal(g_strv_length(lines) - 1, 32);
    for (size_t i = 1; lines[i]; i++) {
        g_auto(GStrv) cells = g_strsplit(lines[i], ",", -1);
        expect_case(cells[0], cells[1]);
    }
}

Test(simai_reference, public_files_give_a_finite_result_unless_they_lack_rows)
{
    require_shared();
    g_autofree char *failures =
        shell_output("corpus=$SHARED/corpus/workloads; for file in $corpus/*.txt; do"
                     "  for flags in '' \"-busbw $corpus/simai_busbw.yaml -pp_o 0\"; do"
                     "    if stepsim simai -w $file -r x $flags >/dev/null 2>log;"
                     "    then grep -lE '[,( ](-?nan|inf|-[0-9])' results/xEndToEnd.csv;"
                     "    else grep -v 'declares .* rows but holds' log; fi;"
                     "  done; "
                     "done; true");
    expect_text(failures, "");
}
