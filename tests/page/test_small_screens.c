/* All three pages in a notebook's frame, and on a phone. */
#include "page/browser.h"
#include "support/program.h"

#define SAMPLES "$ROOT/tests/fuzz/seeds/measured/"
#define CANVAS "#timeline canvas"

static const char *const pages[] = {"run/report.html", "sweep/report.html", "logs/report.html"};

/* Links lead within the page, where a click scrolls to its section and loads nothing. */
static void check_frame(Browser *browser)
{
    expect_equal(browser_count(browser, "a:not([href^='about:srcdoc#'])"), 0);
    browser_click(browser, "nav a:nth-child(2)");
    expect_near(browser_number(browser, "document.querySelectorAll('section')[2]"
                                        ".getBoundingClientRect().top"),
                0, 1);
}

static void check_frames(Browser *browser)
{
    browser_visit_in_frame(browser, pages[0]);
    check_frame(browser);
    browser_click_at(browser, CANVAS, 0.5, 0.8);
    expect_contains(browser_text(browser, "#slices h3"), "Stage 1, during ");
    browser_visit_in_frame(browser, pages[1]);
    check_frame(browser);
    browser_click(browser, "#answer button");
    expect_text(browser_text(browser, "#answer button"), "Copied");
    browser_visit_in_frame(browser, pages[2]);
    check_frame(browser);
}

static void expect_to_fit(Browser *browser)
{
    browser_evaluate(browser, "document.querySelectorAll('details').forEach((n) => n.open = true)"
                              " ?? true");
    expect_equal(browser_number(browser, "document.documentElement.scrollWidth"), PHONE_WIDTH);
    /* The tables that open with no number in view, and the charts with one label across. */
    expect_text(browser_evaluate(browser,
                                 "[...document.querySelectorAll('table')].filter((table) =>"
                                 "  table.checkVisibility() &&"
                                 "  ![...table.querySelectorAll('td.number')].some((cell) =>"
                                 "    cell.getBoundingClientRect().right <="
                                 "    table.parentNode.getBoundingClientRect().right + 1))"
                                 ".map((table) => table.ariaLabel).join()"),
                "");
    expect_text(browser_evaluate(browser, "[...document.querySelectorAll('.chart > svg')]"
                                          ".filter((n) => n.querySelectorAll('.across').length < 2)"
                                          ".map((n) => n.ariaLabel).join()"),
                "");
}

/* A tap shows a tip that stays, within the screen, until a tap elsewhere. */
static void expect_tip(Browser *browser, const char *chart, double x, double y, const char *text)
{
    browser_tap(browser, chart, x, y);
    expect_contains(browser_text(browser, "#tooltip"), text);
    expect_to_fit(browser);
    browser_tap(browser, "h1", 0.5, 0.5);
    expect_text(browser_text(browser, "#tooltip"), "");
}

static double view_ms(Browser *browser)
{
    const char *view = browser_text(browser, "#timeline > .controls [role=status]");
    expect_contains(view, " ms, from ");
    return g_ascii_strtod(view, NULL);
}

static void check_phone(Browser *browser)
{
    browser_become_phone(browser);
    browser_visit(browser, pages[0]);
    expect_tip(browser, "#memory .chart > svg", 0.8, 0.5, "Stage 1");
    browser_tap(browser, CANVAS, 0.55, 0.8);
    expect_contains(browser_text(browser, "#slices h3"), "Stage 1, during ");
    browser_choose(browser, "#layers select", "each row of each stage");
    expect_to_fit(browser);
    double before_ms = view_ms(browser);
    browser_pinch(browser, CANVAS, 0.3, 0.5, 0.9);
    expect_near(before_ms / view_ms(browser), 3, 0.05);

    browser_visit(browser, pages[1]);
    expect_tip(browser, "#scaling .chart > svg", 0.92, 0.08, "--gpus 16");
    browser_visit(browser, pages[2]);
    expect_tip(browser, "#collectives .chart > svg", 0.6, 0.42, "133 GB/s");
}

Test(small_screens, every_page_works_in_a_notebook_and_on_a_phone)
{
    g_free(shell_output(
        "stepsim run --model llama3-8b --gpus 8 --tp 2 --pp 2 --seq 1024 --global-batch 16 "
        "--what-if --out run --trace-size 4K &&"
        "stepsim sweep --model llama3-8b --gpus 8,16 --global-batch 64 --seq 2048 --cp 1 --vpp 1 "
        "--out sweep &&"
        "stepsim compare " SAMPLES "megatron.log " SAMPLES "rccl-latency-profiler.log " SAMPLES
        "rdmatop.json --ranks 8 --out logs"));
    g_autoptr(Browser) browser = devtools_start();
    check_frames(browser);
    check_phone(browser);
}
