#include "base/units.h"
#include "page/browser.h"
#include "support/program.h"

#define SWEEP "stepsim sweep --model llama3-8b --global-batch 64 --seq 2048 --cp 1 --vpp 1 "

static void expect_step_shown(Browser *browser, const char *selector, double step_us)
{
    expect_contains(browser_text(browser, selector), units_format_time(step_us * NS_PER_US).text);
}

/* What `run` makes of a command on the page. */
static double step_us_of_command(Browser *browser, const char *selector)
{
    g_autoptr(json_object) run = shell_json("%s --format json", browser_text(browser, selector));
    return json_number(run, "/step_us");
}

/* The first job has the fewest GPUs, and no layout in the ranking of all. */
static void check_own_rankings(Browser *browser, json_object *summary)
{
    expect_contains(browser_text(browser, "#jobs"), "the best of 6 jobs");
    expect_text(browser_text(browser, "#ranking [role=status]"), "1 to 20 of 150");
    browser_choose(browser, "#ranking select[data-column=GPUs]", "8");
    browser_choose(browser, "#ranking select[data-column=nic_gbps]", "25");
    browser_click(browser, "#ranking tbody tr:nth-child(3)");
    expect_contains(browser_text(browser, "#ranking .chosen h3"), "Layout 3: ");
    expect_near(step_us_of_command(browser, "#ranking .chosen .command > code"),
                json_number(summary, "/jobs/0/results/2/step_us"), 0);
}

static void check_launch(Browser *browser, json_object *summary)
{
    double own_us = json_number(summary, "/baseline/step_us");
    double best_us = json_number(summary, "/results/0/step_us");
    g_autofree char *saving = g_strdup_printf("saves %.1f%%", 100 * (1 - best_us / own_us));
    expect_contains(browser_text(browser, "#yours"), saving);
    expect_step_shown(browser, ".versus tbody tr:first-child td:first-of-type", own_us);
    expect_step_shown(browser, ".versus tbody tr:first-child td:last-of-type", best_us);
    expect_text(browser_text(browser, "#memory .direct"), "best|yours");

    browser_press(browser, "#ranking th[data-column='#'] button", "Enter");
    browser_press(browser, "#ranking th[data-column='#'] button", "Enter");
    browser_press(browser, "#ranking tbody tr", "Enter");
    browser_click(browser, "#ranking summary");
    expect_text(browser_text(browser, "#ranking details code"),
                json_text(summary, "/results/59/megatron_arguments"));
    browser_click(browser, "#ranking details button");
    expect_text(browser_text(browser, "#ranking details button"), "Copied");
    browser_press(browser, "#theme", "Escape");
    expect_text(browser_text(browser, "#ranking details button"), "Copy");
}

static void check_ranking(Browser *browser, json_object *summary)
{
    const char *first_step = "#ranking tbody tr:first-child [data-column=Step]";
    browser_choose(browser, "#ranking select", "all jobs together");
    expect_contains(browser_text(browser, "#ranking .aside"), "of the 6 jobs, as no other");
    expect_equal(browser_count(browser, "#ranking tbody tr"), 20);
    expect_step_shown(browser, first_step, json_number(summary, "/results/0/step_us"));
    browser_click(browser, "#ranking tbody tr:nth-child(7)");
    expect_near(step_us_of_command(browser, "#ranking .chosen .command:first-of-type > code"),
                json_number(summary, "/results/6/step_us"), 0);

    browser_click(browser, "#ranking .pager button:last-child");
    expect_text(browser_text(browser, "#ranking [role=status]"), "21 to 25 of 25");
    expect_step_shown(browser, first_step, json_number(summary, "/results/20/step_us"));

    /* By step time, and with the keyboard the other way round. */
    browser_click(browser, "#ranking th[data-column=Step] button");
    expect_step_shown(browser, first_step, json_number(summary, "/results/0/step_us"));
    browser_press(browser, "#ranking th[data-column=Step] button", "Enter");
    expect_text(browser_text(browser, "#ranking th[aria-sort=descending]"), "Step");
    expect_step_shown(browser, first_step, json_number(summary, "/results/24/step_us"));
}

static void check_charts(Browser *browser, json_object *summary)
{
    expect_equal(browser_count(browser, "#memory .chart > svg .line"), 6);
    browser_choose(browser, "#memory label:last-child select", "all jobs together");
    browser_press(browser, "#memory select", "ArrowDown");
    browser_press(browser, "#memory .chart > svg", "Home");
    expect_step_shown(
        browser, "#tooltip",
        json_number(summary, "/front/%zu/step_us", json_length(summary, "/front") - 1));
    browser_press(browser, "#memory .chart > svg", "Escape");
    expect_text(browser_text(browser, "#tooltip"), "");

    expect_text(browser_text(browser, "#scaling .beside > :first-child .legend > span"),
                "nic_gbps 400|nic_gbps 25|perfect scaling");
    browser_press(browser, "#scaling .chart > svg", "Home");
    expect_contains(browser_text(browser, "#tooltip"), "--gpus 8 ");
    browser_press(browser, "#scaling label:first-child select", "ArrowDown");
    expect_text(browser_text(browser, "#scaling .beside > :first-child .legend > span"),
                "gpus 32|gpus 16|gpus 8");
}

Test(sweep_page, shows_the_ranking_and_its_charts)
{
    g_autoptr(json_object) summary =
        shell_json(SWEEP "--gpus 8,16,32 --set nic_gbps=25,400 --top 25 --out o --format json");
    g_autoptr(Browser) browser = browser_open("o/report.html");
    expect_step_shown(browser, "h1", json_number(summary, "/results/0/step_us"));
    expect_near(step_us_of_command(browser, "#answer .command code"),
                json_number(summary, "/results/0/step_us"), 0);
    check_own_rankings(browser, summary);
    check_ranking(browser, summary);
    check_charts(browser, summary);

    g_autoptr(json_object) launched = shell_json(
        "stepsim sweep --launch $ROOT/workloads/train.sh --cp 1 --vpp 1 --pp 1,2 --top 60 "
        "--emit megatron --save s.ini >/dev/null && stepsim sweep s.ini --out launch --format "
        "json");
    browser_visit(browser, "launch/report.html");
    check_launch(browser, launched);

    /* One file is no flag of any layout, but the command needs it. */
    g_autoptr(json_object) of_file =
        shell_json("cp $ROOT/workloads/dense.txt \"<img src=x> it's.txt\" &&"
                   "stepsim sweep *.txt --busbw 50,100,200 --out file --format json");
    browser_visit(browser, "file/report.html");
    expect_contains(browser_text(browser, "#answer .lead"), "<img src=x> it's.txt on ");
    expect_near(step_us_of_command(browser, "#answer .command code"),
                json_number(of_file, "/results/0/step_us"), 0);
    expect_text(browser_text(browser, "#scaling h3"), "Step against busbw");

    g_autoptr(json_object) by_cost = shell_json(
        SWEEP "--gpus 8,16 --tokens 1T --gpu-hour-price 2 --rank-by cost --cluster hgx-h20 "
              "--out cost --format json");
    browser_visit(browser, "cost/report.html");
    expect_contains(browser_text(browser, "h1"), "Best by cost");
    expect_contains(browser_text(browser, "#range .warning"), "the GPU h20");
    expect_text(browser_text(browser, "#memory h2"), "Cost against memory");
    expect_text(browser_text(browser, "#ranking tr:first-child td[data-column=Cost]"),
                units_format_amount(json_number(by_cost, "/results/0/cost")).text);

    g_free(shell_output("stepsim sweep --model llama3-405b --gpus 8 --global-batch 8 --seq 2048 "
                        "--out none"));
    browser_visit(browser, "none/report.html");
    expect_text(browser_text(browser, "h1"), "No result");
    expect_contains(browser_text(browser, ".warning"), "nothing fits");
}

Test(sweep_page, the_folder_holds_what_the_formats_print)
{
    g_free(shell_output(SWEEP
                        "--gpus 8 --out o --format json > out && cmp out o/summary.json &&" SWEEP
                        "--gpus 8 --format csv | cmp - o/layouts.csv"));
}
