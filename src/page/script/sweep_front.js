// Time against memory.
import { html, menu, replaceContent } from "./dom.js";
import { BYTES_PER_GIB, countOf, formatGib, formatTime } from "./format.js";
import { plot } from "./plot.js";
import { leftOut, report, section } from "./shell.js";
import { best, isModelSweep, layoutTable, layoutTip, tokenTimeUs } from "./sweep_layouts.js";

// The smallest layouts can be so slow that they would flatten the rest of the chart.
const NEAR_FACTOR = 1.5;

function isNear(layout) {
    return tokenTimeUs(layout) <= NEAR_FACTOR * tokenTimeUs(report.front[0]);
}

function frontPlot(isShown) {
    const hasOneBatch = [...report.results, ...report.front]
        .every((layout) => layout.step_tokens === best.step_tokens);
    const pointsOf = (layouts) => layouts.filter(isShown).map((layout) => ({
        x: layout.peak_memory_bytes,
        y: hasOneBatch ? layout.step_us : 1e6 * tokenTimeUs(layout),
        tip: () => layoutTip(layout),
    }));
    const [ranked, front] = [pointsOf(report.results), pointsOf(report.front).reverse()];
    const times = [...ranked, ...front].map((point) => point.y);
    const winner = pointsOf([best]).map(({ x, y }) => ({ x, y, label: "best" }));
    return plot({
        label: "Time against memory",
        x: { title: "Peak memory of a GPU", format: formatGib, unit: BYTES_PER_GIB },
        y: {
            title: hasOneBatch ? "Step time" : "Time for a million tokens",
            format: formatTime,
            log: Math.max(...times) > 4 * Math.min(...times) ? 10 : null,
        },
        series: [
            { name: "in the ranking", isNeutral: true, style: 1, points: ranked },
            { name: "fastest within that memory", line: "steps", style: 0, points: front },
            { style: 3, points: winner },
        ],
        height: 340,
    });
}

export function frontSection() {
    if (!isModelSweep || report.front.length === 0) return null;
    const filters = [isNear, () => true];
    const chart = html("div", {}, frontPlot(isNear));
    return section("memory", "Time against memory",
        "No layout is both faster and smaller than one on the line.",
        ![...report.results, ...report.front].every(isNear) && html("div", { class: "controls" },
            menu("Show", [`layouts within ${NEAR_FACTOR} times the best time`, "all layouts"],
                (index) => replaceContent(chart, frontPlot(filters[index])))),
        chart,
        html("details", {},
            html("summary", {}, `The ${countOf(report.front.length, "layout")} of the line`),
            html("div", { class: "stack" }, layoutTable("Time against memory", report.front))),
        leftOut(report, "front", "layout", "summary.json"));
}
