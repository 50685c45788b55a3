#include "base/units.h"
#include "page/browser.h"
#include "support/program.h"
#include "support/simulate.h"

#define CANVAS "#timeline canvas"
#define VIEW "#timeline > .controls [role=status]"
#define HOSTILE "</script><img/src=x><!--"

/*
 * Two stages, four micro-batches, 1F1B, and free sends. A forward pass is 1 ms of compute and a
 * 1 ms all-reduce, and a backward pass is 2 ms. So the step is (4 + 2 - 1) x 4 ms, and on each
 * stage 12 ms are compute, 4 exposed and 4 bubble.
 */
static void write_small_page(void)
{
    g_autofree char *text =
        workload_text("model_parallel_NPU_group: 2 pp: 2 vpp: 1 ga: 4 all_gpus: 4 pp_comm: 0", "",
                      HOSTILE " -1 1000000 ALLREDUCE 1000000 2000000 NONE 0 0 NONE 0 0\n", 4, "");
    scratch_write("w.txt", text);
    g_free(shell_output("stepsim run w.txt --busbw 1 --overlap none --out o &&"
                        "mv w.txt '<img src=x>' && stepsim run '<img src=x>' --out named"));
}

static void check_figures(Browser *browser)
{
    expect_text(browser_text(browser, "h1"), "20.00 ms a step");
    expect_text(browser_text(browser, "#breakdown td:not(.wide)"),
                "compute|12.00 ms|60.0%|exposed TP|4.000 ms|20.0%|bubble|4.000 ms|20.0%");
    expect_text(browser_text(browser, "#layers td[data-column=Layer]"), HOSTILE);
    expect_text(browser_text(browser, "#layers td[data-column=Exposed]"), "4.000 ms");
    expect_text(browser_text(browser, "#layers td.number"),
                "977 KiB|4|1.000 ms|4.000 ms|4.000 ms|20.0%");
    browser_press(browser, "#layers select", "ArrowDown");
    expect_text(browser_text(browser, "#layers td[data-column=Stage]"), "0|1");
    expect_equal(browser_count(browser, "img"), 0);

    browser_click(browser, "#breakdown th[data-column=Part] button");
    expect_text(browser_text(browser, "#breakdown td[data-column=Part]"),
                "bubble|compute|exposed TP");
    browser_hover(browser, "#breakdown .chart > svg", 0.9, 0.5);
    expect_text(browser_text(browser, "#tooltip :is(b, dd)"),
                "Stage 1|12.00 ms (60.0%)|4.000 ms (20.0%)|4.000 ms (20.0%)");
}

/* The share of the canvas's width at which a share of the view lies. */
static double across(Browser *browser, double share)
{
    double gutter = 84 / browser_number(browser, "document.querySelector('canvas').clientWidth");
    return gutter + (1 - gutter) * share;
}

static void check_timeline(Browser *browser)
{
    const char *tip = "#tooltip :is(b, dt:has(.swatch), dd)";
    browser_hover(browser, CANVAS, across(browser, 5.0 / 20), 0.8);
    expect_text(browser_text(browser, tip), "Stage 1|backward|micro-batch 0|4.000 ms|2.000 ms");
    browser_hover(browser, CANVAS, across(browser, 5.0 / 20), 0.45);
    expect_text(browser_text(browser, tip), "");

    expect_text(browser_text(browser, VIEW), "The whole step, 20.00 ms");
    browser_click(browser, "#zoom-in");
    expect_text(browser_text(browser, VIEW), "10.00 ms, from 5.0 ms to 15.0 ms");
    browser_drag(browser, CANVAS, across(browser, 0.6), across(browser, 0.3));
    expect_text(browser_text(browser, VIEW), "10.00 ms, from 8.0 ms to 18.0 ms");
    browser_hover(browser, CANVAS, across(browser, 0.1), 0.9);
    expect_text(browser_text(browser, tip), "Stage 1|backward|micro-batch 1|8.000 ms|2.000 ms");
    browser_click(browser, "#zoom-reset");
    browser_turn_wheel(browser, CANVAS, across(browser, 0.2), -100);
    expect_text(browser_text(browser, VIEW), "10.00 ms, from 2.0 ms to 12.0 ms");
    browser_click(browser, "#zoom-out");

    browser_press(browser, CANVAS, "ArrowRight");
    browser_press(browser, CANVAS, "ArrowRight");
    expect_text(browser_text(browser, tip), "Stage 0|forward|micro-batch 1|2.000 ms|2.000 ms");
    browser_press(browser, CANVAS, "ArrowDown");
    expect_text(browser_text(browser, tip),
                "Stage 1|forward|micro-batch 0|2.000 ms|2.000 ms|2.000 ms");
    browser_press(browser, CANVAS, "+");
    expect_text(browser_text(browser, VIEW), "10.00 ms, from 1.5 ms to 11.5 ms");
    browser_press(browser, CANVAS, "0");
}

/* Stage 1 takes micro-batch 1 forward from 6 ms on. */
static void check_inside(Browser *browser)
{
    expect_text(browser_text(browser, "#slices h3"), "");
    browser_click_at(browser, CANVAS, across(browser, 7.0 / 20), 0.8);
    expect_text(browser_text(browser, VIEW), "2.200 ms, from 5.90 ms to 8.10 ms");
    expect_text(browser_text(browser, "#slices h3"), "Stage 1, during forward 1");
    expect_text(browser_text(browser, "#slices td"),
                "6.000 ms|0|" HOSTILE "|forward|compute|compute||1.000 ms|"
                "7.000 ms|0|" HOSTILE "|forward|wait for all_reduce|waiting|977 KiB|1.000 ms|"
                "7.000 ms|0|" HOSTILE "|forward|all_reduce|tp|977 KiB|1.000 ms");
    const char *tip = "#tooltip :is(b, dt:has(.swatch), dd)";
    browser_hover(browser, CANVAS, across(browser, 0.7), 0.87);
    expect_text(browser_text(browser, tip),
                HOSTILE "|all_reduce|TP|977 KiB|1.000 ms|7.000 ms|forward|0 of stage 1");
    browser_press(browser, CANVAS, "0");

    static const char *const keys[] = {"Escape", "ArrowRight", "Enter", "ArrowDown"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        browser_press(browser, CANVAS, keys[i]);
    expect_text(browser_text(browser, tip),
                HOSTILE "|compute||1.000 ms|0.000 ms|forward|0 of stage 0");
    browser_press(browser, CANVAS, "0");
    expect_text(browser_text(browser, "#timeline a[href='trace.json']"), "trace.json");
}

/* Of the page, and of the canvas where stage 1 waits for its first pass. */
static void expect_dark(Browser *browser, bool is_dark)
{
    const char *const reds[] = {
        "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]",
        "document.querySelector('canvas').getContext('2d').getImageData(200, 140, 1, 1).data[0]"};
    for (size_t i = 0; i < G_N_ELEMENTS(reds); i++)
        expect_near(browser_number(browser, "%s", reds[i]), is_dark ? 30 : 230, 25);
}

static void check_themes(Browser *browser)
{
    browser_prefer_dark(browser, true);
    expect_dark(browser, true);
    browser_evaluate(browser, "dispatchEvent(new Event('beforeprint'))");
    expect_dark(browser, false);
    expect_contains(browser_text(browser, "#settings dt"), "|overlap|");
    browser_evaluate(browser, "dispatchEvent(new Event('afterprint'))");
    expect_dark(browser, true);
    browser_press(browser, "#theme", "Enter");
    expect_dark(browser, false);
}

Test(run_page, shows_a_known_step_and_its_controls_work)
{
    write_small_page();
    g_autoptr(Browser) browser = browser_open("o/report.html");
    check_figures(browser);
    /* Five forward and five backward passes follow each other. */
    expect_text(
        browser_text(browser, "#critical-path td:is([data-column=Part], [data-column=Time])"),
        "compute|15.00 ms|TP|5.000 ms");
    check_timeline(browser);
    check_inside(browser);
    check_themes(browser);
    browser_visit(browser, "named/report.html");
    expect_contains(browser_text(browser, "#answer .lead"), "<img src=x> on 4 GPUs");
    expect_contains(browser_evaluate(browser, "document.title"), "<img src=x>");
}

static void check_model(Browser *browser)
{
    g_autoptr(json_object) summary = shell_json("cat model/summary.json");
    g_autofree char *figures = g_strdup_printf(
        "|%.1f%%\nof the bf16 peak|%.1f GiB\n+ 2.0 GiB reserved: does not fit in 79.2 GiB|",
        100 * json_number(summary, "/mfu"), json_number(summary, "/peak_memory_bytes") / (1 << 30));
    expect_contains(browser_text(browser, ".figures dd"), figures);
    expect_contains(browser_text(browser, "#answer .warning"), "2.0 GiB are reserved");
    expect_text(browser_text(browser, "#notes li"), json_text(summary, "/notes/0"));
    browser_press(browser, "#memory .chart > svg", "End");
    g_autofree char *last =
        g_strdup_printf("Stage 1: %.1f GiB allocated",
                        json_number(summary, "/stages/1/peak_memory_bytes") / (1 << 30));
    expect_text(browser_text(browser, "#tooltip b"), last);
    expect_contains(browser_text(browser, "#timeline .legend"), "input gradient\nweight gradient");
    browser_hover(browser, CANVAS, 0.55, 0.8);
    expect_text(browser_text(browser, "#tooltip dt:has(.swatch)"), "forward|backward");
}

static const char *time_text(Browser *browser, double time_us)
{
    return browser_evaluate(browser, "`%s`.replace('us', 'µs')",
                            units_format_time(time_us * NS_PER_US).text);
}

static void check_verdict(Browser *browser, json_object *summary)
{
    double exposed_us = 0;
    json_object_object_foreach(json_at(summary, "/breakdown_us"), share, part_us) exposed_us +=
        g_str_has_prefix(share, "exposed_") ? json_object_get_double(part_us) : 0;
    expect(exposed_us > json_number(summary, "/breakdown_us/exposed_tp"));
    expect_contains(browser_text(browser, ".figures > :first-child dd"),
                    time_text(browser, exposed_us));
    g_autofree char *table = read_text("table.txt");
    g_autofree char *total = g_strdup_printf("All exposed communication: %s, %.1f%% of the step\n",
                                             units_format_time(exposed_us * NS_PER_US).text,
                                             100 * exposed_us / json_number(summary, "/step_us"));
    expect_contains(table, total);

    double slowed_us = json_number(summary, "/slowed_us/tp") +
                       json_number(summary, "/slowed_us/dp") +
                       json_number(summary, "/slowed_us/pp");
    expect_contains(browser_text(browser, "#answer .figures > :nth-child(2) dd"),
                    time_text(browser, slowed_us));
    expect_contains(browser_text(browser, "#range p"),
                    time_text(browser, json_number(summary, "/step_range_us/high")));
    expect_contains(browser_text(browser, "#range .warning"),
                    json_text(summary, "/beyond_evidence/0"));
}

/* Every collective is there, also of the last stage, and wholly hidden. */
static void check_rows(Browser *browser)
{
    g_autofree char *count = shell_output(
        "awk -F, 'NR > 1 { n += ($6 > 0) + ($14 > 0) + ($22 > 0) } END { printf \"%%d\", n }' "
        "causes/layers.csv");
    browser_choose(browser, "#layers select", "each row of each stage");
    expect(g_str_has_suffix(browser_text(browser, "#layers [role=status]"), count));
    browser_choose(browser, "#layers select[data-column=Stage]", "1");
    browser_choose(browser, "#layers select[data-column=Group]", "DP");
    expect_text(browser_text(browser, "#layers td[data-column=Stage]"), "1|1");
    browser_type(browser, "#layers input", "GRAD scatter");
    expect_text(browser_text(browser, "#layers td[data-column=Layer]"), "grad_param_comm");
    browser_type(browser, "#layers input", "attention");
    expect(g_pattern_match_simple("None of * rows matches",
                                  browser_text(browser, "#layers [role=status]")));
}

/* The table of a pair of passes lists what the trace has in that time, in the same order. */
static void check_inside_against_trace(Browser *browser)
{
    browser_click_at(browser, CANVAS, 0.55, 0.8);
    expect(g_pattern_match_simple("Stage 1, during forward * + backward *",
                                  browser_text(browser, "#slices h3")));
    g_autofree char *events = shell_output(
        "grep '\"pid\":2,' model/trace.json | grep '\"layer\"\\|\"pass\"' | tr -d '\\n' | "
        "sed 's/^,//; s/,$//'");
    expect_text(browser_evaluate(
                    browser,
                    "{ const events = [%s];"
                    "  const title = document.querySelector('#slices h3').textContent;"
                    "  const shown = [];"
                    "  const next = document.querySelector('#slices .pager button:last-child');"
                    "  for (let isLast = false; !isLast; next.click()) {"
                    "    for (const { cells } of document.querySelectorAll('#slices tbody tr'))"
                    "      shown.push([0, 1, 2].map((i) => cells[i].textContent).join());"
                    "    isLast = next.ariaDisabled === 'true'; }"
                    "  const near = 1e6 * parseFloat(shown[shown.length >> 1]);"
                    "  const pass = events.find((e) => e.cat === 'pass' && e.ts + e.dur > near);"
                    "  const wanted = events.filter((e) => e.cat !== 'pass' &&"
                    "      !(e.cat === 'comm' && e.name === 'pp_recv') &&"
                    "      e.ts + e.dur > pass.ts + 1e-4 && e.ts < pass.ts + pass.dur - 1e-4)"
                    "    .map((e) => `${(e.ts / 1e6).toFixed(6)} s,${e.args.layer},${e.name}`);"
                    "  [title.endsWith(pass.name), shown.length > 100,"
                    "   String(shown.sort()) === String(wanted.sort())].join() }",
                    events),
                "true,true,true");
}

static void expect_names_on_one_line(Browser *browser)
{
    expect_contains(browser_text(browser, "#layers td.wraps"), "grad_param_comm");
    expect_text(browser_evaluate(browser, "[...document.querySelectorAll('#layers td.wraps')]"
                                          ".filter((cell) => { const range = new Range();"
                                          "  range.selectNodeContents(cell);"
                                          "  return range.getClientRects().length > 1; })"
                                          ".map((cell) => cell.innerText).join()"),
                "");
}

static void check_layers(Browser *browser)
{
    expect_text(browser_text(browser, "#model .lead"),
                "4 layers: 2 with attention, 2 with window attention, 4 with experts.");
    expect_text(browser_text(browser, "#model .pattern"), "Mixers  WAWA\nMLPs    EEEE");
    expect_text(browser_text(browser, "#model dt"), "Parameters|Active");
    expect_contains(browser_text(browser, "#answer .warning"), "may change the cost: odd_key.");
}

static void check_causes(Browser *browser)
{
    g_autoptr(json_object) summary = shell_json("cat causes/summary.json");
    check_verdict(browser, summary);
    check_rows(browser);
    expect_contains(browser_text(browser, "#answer .lead"),
                    "with free cp traffic, and 1 slow rank");
    expect_text(browser_text(browser, "#slow-ranks td"), "5|1|1.5 ×|1 ×");
    expect_text(browser_text(browser, ".verdict b:last-child"), "no slow ranks");
    expect_text(browser_text(browser, "#what-if tr:first-child td[data-column=Step]"),
                units_format_time(json_number(summary, "/what_if/0/step_us") * NS_PER_US).text);
    expect_text(browser_text(browser, "#critical-path tr:first-child td[data-column=Layer]"),
                json_text(summary, "/critical_path/by_layer/0/name"));
    expect_contains(browser_text(browser, "#whole-run dd"),
                    units_format_amount(json_number(summary, "/training/cost")).text);
    /* One GPU in 800 hours, so one of 8 in 100. */
    expect_contains(browser_text(browser, "#whole-run dd"), "|4.2 days\n");
}

Test(run_page, shows_models_and_extreme_jobs)
{
    g_free(shell_output(
        "stepsim run --model mixtral-8x7b --gpus 16 --ep 8 --pp 2 --seq 8192 --global-batch 128 "
        "--schedule dualpipe-v --overlap all --out model &&"
        "stepsim run --model llama3-405b --gpus 104 --pp 104 --seq 1024 --global-batch 400 "
        "--out deep --trace-size 4K &&"
        "stepsim run --model llama3-8b --gpus 8 --tp 2 --pp 2 --seq 1024 --global-batch 16 "
        "--what-if --slow-gpu 5=1.5 --free cp --tokens 100B --gpu-hour-price 2 --gpu-mtbf 800h "
        "--checkpoint 1m --restart 5m --out causes --trace-size 4K > table.txt &&"
        "printf 'DATA\\n1\\nidle -1 0 NONE 0 0 NONE 0 0 NONE 0 0\\n' | stepsim run - --out idle"));
    scratch_write("m.ini", "base = gpt-oss-20b\nlayers = 4\nnot_modelled = odd_key\n");
    g_free(shell_output("stepsim run --model m.ini --seq 1024 --global-batch 8 --out layers"));
    g_autoptr(Browser) browser = browser_open("model/report.html");
    check_model(browser);
    expect_names_on_one_line(browser);
    check_inside_against_trace(browser);
    browser_visit(browser, "layers/report.html");
    check_layers(browser);
    browser_visit(browser, "causes/report.html");
    check_causes(browser);

    browser_visit(browser, "deep/report.html");
    expect_contains(browser_text(browser, "#timeline"), "These are 64 of 104 stages");
    browser_hover(browser, CANVAS, 0.55, 0.99);
    expect(
        g_pattern_match_simple("Stage 103: * passes, merged", browser_text(browser, "#tooltip b")));
    browser_click_at(browser, CANVAS, 0.55, 0.99);
    expect_contains(browser_text(browser, "#slices"), "The page had no room");

    browser_visit(browser, "idle/report.html");
    expect_contains(browser_text(browser, "#layers"), "No communication is exposed.");
}

static double band_width(Browser *browser, unsigned from_top)
{
    return browser_number(browser, "document.querySelectorAll('.cables')[%u].offsetWidth",
                          from_top);
}

/* Eight nodes on two leaves, whose uplinks have a quarter of the rate of their 64 NICs. */
Test(run_page, draws_the_tiers_of_a_network)
{
    scratch_write("topology.conf", "SwitchName=<img/src=x> Nodes=n[0-3]\n"
                                   "SwitchName=<img/src=y> Nodes=n[4-7]\n"
                                   "SwitchName=<img/src=z> Switches=<img/src=x>,<img/src=y>\n");
    g_autoptr(json_object) summary = shell_json(
        "job='--model llama3-8b --gpus 64 --seq 1024 --global-batch 64 --trace-size 4K' &&"
        "stepsim run $job --out plain >/dev/null &&"
        "stepsim run $job --topology topology.conf --set oversubscription=64 --out named "
        ">/dev/null &&"
        "stepsim run $job --set nodes_per_leaf=4 --set oversubscription=4 --set rails=0 "
        "--out o --format json");
    g_autoptr(Browser) browser = browser_open("o/report.html");
    expect_text(browser_text(browser, "#network td[data-column=Tier]"), "spine|leaf");
    expect_text(browser_text(browser, "#network td[data-column='GB/s']"), "800|3,200");
    expect_near(band_width(browser, 1) / band_width(browser, 0), 4, 0.05);
    double peak = json_number(summary, "/network/tiers/1/peak_utilisation");
    g_autofree char *peak_text = g_strdup_printf("%.1f%%|", 100 * peak);
    expect_contains(browser_text(browser, "#network td[data-column=Busiest]"), peak_text);
    expect_near(browser_number(browser, "[...document.querySelector('.cables .bar').children]"
                                        ".reduce((sum, n) => sum + parseFloat(n.style.width), 0)"),
                100 * peak, 0.01);

    browser_become_phone(browser);
    browser_visit(browser, "named/report.html");
    expect_contains(browser_text(browser, "#network dd"), "<img/src=");
    expect_equal(browser_count(browser, "img"), 0);
    expect(browser_number(browser, "document.documentElement.scrollWidth") <= PHONE_WIDTH);
    browser_visit(browser, "plain/report.html");
    expect_equal(browser_count(browser, "#network"), 0);
}
