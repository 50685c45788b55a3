// Time against memory.
import { html, menu, replaceContent } from "./dom.js";
import { BYTES_PER_GIB, countOf, formatGib, formatTime } from "./format.js";
import { plot } from "./plot.js";
import { leftOut, report, section } from "./shell.js";
import {
    MOST_CURVES, best, isModelSweep, layoutTable, layoutTip, measures, ownJobs, scoreOf,
} from "./sweep_layouts.js";

// The smallest layouts can be so slow that they would flatten the rest of the chart.
const NEAR_FACTOR = 1.5;

const FRONT_TITLE = `${report.rank_by === "cost" ? "Cost" : "Time"} against memory`;

// Whether a layout of a job, or of the whole sweep, is near the best of that.
function isNear(layout, job) {
    return scoreOf(layout) <= NEAR_FACTOR * scoreOf(job.results[0]);
}

// What the layouts are ranked by, as a measure.
function rankedMeasure() {
    const named = (key) => measures.find((measure) => measure.key === key);
    if (report.rank_by !== "time") return named(report.rank_by) || named("gpu_hours");
    const hasOneBatch = [...report.results, ...report.front, ...report.scenarios]
        .every((layout) => layout.step_tokens === best.step_tokens);
    return hasOneBatch ? { ...named("step_us"), title: "Step time" } : {
        title: "Time for a million tokens",
        format: formatTime,
        value: (layout) => 1e6 * layout.step_us / layout.step_tokens,
    };
}

// A job here may be the report itself, which has the same lists for all jobs together.
function frontPlot(jobs, isShown) {
    const { title, format, value } = rankedMeasure();
    const pointOf = (layout) =>
        ({ x: layout.peak_memory_bytes, y: value(layout), tip: () => layoutTip(layout) });
    const pointsOf = (job, key) => job[key].filter((layout) => isShown(layout, job)).map(pointOf);
    const named = (layout, label) => ({ ...pointOf(layout), label: jobs.length === 1 && label });
    const series = [
        {
            name: "in the ranking",
            isNeutral: true,
            style: 1,
            points: jobs.flatMap((job) => pointsOf(job, "results")),
        },
        ...jobs.map((job, style) => ({
            name: jobs.length > 1 ? job.name : "best within that memory",
            line: "steps",
            style,
            points: pointsOf(job, "front").reverse(),
        })),
        jobs.length === 1 &&
            { style: 3, points: [{ ...named(jobs[0].results[0], "best"), tip: null }] },
        {
            name: "your layout",
            style: 7,
            points: jobs.filter((job) => job.baseline).map((job) => named(job.baseline, "yours")),
        },
    ].filter(Boolean);
    const heights = series.flatMap(({ points }) => points.map((point) => point.y));
    return plot({
        label: FRONT_TITLE,
        x: { title: "Peak memory of a GPU", format: formatGib, unit: BYTES_PER_GIB },
        y: { title, format, log: Math.max(...heights) > 4 * Math.min(...heights) ? 10 : null },
        series,
        height: 340,
    });
}

function frontTable(jobs) {
    const rankings = jobs.map((job) => job.front);
    const layouts = rankings.flat();
    return html("details", {},
        html("summary", {},
            `The ${countOf(layouts.length, "layout")} of the line${jobs.length > 1 ? "s" : ""}`),
        html("div", { class: "stack" }, layoutTable(FRONT_TITLE, layouts, { rankings })));
}

export function frontSection() {
    if (!isModelSweep || report.front.length === 0) return null;
    const hasFewJobs = ownJobs.length > 1 && ownJobs.length <= MOST_CURVES;
    const views = [
        hasFewJobs && { name: "a line for each job", jobs: ownJobs },
        { name: "all jobs together", jobs: [report] },
        ...ownJobs.map((job) => ({ name: job.name, jobs: [job] })),
    ].filter(Boolean);
    const filters = [isNear, () => true];
    const content = html("div", { class: "stack" });
    const chosen = { jobs: views[0].jobs, isShown: isNear };
    const draw = (change) => {
        const { jobs, isShown } = Object.assign(chosen, change);
        replaceContent(content, frontPlot(jobs, isShown), frontTable(jobs),
            jobs.map((job) => leftOut(job, "front", "layout", "summary.json")).find(Boolean));
    };
    draw({});
    const hasFarLayouts = [report, ...ownJobs].some((job) =>
        ![...job.results, ...job.front].every((layout) => isNear(layout, job)));
    const menus = [
        hasFarLayouts && menu("Show",
            [`layouts within ${NEAR_FACTOR} times the best`, "all layouts"],
            (index) => draw({ isShown: filters[index] })),
        views.length > 1 && menu("Jobs", views.map(({ name }) => name),
            (index) => draw({ jobs: views[index].jobs })),
    ];
    return section("memory", FRONT_TITLE,
        "No layout is both better and smaller than one on its line.",
        menus.some(Boolean) && html("div", { class: "controls" }, menus),
        content);
}
