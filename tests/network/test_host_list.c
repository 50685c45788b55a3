#include "network/host_list.h"
#include "network/placement.h"
#include "support/expect.h"
#include "support/program.h"

/* The names with spaces between them, or the error. */
static char *expand(const char *text)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    if (!host_list_expand(text, (Place){"hosts", 3}, names, &error))
        return g_strdup(error->message);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(" ", (char **)names->pdata);
}

Test(host_list, expands_as_slurm_does)
{
    static const char *const cases[][2] = {
        {"gpu[08-10,3],login", "gpu08 gpu09 gpu10 gpu3 login"},
        {"n[9-11]", "n9 n10 n11"},
        {"r[1-2]-n[1,3]x", "r1-n1x r1-n3x r2-n1x r2-n3x"},
        {" a  b,,c\n", "a b c"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *names = expand(cases[i][0]);
        expect_text(names, cases[i][1]);
    }
}

Test(host_list, refuses_what_is_malformed_or_endless)
{
    static const char *const cases[][2] = {
        {"n[1-4", "hosts:3: cannot read the host list 'n[1-4'"},
        {"n[a-c]", "numbers and ranges"},
        {"n[1-]", "numbers and ranges"},
        {"n[4-1]", "upward"},
        {"n1]", "a [ before"},
        {"a[1-9999]b[1-9999]", "too many hosts"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *message = expand(cases[i][0]);
        expect_contains(message, cases[i][1]);
    }
}

Test(host_list, a_host_file_may_count_slots)
{
    scratch_write("hosts", "node3 slots=8\nnode0\tmax_slots=8 slots=4 # spare\nnode2:8\n");
    g_autoptr(HostFile) file = host_file_read("hosts", NULL);
    expect_equal(file->names->len, 3);
    expect_text(file->names->pdata[1], "node0");
    expect_text(file->names->pdata[2], "node2");
}
