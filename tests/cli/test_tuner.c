#include <string.h>

#include "support/expect.h"
#include "support/program.h"

#define LARGE_JOB "--nodes 2048 --gpus 2048 --collective all_reduce --format csv"

/* The table in aws-ofi-nccl's pull request 717. */
Test(tuner, gives_the_published_ranges_for_2048_nodes)
{
    g_autofree char *ranges =
        shell_output("stepsim tuner --cluster p5en --tuner aws-2024-12 " LARGE_JOB);
    expect_text(ranges, "nodes,ranks,collective,min_bytes,max_bytes,algorithm,protocol\n"
                        "2048,2048,all_reduce,1,127,defer,defer\n"
                        "2048,2048,all_reduce,128,65536,Tree,LL\n"
                        "2048,2048,all_reduce,65537,12678237,Tree,LL128\n"
                        "2048,2048,all_reduce,12678238,536870912,Tree,Simple\n"
                        "2048,2048,all_reduce,536870913,4616131145,Ring,LL128\n"
                        "2048,2048,all_reduce,4616131146,34359738368,Ring,Simple\n");
}

Test(tuner, the_product_comes_from_the_flag_then_the_environment_then_the_cluster)
{
    g_autofree char *preset = shell_output("stepsim tuner --cluster p5en " LARGE_JOB);
    expect_contains(preset, ",65537,2462246,Tree,LL128");
    g_autofree char *forced = shell_output(
        "OFI_NCCL_FORCE_PRODUCT_NAME=p5en.48xlarge stepsim tuner --cluster p5 " LARGE_JOB);
    expect_text(forced, preset);
    g_autofree char *flagged = shell_output(
        "OFI_NCCL_FORCE_PRODUCT_NAME=p5.48xlarge stepsim tuner --product p5en.48xlarge " LARGE_JOB);
    expect_text(flagged, preset);
}

Test(tuner, resolves_what_a_plugin_defers)
{
    g_autoptr(Outcome) deferred = shell("stepsim tuner --cluster p4d " LARGE_JOB);
    expect_contains(deferred->out, ",1,34359738368,defer,defer");
    expect_contains(deferred->err, "does not cover the product 'p4d.24xlarge'");
    g_autofree char *resolved = shell_output("stepsim tuner --cluster p4d --resolve " LARGE_JOB);
    g_autofree char *own = shell_output("stepsim tuner --cluster p4d --tuner nccl " LARGE_JOB);
    expect_text(resolved, own);
    expect_lacks(own, ",LL");
}

Test(tuner, takes_every_combination_of_its_lists)
{
    g_autofree char *shapes =
        shell_output("stepsim tuner --nodes 1,4 --gpus-per-node 1,8 --collective reduce,AllReduce "
                     "-b 8 -e 8 --format csv | cut -d, -f1-3");
    expect_text(shapes, "nodes,ranks,collective\n1,8,all_reduce\n1,8,reduce\n4,4,all_reduce\n"
                        "4,4,reduce\n4,32,all_reduce\n4,32,reduce\n");
    g_autoptr(json_object) paired =
        shell_json("stepsim tuner --nodes 2,4 --gpus 4,32 --collective reduce -e 1 --format json");
    expect_equal(json_length(paired, "/ranges"), 2);
    expect_equal(json_number(paired, "/ranges/1/ranks"), 32);
}

Test(tuner, exports_a_rule_for_every_size_of_all_five_collectives)
{
    g_free(
        shell_output("stepsim tuner --cluster p5 --nodes 4 --collective reduce --export t.conf"));
    g_autofree char *config = read_text("t.conf");
    g_auto(GStrv) lines = g_strsplit(config, "\n", -1);
    uint64_t next = 0;
    unsigned covered = 0;
    for (char **line = lines; *line && **line; line++) {
        expect(strlen(*line) < 255);
        if (**line == '#')
            continue;
        expect(
            g_regex_match_simple("^(allreduce|allgather|reducescatter|broadcast|reduce),\\d+,\\d+,"
                                 "(tree|ring|nvls_tree),(ll|ll128|simple),0,4,32,-1,-1$",
                                 *line, 0, 0));
        g_auto(GStrv) fields = g_strsplit(*line, ",", -1);
        expect_equal(g_ascii_strtoull(fields[1], NULL, 10), next);
        /* The largest size wraps to 0, where the next collective starts. */
        next = g_ascii_strtoull(fields[2], NULL, 10) + 1;
        covered += next == 0;
    }
    expect_equal(covered, 5);
}

Test(tuner, exports_racks_as_nodes)
{
    g_autofree char *config = shell_output(
        "stepsim tuner --cluster gb200-nvl72 --nodes 36 --export t.conf >/dev/null && cat t.conf");
    expect_contains(config, ",0,2,144,-1,-1\n");
}

Test(tuner, refuses_what_it_cannot_answer)
{
    static const struct {
        int status;
        const char *message;
        const char *flags;
    } cases[] = {
        {2, "no choice of algorithm for alltoall", "--collective alltoall"},
        {2, "unknown collective ''", "--collective reduce,"},
        {2, "--nodes: 'x'", "--nodes 2,x"},
        {2, "as many of each", "--nodes 2,4 --gpus 8,16,32"},
        {2, "the limit is 1024", "--nodes $(seq -s, 2000)"},
        {2, "--tuner: unknown value", "--tuner asw"},
        {2, "expected -b to be at most -e", "-b 1G -e 1M"},
        {1, "expected at least 2 GPUs", "--gpus 1"},
        {1, "expected at most 8", "--nodes 2 --gpus 64"},
        {1, "can run all_gather", "--algo Tree"},
        {1, "can run all_gather", "--algo Tree --collective all_reduce --export t.conf"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refusal(cases[i].status, cases[i].message, "stepsim tuner %s", cases[i].flags);
    expect(!g_file_test("t.conf", G_FILE_TEST_EXISTS));
}
