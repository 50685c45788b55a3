// The best layout of each job, as curves against a setting that the sweep varies.
import { html, menu, replaceContent } from "./dom.js";
import { countOf, formatCompact, formatCount, formatDigits } from "./format.js";
import { plot } from "./plot.js";
import { aside, beside, leftOut, report, section, titled } from "./shell.js";
import {
    MOST_CURVES, isModelSweep, layoutTable, layoutTip, measures, settingTitle, variedSettings,
} from "./sweep_layouts.js";

const MOST_TICKS = 16;
const SIZE_SETTINGS = ["gpus", "nodes"];

// The settings that take several plain numbers, with the size of the job first.
function numericSettings(jobs) {
    const names = new Set(jobs.flatMap((job) => [...job.settings.keys()]));
    const isNumeric = (name) => {
        const values = jobs.map((job) => Number(job.settings.get(name) || NaN));
        return values.every(Number.isFinite) && values.some((value) => value !== values[0]);
    };
    return [...names].filter(isNumeric)
        .sort((a, b) => Number(SIZE_SETTINGS.includes(b)) - Number(SIZE_SETTINGS.includes(a)));
}

// One for each combination of the other settings; that of the best job comes first.
function curvesAlong(setting, jobs) {
    const curves = new Map();
    for (const { layout, settings } of jobs) {
        const name = [...settings].filter(([other]) => other !== setting)
            .map((pair) => pair.join(" ")).join(", ") || "best layout";
        if (!curves.has(name)) curves.set(name, { name, stops: [] });
        curves.get(name).stops.push({ x: Number(settings.get(setting)), layout });
    }
    for (const curve of curves.values()) curve.stops.sort((a, b) => a.x - b.x);
    return [...curves.values()];
}

function settingAxis(setting, curves) {
    const values = [...new Set(curves.flatMap((curve) => curve.stops.map((stop) => stop.x)))]
        .sort((a, b) => a - b);
    return {
        title: settingTitle(setting),
        format: (value) => formatDigits(value, 4),
        log: values[0] > 0 && values[values.length - 1] >= 4 * values[0] ? 2 : null,
        ticks: values.length <= MOST_TICKS ? values : null,
    };
}

function perfectScaling({ stops }) {
    const rate = stops[0].layout.tokens_per_s / stops[0].x;
    const points = stops.map(({ x }) => ({ x, y: rate * x }));
    return { name: "perfect scaling", line: "dashed", hasMarks: false, isNeutral: true, points };
}

function curvePlot(setting, curves, measure) {
    const x = settingAxis(setting, curves);
    const isRate = measure.key === "tokens_per_s";
    const isScaling = isRate && SIZE_SETTINGS.includes(setting);
    const log = isScaling && x.log ? 10 : null;
    const format = isRate ? formatCompact : measure.format;
    const series = curves.map(({ name, stops }) => ({
        name,
        line: "solid",
        points: stops.map((stop) =>
            ({ x: stop.x, y: measure.value(stop.layout), tip: () => layoutTip(stop.layout) })),
    }));
    return titled(`${measure.title} against ${x.title}`, plot({
        label: `${measure.title} against ${x.title}`,
        x,
        y: { title: measure.title, format, log, fromZero: !log },
        series: [...series, isScaling && perfectScaling(curves[0])],
    }));
}

// Evenly spaced.
function someOf(curves) {
    if (curves.length <= MOST_CURVES) return curves;
    const spacing = (curves.length - 1) / (MOST_CURVES - 1);
    return Array.from({ length: MOST_CURVES }, (_, i) => curves[Math.round(i * spacing)]);
}

function scalingCharts(jobs, settings) {
    const charts = html("div", { class: "stack" });
    const main = measures.find(({ key }) => key === (isModelSweep ? "tokens_per_s" : "step_us"));
    const others = measures.filter((measure) => measure !== main)
        .sort((a, b) => Number(b.key === "mfu") - Number(a.key === "mfu"));
    const chosen = { setting: settings[0], measure: others[0] };
    const draw = (change) => {
        const { setting, measure } = Object.assign(chosen, change);
        const curves = curvesAlong(setting, jobs);
        const shown = someOf(curves);
        replaceContent(charts,
            beside([main, measure].filter(Boolean).map((each) => curvePlot(setting, shown, each))),
            shown.length < curves.length && aside(`These are ${shown.length} of ` +
                `${countOf(curves.length, "curve")}, from the best to the worst.`));
    };
    draw({});
    const menus = [
        settings.length > 1 && menu("Against", settings.map(settingTitle),
            (i) => draw({ setting: settings[i] })),
        others.length > 1 && menu("Second chart", others.map(({ title }) => title),
            (i) => draw({ measure: others[i] })),
    ];
    return [menus.some(Boolean) && html("div", { class: "controls screen-only" }, menus), charts];
}

export function scalingSection() {
    if (report.scenario_count < 2) return null;
    const layouts = report.scenarios;
    const jobs = layouts.map((layout) => ({ layout, settings: variedSettings(layout.variation) }));
    const settings = numericSettings(jobs);
    // A file has one layout, so the ranking may hold all its jobs already.
    const needsTable = isModelSweep || report.results.length < layouts.length;
    const found = layouts.length + report.scenarios_left_out;
    const lacking = found < report.scenario_count
        ? ` ${formatCount(found)} of ${countOf(report.scenario_count, "job")} have a layout.` : "";
    return (settings.length > 0 || needsTable) && section("scaling", "The best of each job",
        `Each combination of the listed values is a job.${lacking}`,
        needsTable && layoutTable("The best of each job", layouts, { pageSize: 10 }),
        settings.length > 0 && scalingCharts(jobs, settings),
        leftOut(report, "scenarios", "job", "summary.json"));
}
