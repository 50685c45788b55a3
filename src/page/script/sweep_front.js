// Time against memory.
import { html, menu, replaceContent } from "./dom.js";
import { BYTES_PER_GIB, countOf, formatGib, formatTime } from "./format.js";
import { plot } from "./plot.js";
import { leftOut, report, section } from "./shell.js";
import { best, isModelSweep, layoutTable, layoutTip, measures, scoreOf } from "./sweep_layouts.js";

// The smallest layouts can be so slow that they would flatten the rest of the chart.
const NEAR_FACTOR = 1.5;

const FRONT_TITLE = `${report.rank_by === "cost" ? "Cost" : "Time"} against memory`;

function isNear(layout) {
    return scoreOf(layout) <= NEAR_FACTOR * scoreOf(best);
}

// What the layouts are ranked by, as a measure.
function rankedMeasure() {
    const named = (key) => measures.find((measure) => measure.key === key);
    if (report.rank_by !== "time") return named(report.rank_by) || named("gpu_hours");
    const hasOneBatch = [...report.results, ...report.front]
        .every((layout) => layout.step_tokens === best.step_tokens);
    return hasOneBatch ? { ...named("step_us"), title: "Step time" } : {
        title: "Time for a million tokens",
        format: formatTime,
        value: (layout) => 1e6 * layout.step_us / layout.step_tokens,
    };
}

function frontPlot(isShown) {
    const { title, format, value } = rankedMeasure();
    const pointsOf = (layouts) => layouts.filter(isShown).map((layout) => ({
        x: layout.peak_memory_bytes,
        y: value(layout),
        tip: () => layoutTip(layout),
    }));
    const [ranked, front] = [pointsOf(report.results), pointsOf(report.front).reverse()];
    const heights = [...ranked, ...front].map((point) => point.y);
    const winner = pointsOf([best]).map(({ x, y }) => ({ x, y, label: "best" }));
    return plot({
        label: FRONT_TITLE,
        x: { title: "Peak memory of a GPU", format: formatGib, unit: BYTES_PER_GIB },
        y: { title, format, log: Math.max(...heights) > 4 * Math.min(...heights) ? 10 : null },
        series: [
            { name: "in the ranking", isNeutral: true, style: 1, points: ranked },
            { name: "best within that memory", line: "steps", style: 0, points: front },
            { style: 3, points: winner },
        ],
        height: 340,
    });
}

export function frontSection() {
    if (!isModelSweep || report.front.length === 0) return null;
    const filters = [isNear, () => true];
    const chart = html("div", {}, frontPlot(isNear));
    return section("memory", FRONT_TITLE,
        "No layout is both better and smaller than one on the line.",
        ![...report.results, ...report.front].every(isNear) && html("div", { class: "controls" },
            menu("Show", [`layouts within ${NEAR_FACTOR} times the best`, "all layouts"],
                (index) => replaceContent(chart, frontPlot(filters[index])))),
        chart,
        html("details", {},
            html("summary", {}, `The ${countOf(report.front.length, "layout")} of the line`),
            html("div", { class: "stack" }, layoutTable(FRONT_TITLE, report.front))),
        leftOut(report, "front", "layout", "summary.json"));
}
