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

static void check_ranking(Browser *browser, json_object *summary)
{
    const char *first_step = "#ranking tbody tr:first-child [data-column=Step]";
    expect_equal(browser_count(browser, "#ranking tbody tr"), 20);
    expect_step_shown(browser, first_step, json_number(summary, "/results/0/step_us"));
    browser_click(browser, "#ranking tbody tr:nth-child(7)");
    expect_near(step_us_of_command(browser, "#ranking .chosen .command:first-of-type > code"),
                json_number(summary, "/results/6/step_us"), 0);

    browser_click(browser, "#ranking .controls button:last-child");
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
    browser_press(browser, "#scaling select", "ArrowDown");
    expect_text(browser_text(browser, "#scaling .beside > :first-child .legend > span"),
                "gpus 32|gpus 16|gpus 8");
}

Test(sweep_page, shows_the_ranking_and_its_charts)
{
    g_autoptr(json_object) summary =
        shell_json(SWEEP "--gpus 8,16,32 --set nic_gbps=25,400 --top 25 --out o --format json");
    g_autoptr(Browser) browser = browser_open("o/report.html");
    expect_step_shown(browser, "h1", json_number(summary, "/results/0/step_us"));
    expect_near(step_us_of_command(browser, "#answer code"),
                json_number(summary, "/results/0/step_us"), 0);
    check_ranking(browser, summary);
    check_charts(browser, summary);

    /* One file is no flag of any layout, but the command needs it. */
    g_autoptr(json_object) of_file =
        shell_json("cp $ROOT/workloads/dense.txt \"<img src=x> it's.txt\" &&"
                   "stepsim sweep *.txt --busbw 50,100,200 --out file --format json");
    browser_visit(browser, "file/report.html");
    expect_contains(browser_text(browser, "#answer .lead"), "<img src=x> it's.txt on ");
    expect_near(step_us_of_command(browser, "#answer code"),
                json_number(of_file, "/results/0/step_us"), 0);
    expect_text(browser_text(browser, "#scaling h3"), "Step against busbw");

    g_autoptr(json_object) by_cost = shell_json(
        SWEEP "--gpus 8,16 --tokens 1T --gpu-hour-price 2 --rank-by cost --out cost --format json");
    browser_visit(browser, "cost/report.html");
    expect_contains(browser_text(browser, "h1"), "Best by cost");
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
