/* Files as people really save them, hostile names, and writes that fail. */
#include "support/expect.h"
#include "support/program.h"

#define EXAMPLE "$ROOT/workloads/example.txt"

/* Filters that must change nothing, for any kind of file. */
static const char *const resavings[] = {
    "sed 's/$/\\r/'",
    "tr '\\n' '\\r'",
    "{ printf '\\xef\\xbb\\xbf'; cat; }",
    "sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16",
    "iconv -f UTF-8 -t UTF-16BE",
    "tr ' ' '\\t'",
    "sed 's/ /\\xc2\\xa0/g'",
    "sed 's/ /\\xa0/g'",
    "sed 's/^/  /; s/$/ \\t\\n\\n# a comment/'",
    "head -c -1",
    "{ echo '```text'; cat; echo '```'; }",
    "gzip",
    "{ dd bs=1 count=100 status=none | gzip; gzip; }",
};

static void expect_same(const char *make_clean, const char *filter, const char *use)
{
    g_autofree char *clean = shell_output("%s >f && %s", make_clean, use);
    g_autofree char *resaved = shell_output("%s | %s >f && %s", make_clean, filter, use);
    expect_text_at(filter, resaved, clean);
}

Test(saved_files, a_workload_gives_the_same_result)
{
    static const char *const own[] = {
        "grep -v '^#' | tr '\\n' ' '",        "tr A-Z a-z",
        "sed -E 's/ ([0-9]{7,}) / \\1.0 /g'", "sed -E 's/ ([0-9])([0-9]{7}) / \\1.\\2e7 /g'",
        "sed 's/ -1 / \\xe2\\x88\\x921 /'",   "sed 's/$/ # why/'",
    };
    const char *use = "stepsim run f --format csv";
    for (size_t i = 0; i < G_N_ELEMENTS(resavings); i++)
        expect_same("cat " EXAMPLE, resavings[i], use);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        expect_same("tr '\\t' ' ' <" EXAMPLE, own[i], use);
    expect_same("cat " EXAMPLE, "tr a-z A-Z", "stepsim run f --format csv | cut -d, -f1,2,4-");
    expect_same("cat " EXAMPLE, "gzip", "cat f | stepsim run - --format csv");
}

Test(saved_files, a_cluster_gives_the_same_result)
{
    const char *use = "stepsim run " EXAMPLE " --cluster f --format csv";
    for (size_t i = 0; i < G_N_ELEMENTS(resavings); i++)
        expect_same("stepsim show p4d", resavings[i], use);
    expect_same("stepsim show p4d", "tr a-z A-Z", use);
}

Test(saved_files, a_bandwidth_file_gives_the_same_result)
{
    for (size_t i = 0; i < G_N_ELEMENTS(resavings); i++)
        expect_same("printf 'ours\\nTP:\\n allreduce,: 30\\nPP:\\n busbw: 4.5\\n'", resavings[i],
                    "stepsim run " EXAMPLE " --busbw f --format csv");
}

Test(saved_files, what_is_no_text_is_refused)
{
    expect_refusal(1, "/bin/ls:1: the file holds binary data", "stepsim run /bin/ls");
    expect_refusal(1, "binary data", "stepsim run /dev/zero");
    expect_refusal(1, "<stdin>:1: the file is empty", "stepsim run - </dev/null");
    expect_refusal(1, "f: the gzip data is cut short",
                   "gzip <" EXAMPLE " >g; head -c -9 g >f; stepsim run f");
    expect_refusal(1, "nowhere: cannot open the file: No such file", "stepsim run nowhere");
    expect_refusal(1, ".: cannot read the file: Is a directory", "stepsim run .");
}

Test(saved_files, a_layers_name_stays_text)
{
    scratch_write("w.txt", "DATA all_gpus: 2 4\n"
                           "=cmd() -1 9 NONE 0 9 NONE 0 9 ALLREDUCE 99 0\n"
                           "a,\"b -1 9 NONE 0 9 NONE 0 9 ALLREDUCE 99 0\n"
                           "<script> -1 9 NONE 0 9 NONE 0 9 ALLREDUCE 99 0\n"
                           "\033[2J\xc2\x9b -1 9 NONE 0 9 NONE 0 9 ALLREDUCE 99 0\n");
    g_autofree char *csv = shell_output("stepsim run w.txt --format csv");
    expect_contains(csv, "\n0,0,'=cmd(),1,");
    expect_contains(csv, "\n0,1,\"a,\"\"b\",1,");
    g_autoptr(json_object) result = shell_json("stepsim run w.txt --overlap none --format json");
    expect_text(json_text(result, "/most_exposed/1/name"), "a,\"b");
    expect_text(json_text(result, "/most_exposed/3/name"), "\033[2J\xc2\x9b");
    g_autofree char *all = shell_output(
        "for f in table csv json; do stepsim run w.txt --overlap none --format $f; done;"
        "sed s/NONE/$'\\033'/ w.txt | stepsim run - 2>&1 || true");
    expect_contains(all, "\\x1b[2J\\u009b");
    expect_lacks(all, "\033");
    expect_lacks(all, "\xc2\x9b");
}

Test(saved_files, json_escapes_what_turns_the_direction_of_text)
{
    scratch_write("w.txt", "DATA all_gpus: 2 1\n\xe2\x80\xae€\xe2\x80\xac¢\x7f -1 9 NONE 0 9 NONE "
                           "0 9 ALLREDUCE 99 0\n");
    g_autofree char *json = shell_output("stepsim run w.txt --overlap none --format json");
    expect_contains(json, "\"\\u202e€\\u202c¢\\u007f\"");
}

Test(saved_files, a_failed_write_leaves_earlier_results_whole)
{
    g_free(shell_output("stepsim run $ROOT/workloads/dense.txt --out o && cp -r o before"));
    expect_refusal(1, "o/layers.csv: cannot write the file: File too large",
                   "ulimit -f 4; stepsim run " EXAMPLE " --out o");
    expect_refusal(1, "declares", "head -20 " EXAMPLE " >w; stepsim run w --out o");
    g_free(shell_output("diff -r o before"));
}

Test(saved_files, a_full_disk_or_closed_pipe_is_an_error)
{
    expect_refusal(1, "No space left on device", "stepsim run " EXAMPLE " >/dev/full");
    expect_refusal(1, "Broken pipe", "mkfifo p; exec 3<>p 4>p 3<&-; stepsim run " EXAMPLE " >&4");
    expect_refusal(1, "cannot write to the folder", "touch f; stepsim run " EXAMPLE " --out f");
}
