// Measured collectives: bandwidth against size, their times, and the late calls.
import {
    agreementPlot, columnOf, errorColumn, groupedBy, nameColumn, textColumn,
} from "./compare_agreement.js";
import { html, isGiven, menu, replaceContent } from "./dom.js";
import { countOf, formatBytes, formatDigits, formatSignedPercent, formatTime } from "./format.js";
import { plot } from "./plot.js";
import { beside, leftOut, report, section, titled } from "./shell.js";
import { table } from "./table.js";

function shapeName(row) {
    const nodes = isGiven(row.nodes) ? `, ${countOf(row.nodes, "node")}` : "";
    return `${row.collective} on ${countOf(row.ranks, "rank")}${nodes}` +
        (row.group || row.forced ? ` (${row.group || row.forced})` : "");
}

function formatRate(rateGBps) {
    return `${formatDigits(rateGBps)} GB/s`;
}

function bandwidthPlot(rows) {
    const tipOf = (row) => ({
        title: formatBytes(row.size_bytes),
        rows: [
            ["Measured", `${formatRate(row.busbw_GBps)}, ${formatTime(row.measured_us)}`],
            ["Predicted",
                `${formatRate(row.predicted_busbw_GBps)}, ${formatTime(row.predicted_us)}`],
            ["Error of the time", formatSignedPercent(row.error)],
            ["File", row.file],
        ],
    });
    const bySize = rows.slice().sort((a, b) => a.size_bytes - b.size_bytes);
    return plot({
        label: "Bandwidth against size",
        x: { title: "Size", format: formatBytes, log: 2 },
        y: { title: "Bus bandwidth", format: formatRate, fromZero: true },
        series: [
            {
                name: "measured",
                points: bySize.map((row) =>
                    ({ x: row.size_bytes, y: row.busbw_GBps, tip: () => tipOf(row) })),
            },
            {
                name: "predicted",
                line: "solid",
                hasMarks: rows.length < 8,
                points: bySize.map((row) => ({ x: row.size_bytes, y: row.predicted_busbw_GBps })),
            },
        ],
        height: 320,
    });
}

// It opens on the shape with the most sizes.
function bandwidthChart(rows) {
    const shapes = [...groupedBy(rows, shapeName)].sort((a, b) => b[1].length - a[1].length);
    const chart = html("div", {}, bandwidthPlot(shapes[0][1]));
    return titled("Bandwidth against size",
        html("div", { class: "controls" }, menu("Show", shapes.map(([name]) => name),
            (index) => replaceContent(chart, bandwidthPlot(shapes[index][1])))),
        chart);
}

function timesChart(rows) {
    return titled("Predicted against measured", agreementPlot("Times of the collectives",
        [...groupedBy(rows, (row) => row.collective)].map(([name, members]) => ({
            name,
            pairs: members.map((row) => ({
                measuredUs: row.measured_us,
                predictedUs: row.predicted_us,
                title: `${shapeName(row)}, ${formatBytes(row.size_bytes)}`,
            })),
        }))));
}

function choiceColumn(rows, title, prefix) {
    return textColumn(rows, title, `${prefix}algorithm`,
        { format: (algorithm, row) => `${algorithm}/${row[`${prefix}protocol`]}` });
}

function collectivesTable(rows) {
    const isRepeated = rows.some((row) => row.count > 1);
    const showsChoices = rows.some((row) => row.algorithm || !row.measured_us);
    return table({
        label: "Collectives",
        rows,
        columns: [
            nameColumn(rows, "Collective", "collective", { hasMenu: true }),
            textColumn(rows, "Group", "group", { hasMenu: true }),
            columnOf(rows, "Ranks", "ranks", undefined, { hasMenu: true }),
            columnOf(rows, "Nodes", "nodes"),
            columnOf(rows, "Size", "size_bytes", formatBytes, { isKey: true }),
            columnOf(rows, "A rank's share", "share_bytes", formatBytes),
            isRepeated && columnOf(rows, "Calls", "count"),
            isRepeated && columnOf(rows, "Min", "min_us", formatTime),
            columnOf(rows, "Measured", "measured_us", formatTime, { hint: "the median call" }),
            isRepeated && columnOf(rows, "Max", "max_us", formatTime),
            columnOf(rows, "Wait", "wait_us", formatTime, { hint: "mean, for the last rank" }),
            columnOf(rows, "Predicted", "predicted_us", formatTime),
            errorColumn(rows),
            choiceColumn(rows, "NCCL chose", ""),
            showsChoices && choiceColumn(rows, "Predicted choice", "predicted_"),
        ],
    });
}

export function collectivesSection() {
    const rows = report.collectives;
    const paired = rows.filter((row) => isGiven(row.busbw_GBps));
    return rows.length > 0 && section("collectives", "Collectives",
        "A call's time is the shortest over its ranks, so it holds no waiting.",
        paired.length > 0 && beside(bandwidthChart(paired), timesChart(paired)),
        collectivesTable(rows),
        leftOut(report, "collectives", "row", "summary.json"));
}

export function lateSection() {
    const rows = report.late;
    return rows.length > 0 && section("late", "Late calls",
        "The other ranks waited for the one that came last.",
        table({
            label: "Late calls",
            rows,
            pageSize: 10,
            columns: [
                columnOf(rows, "Call", "call"),
                columnOf(rows, "Step", "step"),
                nameColumn(rows, "Collective", "collective"),
                columnOf(rows, "Size", "size_bytes", formatBytes),
                columnOf(rows, "Wait", "wait_us", formatTime, { isKey: true }),
                columnOf(rows, "Late rank", "rank", undefined, { hasMenu: true, isKey: true }),
                textColumn(rows, "Process", "process", { wraps: true }),
            ],
        }),
        leftOut(report, "late", "call", "summary.json"));
}
