#include <string.h>

#include "support/expect.h"
#include "support/program.h"

Test(manual, the_man_page_has_no_warning)
{
    g_autoptr(Outcome) outcome = shell("stepsim help --man >stepsim.1 && "
                                       "LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings=w -l stepsim.1");
    expect_equal(outcome->status, 0);
    expect_text(outcome->err, "");
    expect_contains(outcome->out, "-g_p_s, --gpus-per-server N");
    expect_contains(outcome->out, "'Ring;allreduce:Tree'");
    expect_contains(outcome->out, "EXIT STATUS");
}

Test(manual, every_flag_of_the_help_is_in_the_man_page_the_reference_and_the_completion)
{
    g_autofree char *missing = shell_output(
        "stepsim help --man | sed 's/\\\\-/-/g' >man && stepsim help --markdown >markdown && "
        "stepsim help --completion >completion && "
        "for command in $(stepsim help | sed -n 's/^  \\([a-z]*\\)  .*/\\1/p'); do "
        "  stepsim $command --help | "
        "    sed -n 's/^  \\(-[a-z_A-Z]*, \\)\\?\\(--[^ ]*\\).*/\\2/p' >flags; "
        "  cat flags >>all; grep \"'$command FLAG'\" completion >offered; "
        "  for file in man markdown offered; do "
        "    grep -o -e '--[a-zA-Z0-9_-]*' $file | grep -vxFf - flags | "
        "      sed \"s/^/$file $command /\"; "
        "  done; "
        "done; test $(wc -l <all) -gt 200");
    expect_text(missing, "");
}

Test(manual, the_command_reference_is_current)
{
    g_autofree char *verdict =
        shell_output("stepsim help --markdown | diff \"$ROOT/docs/commands.md\" - || "
                     "echo 'docs/commands.md is stale; run ./dev docs'");
    expect_text(verdict, "");
}

/* The README on one line, and without thousands separators, which results/ does not use. */
static char *readme_words(void)
{
    return shell_output("tr -s ' \\n' ' ' <\"$ROOT/README.md\" | "
                        "sed -E 's/([0-9]),([0-9]{3})/\\1\\2/g'");
}

/* Expects the README to say `phrase`, where {N} is the Nth cell after the label in the first row
 * of results/PAGE whose label starts with `label`. */
static void expect_quoted(const char *page, const char *label, const char *phrase)
{
    g_autofree char *row = shell_output("grep -m1 -F '| %s' \"$ROOT/results/%s\"", label, page);
    g_auto(GStrv) cells = g_strsplit(row, "|", -1);
    g_autoptr(GString) wanted = g_string_new(phrase);
    for (guint n = 1; cells[n + 1]; n++) {
        g_autofree char *mark = g_strdup_printf("{%u}", n);
        g_string_replace(wanted, mark, g_strstrip(cells[n + 1]), 0);
    }
    g_autofree char *readme = readme_words();
    cr_expect(strstr(readme, wanted->str), "by results/%s, README.md should say \"%s\"", page,
              wanted->str);
}

Test(manual, the_readme_has_the_errors_of_the_validation)
{
    const char *runs = "training-runs.md";
    expect_quoted(runs, "all of high trust", "off by {2} on average");
    expect_quoted(runs, "all of high trust",
                  "{1} runs whose settings are well documented | {2} | {6} |");
    expect_quoted(runs, "`recent-runs.csv`, high",
                  "{1} recent runs, of 2024 to 2026 | {2} | {6} |");
    expect_quoted(runs, "all |",
                  "all {1} runs, including those whose settings are in doubt | {2} | {6} |");
    expect_quoted(runs, "MoE from 100B weights, high", "100B weights ({2})");
    expect_quoted(runs, "fine-tuning with LoRA, high", "LoRA ({2})");
    expect_quoted(runs, "`runs.csv` |", "{2} on {1} earlier runs");
    expect_quoted(runs, "`recent-runs.csv` |", "{2} on {1} recent ones");
    expect_quoted("collectives.md", "**all collectives, from 1 MiB",
                  "{1} timings from 1 MiB | {2} | {4} |");
    expect_quoted("collectives.md", "all collectives, below 1 MiB", "below 1 MiB ({2})");
}

Test(manual, the_readme_has_the_times_of_the_benchmarks)
{
    expect_quoted("benchmarks.md", "without `--out`", "512 GPUs takes [{1} ms]");
    expect_quoted("benchmarks.md", "`gpt3-175b`, 4,096", "{1} s for GPT-3 on 4096 GPUs");
    expect_quoted("benchmarks.md", "`deepseek-v3`, 2,048", "{1} s for DeepSeek-V3 on 2048");
}

/* Types a line into an interactive bash, and expects the words that the command then gets. */
static void expect_completed(const char *keys, const char *words)
{
    g_autofree char *line = g_strconcat(keys, "\n", NULL);
    scratch_write("keys", line);
    g_autofree char *got = shell_output("INPUTRC=/dev/null HISTFILE= TERM=dumb setsid -w "
                                        "bash --rcfile rc -i <keys 2>/dev/null");
    expect_text(g_strchomp(got), words);
}

Test(manual, bash_completes_commands_flags_choices_presets_and_files)
{
    scratch_write("rc", "source completion\nstepsim() { printf '[%s]' \"$@\"; }\n"
                        "SimAI_analytical() { stepsim \"$@\"; }\n");
    g_free(shell_output("stepsim help --completion >completion && mkdir outputs && "
                        "touch 'our cluster.ini' outline.txt"));
    expect_completed("stepsim sw\t--global-batch-\t8", "[sweep][--global-batch-size][8]");
    expect_completed("stepsim help cal\t", "[help][calibrate]");
    expect_completed("stepsim run --schedule gp\t--format=j\t",
                     "[run][--schedule][gpipe][--format=json]");
    expect_completed("stepsim run --overlap dp,w\t--model llama3-4\t",
                     "[run][--overlap][dp,wg][--model][llama3-405b]");
    expect_completed("stepsim sweep --cluster p5,mi30\t", "[sweep][--cluster][p5,mi300x]");
    expect_completed("stepsim run --set nic_gb\t800 --set gpu=mi30\t",
                     "[run][--set][nic_gbps=800][--set][gpu=mi300x]");
    expect_completed("stepsim run --cluster our\t--out out\tx",
                     "[run][--cluster][our cluster.ini][--out][outputs/x]");
    expect_completed("stepsim run --cluster=our\\ c\t--repair outl\t",
                     "[run][--cluster=our cluster.ini][--repair][outline.txt]");
    expect_completed("stepsim run --gpus outl\t", "[run][--gpus][outl]");
    expect_completed("stepsim coll all_g\t", "[coll][all_gather]");
    expect_completed("stepsim show dgx-b2\t", "[show][dgx-b200]");
    expect_completed("stepsim sweep faster\t", "[sweep][faster-nics]");
    expect_completed("SimAI_analytical -g_p\t8 -w outl\t", "[-g_p_s][8][-w][outline.txt]");
}
