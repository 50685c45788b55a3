/* The shape of the source tree. */
#include "support/expect.h"
#include "support/program.h"

/* Prints the folders of the working one so that each includes only later ones, or names a loop. */
#define ORDER_FOLDERS                                                                              \
    "grep -r '^#include \".*/' */ | sed 's|/.*#include \"| |; s|/.*||' | LC_ALL=C tsort"

/* Likewise for the modules, each a .c and its .h, of the folders that are named. */
#define ORDER_MODULES(folders)                                                                     \
    "grep -r --include='*.[ch]' '^#include \"' " folders                                           \
    " | sed 's|\\.[ch]:#include \"| |; s|\\.h\".*||' | LC_ALL=C tsort"

Test(folders, include_each_other_in_no_cycle)
{
    g_autofree char *order = shell_output("cd \"$ROOT/src\" && " ORDER_FOLDERS);
    expect(g_str_has_prefix(order, "cli\n"));
    expect(g_str_has_suffix(order, "\nbase\n"));
}

Test(folders, of_measure_use_only_those_before_them)
{
    g_autofree char *order = shell_output(
        "cd \"$ROOT/src/measure\" && { echo fit compare compare join join readers readers data; "
        "grep -r '^#include \"measure/' */ | sed 's|/.*#include \"measure/| |; s|/.*||'; } | "
        "tsort");
    expect(g_str_equal(order, "fit\ncompare\njoin\nreaders\ndata\n"));
}

Test(folders, a_cycle_would_be_found)
{
    g_free(shell_output("mkdir -p a b/inner c"));
    scratch_write("a/x.c", "#include \"b/inner/y.h\"\n");
    scratch_write("b/inner/y.h", "#include \"c/z.h\"\n");
    scratch_write("c/z.h", "#include \"a/x.h\"\n");
    g_autoptr(Outcome) outcome = shell(ORDER_FOLDERS);
    expect(outcome->status != 0);
    expect_contains(outcome->err, "loop");
}

Test(folders, modules_include_each_other_in_no_circle)
{
    g_autofree char *order = shell_output("cd \"$ROOT/src\" && " ORDER_MODULES("*/"));
    expect_contains(order, "\ncomm/fitted\n");
}

Test(folders, a_circle_of_modules_would_be_found)
{
    g_free(shell_output("mkdir a"));
    scratch_write("a/x.c", "#include \"a/x.h\"\n#include \"a/y.h\"\n");
    g_free(shell_output(ORDER_MODULES("*/")));
    scratch_write("a/y.h", "#include \"a/x.h\"\n");
    g_autoptr(Outcome) outcome = shell(ORDER_MODULES("*/"));
    expect_contains(outcome->err, "loop");
}
