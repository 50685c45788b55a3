// Why the step takes its time, what would change it, and what the whole run takes.
import { bar, columnChart, swatched } from "./bars.js";
import { html, isGiven } from "./dom.js";
import {
    countOf, formatCompact, formatDigits, formatDuration, formatPercent, formatTime,
} from "./format.js";
import { LABEL_COLUMNS } from "./run_labels.js";
import { SHARES, ofStep, timeAndShare } from "./run_shares.js";
import { partsTable } from "./run_stages.js";
import { aside, beside, figures, leftOut, report, section, titled } from "./shell.js";
import { table } from "./table.js";

const GAIN = { name: "saved", colour: "--series-2" };
const ON_PATH = { name: "on the critical path", colour: "--series-5" };

const textColumn = (title, value) => ({ title, value, isText: true });

// The time, its share of the step, and a bar.
function timeColumns(title, rows, value, kindOf) {
    const longest = Math.max(...rows.map(value));
    return [
        { title, value, format: formatTime, isHighFirst: true, isKey: true },
        { title: "Of step", value, format: ofStep, isHighFirst: true, isKey: true },
        { title: "", draw: (row) => bar([{ kind: kindOf(row), value: value(row) }], longest) },
    ];
}

// What makes this step differ from a healthy cluster's, for the top of the page.
export function conditionsLine() {
    const { settings, stragglers } = report;
    const conditions = [
        settings.free && settings.free !== "none" && `free ${settings.free} traffic`,
        settings.expert_imbalance === "typical" && settings.ep > 1 &&
            "the uneven load of a learned router",
        settings.expert_imbalance > 1 && settings.ep > 1 &&
            `${settings.expert_imbalance} times the mean load on the busiest expert rank`,
        stragglers && countOf(stragglers.length + report.stragglers_left_out, "slow rank"),
    ].filter(Boolean);
    return conditions.length > 0 ? `; with ${conditions.join(", and ")}` : "";
}

// Free traffic shows a limit, but nobody can have it.
export function bestChange() {
    const change = (report.what_if || []).find((each) =>
        each.gain_us > 0 && each.fits !== false && !each.key.startsWith("free_"));
    return Boolean(change) && [html("br"), "Of the real changes tried, ",
        html("b", {}, change.label), ` saves most (${ofStep(change.gain_us)}).`];
}

export function whatIfSection() {
    if (!report.what_if) return null;
    const rows = report.what_if.filter((row) => row.gain_us !== 0);
    const idle = report.what_if.filter((row) => row.gain_us === 0);
    const overflows = (row) => (report.fits && !row.fits ? " (does not fit)" : "");
    const columns = [
        { ...textColumn("Change", (row) => row.label + overflows(row)), wraps: true, isKey: true },
        {
            ...textColumn("Flag", (row) => row.flags.join(" ")),
            format: (flag) => html("code", {}, flag),
            wraps: true,
        },
        { title: "Step", value: (row) => row.step_us, format: formatTime },
        ...timeColumns("Saves", rows, (row) => row.gain_us, () => GAIN),
    ];
    return section("what-if", "What if",
        "Each is the step simulated again with one change, so the gains do not add up.",
        rows.length > 0 && table({ label: "What if", columns, rows }),
        idle.length > 0 && aside(`No change: ${idle.map((row) => row.label).join(", ")}.`));
}

export function stragglerSection() {
    const factor = (title, value) => ({ title, value, format: (times) => `${times} ×` });
    return Boolean(report.stragglers) && section("slow-ranks", "Slow ranks",
        "The breakdown and the timeline show the step as the slowest ranks see it.",
        table({
            label: "Slow ranks",
            rows: report.stragglers,
            pageSize: 8,
            columns: [
                { title: "Rank", value: (row) => row.rank },
                { title: "Stage", value: (row) => row.stage },
                factor("Its GPU takes", (row) => row.gpu_factor),
                factor("Its NIC takes", (row) => row.nic_factor),
            ],
        }),
        leftOut(report, "stragglers", "slow rank", "summary.json"));
}

// The path's kinds are "compute", "tp" and so on.
function pathKind(key) {
    const share = SHARES.find((each) => each.key === `exposed_${key}`);
    if (share) return { name: key.toUpperCase(), colour: share.colour };
    return key === "compute" ? SHARES[0] : { name: "any", colour: "--neutral" };
}

function pathLayers(rows) {
    const columns = [
        { ...LABEL_COLUMNS.name, value: (row) => row.name || "(all the others)" },
        LABEL_COLUMNS.phase,
        {
            ...textColumn("Kind", (row) => row.kind),
            format: (key) => swatched(pathKind(key)),
            hasMenu: true,
        },
        ...timeColumns("On the path", rows, (row) => row.time_us, (row) => pathKind(row.kind)),
    ];
    return titled("By layer",
        table({ label: "Critical path by layer", columns, rows, pageSize: 8 }));
}

export function criticalPathSection() {
    const path = report.critical_path;
    if (!path || path.by_layer.length === 0) return null;
    const parts = Object.entries(path.by_kind_us).filter(([, value]) => value > 0)
        .map(([key, value]) => ({ kind: pathKind(key), value }));
    const byKind = titled("By kind", partsTable("Critical path by kind", parts, report.step_us,
        { title: "Time", format: formatTime }, "Of step"));
    const byStage = () => titled("By stage", columnChart({
        label: "Critical path by stage",
        xTitle: "Stage",
        y: { title: "Time", format: formatTime },
        kinds: [ON_PATH],
        columns: path.by_stage.map((stage) => [stage.time_us]),
        tip: (index) => ({
            title: `Stage ${index}`,
            rows: [["On the path", timeAndShare(path.by_stage[index].time_us)]],
        }),
        height: 170,
    }));
    return section("critical-path", "Critical path",
        "The chain of work that is as long as the step. Only what is on it can shorten the step.",
        path.by_stage.length > 1 ? beside(byKind, byStage()) : byKind,
        pathLayers(path.by_layer));
}

export function trainingSection() {
    const { training, settings } = report;
    if (!training) return null;
    const hasFailures = isGiven(training.job_mtbf_s);
    const failureFigures = () => [
        { name: "Goodput", value: formatPercent(training.goodput), detail: "is useful work" },
        {
            name: "Checkpoint every",
            value: formatDuration(training.checkpoint_interval_s),
            detail: settings.checkpoint_interval_s ? "as given" : "which is best",
        },
        {
            name: "A failure every",
            value: formatDuration(training.job_mtbf_s),
            detail: `${formatDigits(training.failures)} in all`,
        },
    ];
    return section("whole-run", "The whole run",
        `${formatCompact(training.tokens)} tokens in ${countOf(training.steps, "step")}` +
            (hasFailures ? "." : ", without failures or checkpoints."),
        figures([
            { name: "Days", value: formatDigits(training.days, 4) },
            { name: "GPU hours", value: formatDigits(training.gpu_hours) },
            isGiven(training.cost) && {
                name: "Cost",
                value: formatDigits(training.cost),
                detail: `at ${settings.gpu_hour_price} a GPU hour`,
            },
            ...(hasFailures ? failureFigures() : []),
        ]));
}
