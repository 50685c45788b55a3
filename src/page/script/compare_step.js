// A measured step: where it differs from the prediction, its traces, its layers and its NICs.
import { bar, kindLegend } from "./bars.js";
import {
    agreementPlot, bySize, columnOf, errorColumn, nameColumn, textColumn,
} from "./compare_agreement.js";
import { formatDigits, formatPercent, formatTime } from "./format.js";
import { leftOut, report, section } from "./shell.js";
import { table } from "./table.js";

const SLOWER = { name: "slower than predicted", colour: "--series-3" };
const FASTER = { name: "faster than predicted", colour: "--series-0" };

const TRACE_KINDS = [
    { name: "compute", colour: "--series-0", timeOf: (trace) => trace.compute_us },
    { name: "exposed collectives", colour: "--series-1", timeOf: (trace) => trace.exposed_comm_us },
    { name: "idle, with copies", colour: "--series-2", timeOf: (trace) => trace.memcpy_us },
    { name: "idle", colour: "--neutral", timeOf: (trace) => trace.idle_us - trace.memcpy_us },
];

const KERNEL_SIDES = [
    { name: "measured", colour: "--series-0", key: "measured_us" },
    { name: "predicted", colour: "--neutral", key: "predicted_us" },
];

export function formatGap(timeUs) {
    return `${timeUs < 0 ? "−" : "+"}${formatTime(Math.abs(timeUs))}`;
}

export function differencesSection() {
    const rows = report.differences;
    const kindOf = (row) => (row.time_us < 0 ? FASTER : SLOWER);
    return rows.length > 0 && section("differences", "Where it differs",
        "Measured less predicted, on one rank: the few that make most of the gap.",
        kindLegend([...new Set(rows.map(kindOf))]),
        table({
            label: "Differences",
            rows,
            columns: [
                textColumn(rows, "Cause", "cause", { format: (cause) => cause.replace("_", " ") }),
                nameColumn(rows, "What", "text"),
                columnOf(rows, "Time", "time_us", formatGap, { ...bySize("time_us"), isKey: true }),
                textColumn(rows, "In", "per",
                    { format: (per) => (per === "step" ? "a step" : "the log") }),
                columnOf(rows, "Share", "share", formatPercent),
                { title: "", draw: (row) => bar([{ kind: kindOf(row), value: row.share }], 1) },
            ],
        }));
}

export function tracesSection() {
    const rows = report.traces;
    const longest = rows.reduce((most, trace) => Math.max(most, trace.total_us), 0);
    const partsOf = (trace) => TRACE_KINDS.map((kind) => ({ kind, value: kind.timeOf(trace) }));
    return rows.length > 0 && section("traces", "GPU time",
        "From each rank's profiler trace, over the steps that count.",
        kindLegend(TRACE_KINDS),
        table({
            label: "Traces",
            rows,
            columns: [
                columnOf(rows, "Rank", "rank", undefined, { isHighFirst: false }),
                columnOf(rows, "Steps", "steps"),
                columnOf(rows, "Total", "total_us", formatTime),
                columnOf(rows, "Compute", "compute_us", formatTime),
                columnOf(rows, "Exposed", "exposed_comm_us", formatTime),
                columnOf(rows, "Idle", "idle_us", formatTime),
                columnOf(rows, "Overlap", "overlap", formatPercent,
                    { hint: "the share of communication that ran beside compute" }),
                { title: "", draw: (trace) => bar(partsOf(trace), longest) },
            ],
        }),
        leftOut(report, "traces", "trace", "summary.json"));
}

export function kernelsSection() {
    const rows = report.kernels.filter((row) => row.measured_us > 0 || row.predicted_us > 0);
    const sides = KERNEL_SIDES.filter((side) => rows.some((row) => row[side.key] > 0));
    const longest = Math.max(...rows.flatMap((row) => sides.map((side) => row[side.key])));
    return rows.length > 0 && section("kernels", "Kernels",
        `Compute by class, on one rank, in ${rows[0].per === "step" ? "a step" : "the trace"}.`,
        kindLegend(sides),
        table({
            label: "Kernels",
            rows,
            columns: [
                textColumn(rows, "Class", "class"),
                columnOf(rows, "Measured", "measured_us", formatTime),
                columnOf(rows, "Share", "share", formatPercent),
                columnOf(rows, "Predicted", "predicted_us", formatTime),
                columnOf(rows, "Of it slowed", "slowed_us", formatTime,
                    { hint: "what traffic beside the kernels adds to the prediction" }),
                columnOf(rows, "Ratio", "ratio", (ratio) => ratio.toFixed(2),
                    { hint: "measured / predicted" }),
                textColumn(rows, "In the ratio of", "counted_with"),
                ...sides.map((kind) =>
                    ({ title: "", draw: (row) => bar([{ kind, value: row[kind.key] }], longest) })),
            ],
        }));
}

export function layersSection() {
    const rows = report.layers;
    return rows.length > 0 && section("layers", "Layers",
        "SimAI's compute and exposed time stand as the measurement.",
        agreementPlot("Times of the layers", [{
            name: "layers",
            pairs: rows.map((row) =>
                ({ measuredUs: row.measured_us, predictedUs: row.predicted_us, title: row.name })),
        }]),
        table({
            label: "Layers",
            rows,
            columns: [
                nameColumn(rows, "Layer", "name"),
                columnOf(rows, "Rows", "count"),
                columnOf(rows, "Compute", "compute_us", formatTime, { isKey: true }),
                columnOf(rows, "Predicted compute", "predicted_compute_us", formatTime),
                columnOf(rows, "Exposed", "exposed_us", formatTime),
                columnOf(rows, "Predicted exposed", "predicted_exposed_us", formatTime),
                errorColumn(rows),
            ],
        }),
        leftOut(report, "layers", "layer", "summary.json"));
}

export function portsSection() {
    const rows = report.ports;
    const formatGbps = (rate) => `${formatDigits(rate)} Gb/s`;
    return rows.length > 0 && section("ports", "NIC traffic", "Means over the recording.",
        table({
            label: "Ports",
            rows,
            columns: [
                nameColumn(rows, "Port", "port"),
                columnOf(rows, "TX", "tx_Gbps", formatGbps, { isKey: true }),
                columnOf(rows, "Predicted TX", "predicted_tx_Gbps", formatGbps),
                errorColumn(rows),
                columnOf(rows, "RX", "rx_Gbps", formatGbps),
                columnOf(rows, "Predicted RX", "predicted_rx_Gbps", formatGbps),
                columnOf(rows, "Peak TX", "peak_tx_Gbps", formatGbps),
                columnOf(rows, "Drops", "drops"),
            ],
        }),
        leftOut(report, "ports", "port", "summary.json"));
}
