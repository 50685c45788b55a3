// What is said of a layout, in tables and in tooltips.
import { bar } from "./bars.js";
import { html, isGiven, replaceContent } from "./dom.js";
import {
    formatCount, formatDigits, formatGib, formatPercent, formatSignedPercent, formatTime,
    rankOrderIfUnusual, shareOf,
} from "./format.js";
import { aside, copyable, flagsCode, report, titled } from "./shell.js";
import { table } from "./table.js";

export const MOST_CURVES = 7;
const LONGEST_UNBROKEN = 32;

export const best = report.results[0];
export const isModelSweep = Boolean(best) && isGiven(best.step_tokens);

// Those of several jobs that the page has room for, the best first; each has the lists of a sweep.
export const ownJobs = report.jobs.map((job) => ({ ...job, name: job.results[0].variation }));

// What layouts are ranked by: the time of a token, or the whole run's days or cost.
export function scoreOf(layout) {
    return Number(layout.score);
}

// From "a.txt --gpus 64 --set nic_gbps=400 --repair" to a Map of each setting's value.
export function variedSettings(variation = "") {
    const words = (variation.match(/(?:'[^']*'|\\.|[^\s'])+/g) || [])
        .map((word) => word.replace(/'([^']*)'|\\(.)/g, "$1$2"));
    const settings = new Map();
    while (words.length > 0) {
        const word = words.shift();
        const hasValue = word.startsWith("--") && words.length > 0 && !words[0].startsWith("--");
        if (hasValue && word === "--set") settings.set(...words.shift().split(/=(.*)/));
        else if (hasValue) settings.set(word.slice(2), words.shift());
        else if (word.startsWith("--")) settings.set(word.slice(2), "yes");
        else settings.set("workload", word);
    }
    return settings;
}

export function settingTitle(setting) {
    return setting === "gpus" ? "GPUs" : setting;
}

export function layoutName(layout) {
    const size = (key, isAlwaysShown) =>
        (isAlwaysShown || layout[key] > 1) && `${key.toUpperCase()} ${formatCount(layout[key])}`;
    const grid = [size("tp", true), size("cp"), size("pp", true), size("dp", true)];
    return [grid.filter(Boolean).join(" × "), size("vpp"), size("ep")].filter(Boolean).join(", ");
}

export function mostExposedOf(layout) {
    if (!layout.most_exposed) return "none";
    const share = formatPercent(shareOf(layout.most_exposed_us, layout.step_us));
    return `${layout.most_exposed.toUpperCase()} ${share}`;
}

// Each is a column, and can be an axis. Only those that the sweep has are here.
export const measures = [
    { key: "step_us", title: "Step", format: formatTime, isKey: true },
    { key: "tokens_per_s", title: "Tokens/s", format: formatCount, isHighFirst: true },
    { key: "mfu", title: "MFU", format: formatPercent, isHighFirst: true },
    { key: "days", title: "Days", format: (days) => days.toFixed(2) },
    { key: "cost", title: "Cost", format: (cost) => formatDigits(cost) },
    !(best && best.cost) &&
        { key: "gpu_hours", title: "GPU hours", format: (hours) => formatDigits(hours) },
    { key: "goodput", title: "Goodput", format: formatPercent, isHighFirst: true },
    { key: "peak_memory_bytes", title: "Memory", format: formatGib },
]
    .filter(({ key }) => best && isGiven(best[key]))
    .filter(({ key }) => key !== "goodput" || best.goodput < 1)
    .map((measure) => ({ ...measure, value: (layout) => layout[measure.key] }));

export function layoutTip(layout) {
    return {
        title: layoutName(layout),
        rows: [
            ["Job", layout.variation || null],
            ...measures.map(({ title, format, value }) =>
                isGiven(value(layout)) && [title, format(value(layout))]),
            ["Micro-batch", layout.micro_batch],
            ["Recompute", layout.recompute],
            ["Modules", layout.recompute_modules],
            ["Recomputed layers", layout.recompute_layers],
            ["Loss chunks", layout.loss_chunks > 1 ? layout.loss_chunks : null],
            ["ZeRO", layout.zero],
            ["Shard group", layout.shard_group],
            ["Overlap", layout.overlap],
            ["Rank order", rankOrderIfUnusual(layout.rank_order)],
        ],
    };
}

export function runCommand(layout) {
    return ["stepsim run", report.job_flags, layout.flags].filter(Boolean).join(" ");
}

const yesOrNo = (isOn) => (isOn ? "yes" : "no");

function formatRatio(ratio) {
    return ratio < 2 ? formatSignedPercent(ratio - 1) : `${formatDigits(ratio)} ×`;
}

export const CHOICE_COLUMNS = [
    { key: "tp", title: "TP", hint: "tensor parallel", isAlwaysShown: true },
    { key: "cp", title: "CP", hint: "context parallel" },
    { key: "pp", title: "PP", hint: "pipeline stages", isAlwaysShown: true },
    { key: "vpp", title: "VPP", hint: "chunks on each stage" },
    { key: "ep", title: "EP", hint: "expert parallel" },
    { key: "dp", title: "DP", hint: "data parallel", isAlwaysShown: true },
    { key: "micro_batch", title: "Micro", hint: "sequences in a micro-batch" },
    { key: "zero", title: "ZeRO" },
    { key: "shard_group", title: "Shards", hint: "ranks that share one copy; all where empty" },
    { key: "sequence_parallel", title: "SP", hint: "sequence parallel", format: yesOrNo },
    { key: "recompute", title: "Recompute", isText: true },
    { key: "recompute_modules", title: "Modules", hint: "those that are recomputed", isText: true },
    { key: "recompute_layers", title: "Layers", hint: "recomputed in each chunk; all where empty" },
    { key: "loss_chunks", title: "Loss chunks" },
    { key: "schedule", title: "Schedule", isText: true },
    { key: "overlap", title: "Overlap", isText: true },
    { key: "rank_order", title: "Order", hint: "of the ranks, innermost first", isText: true },
];

// One for each setting in which the layouts' jobs differ.
function settingColumns(layouts) {
    const settings = new Map(layouts.map((layout) => [layout, variedSettings(layout.variation)]));
    const names = new Set([...settings.values()].flatMap((each) => [...each.keys()]));
    return [...names].flatMap((name) => {
        const value = (layout) => settings.get(layout).get(name);
        const values = [...new Set(layouts.map(value))];
        const isText = !values.every((each) => Number.isFinite(Number(each)));
        const wraps = values.some((each = "") => each.length > LONGEST_UNBROKEN);
        const column = { title: settingTitle(name), value, isText, wraps, format: String };
        return values.length > 1 ? [{ ...column, hasMenu: true }] : [];
    });
}

// A choice that all the layouts share is left to the details under the table.
function layoutColumns(layouts, standingOf) {
    const varies = (key) => layouts.some((layout) => layout[key] !== layouts[0][key]);
    const longest = layouts.reduce((most, layout) => Math.max(most, layout.step_us), 0);
    const stepKind = { name: "step time", colour: "--series-0" };
    const settings = settingColumns(layouts);
    const isSetting = (key) => settings.some(({ title }) => title === key.replace("_", "-"));
    return [
        { title: "#", hint: "rank", value: (layout) => standingOf(layout).rank, isKey: true },
        ...settings.map((column, index) => ({ ...column, isKey: index === 0 })),
        ...measures.filter(({ key }) => key !== "goodput"),
        {
            title: report.rank_by === "cost" ? "Dearer" : "Slower",
            hint: "than the first, for the same work",
            value: (layout) => scoreOf(layout) / scoreOf(standingOf(layout).first) || 1,
            format: (ratio, layout) =>
                (layout === standingOf(layout).first ? "" : formatRatio(ratio)),
        },
        !isModelSweep && {
            title: "", draw: (layout) => bar([{ kind: stepKind, value: layout.step_us }], longest),
        },
        {
            title: "Exposed",
            hint: "the most exposed kind of communication, and its share of the step",
            value: (layout) => shareOf(layout.most_exposed_us, layout.step_us),
            format: (_, layout) => mostExposedOf(layout),
        },
        ...CHOICE_COLUMNS.filter(({ key, isAlwaysShown }) => isAlwaysShown || varies(key))
            .filter(({ key }) => !isSetting(key))
            .map((column) => ({
                ...column,
                value: (layout) => layout[column.key],
                isKey: column.isAlwaysShown,
                hasMenu: ["tp", "pp", "ep", "zero", "recompute"].includes(column.key),
            })),
    ];
}

const LAUNCHERS = [
    { key: "megatron", title: "Megatron-LM arguments" },
    { key: "torchtitan", title: "torchtitan overrides" },
    { key: "deepspeed", title: "DeepSpeed JSON" },
];

function launchDetails(layout, isOpen) {
    const launcher = LAUNCHERS.find(({ key }) => layout[`${key}_arguments`]);
    if (launcher) {
        const phrases = layout[`${launcher.key}_arguments`].map((index) => report.phrases[index]);
        const environment = layout[`${launcher.key}_environment`];
        return html("details", { open: isOpen }, html("summary", {}, launcher.title),
            copyable(phrases.join(" --")),
            Boolean(environment) && aside(`Launch with ${environment}.`));
    }
    if (layout.megatron_objection) {
        return aside(`It has no Megatron arguments: ${layout.megatron_objection}.`);
    }
    return isModelSweep && Boolean(layout.variation) && aside("Launch arguments are kept for " +
        "each job's best, and for the ranking of all jobs together. For those of this layout, " +
        "sweep its job alone, with ", flagsCode(layout.variation), ".");
}

// A table of layouts, and under it the command for the chosen one. Ranks count within `rankings`,
// which are lists of the layouts.
export function layoutTable(label, layouts, { rankings = [layouts], pageSize } = {}) {
    const standings = new Map(rankings.flatMap((ranking) =>
        ranking.map((layout, index) => [layout, { rank: index + 1, first: ranking[0] }])));
    const details = html("div", { class: "chosen" });
    const choose = (layout) => {
        const job = layout.variation ? [", with ", flagsCode(layout.variation)] : null;
        const isOpen = Boolean(details.querySelector("details[open]"));
        replaceContent(details, titled(
            [`Layout ${formatCount(standings.get(layout).rank)}: ${layoutName(layout)}`, job],
            copyable(runCommand(layout)),
            Boolean(layout.layer_split) && aside(`Layers in each chunk: ${layout.layer_split}`),
            launchDetails(layout, isOpen)));
    };
    choose(layouts[0]);
    const columns = layoutColumns(layouts, (layout) => standings.get(layout));
    return [table({ label, columns, rows: layouts, pageSize, choose }), details];
}
