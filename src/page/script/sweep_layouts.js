// What is said of a layout, in tables and in tooltips.
import { bar } from "./bars.js";
import { html, isGiven, replaceContent } from "./dom.js";
import {
    formatCount, formatDigits, formatGib, formatPercent, formatSignedPercent, formatTime,
    rankOrderIfUnusual, shareOf,
} from "./format.js";
import { aside, copyable, report, titled } from "./shell.js";
import { table } from "./table.js";

const LONGEST_UNBROKEN = 32;

export const best = report.results[0];
export const isModelSweep = Boolean(best) && isGiven(best.step_tokens);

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
    { key: "step_us", title: "Step", format: formatTime },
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

const CHOICE_COLUMNS = [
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
        return values.length > 1 ? [column] : [];
    });
}

// A choice that all the layouts share is left to the details under the table.
function layoutColumns(layouts) {
    const ranks = new Map(layouts.map((layout, index) => [layout, index + 1]));
    const varies = (key) => layouts.some((layout) => layout[key] !== layouts[0][key]);
    const longest = layouts.reduce((most, layout) => Math.max(most, layout.step_us), 0);
    const stepKind = { name: "step time", colour: "--series-0" };
    const settings = settingColumns(layouts);
    const isSetting = (key) => settings.some(({ title }) => title === key.replace("_", "-"));
    return [
        { title: "#", hint: "rank", value: (layout) => ranks.get(layout) },
        ...settings,
        ...measures.filter(({ key }) => key !== "goodput"),
        {
            title: report.rank_by === "cost" ? "Dearer" : "Slower",
            hint: "than the best layout, for the same work",
            value: (layout) => scoreOf(layout) / scoreOf(best) || 1,
            format: (ratio, layout) => (layout.flags === best.flags ? "" : formatRatio(ratio)),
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
            .map((column) => ({ ...column, value: (layout) => layout[column.key] })),
    ];
}

function layoutDetails(layout, rank) {
    const [title, launch] = [
        ["Megatron-LM arguments", layout.megatron_arguments],
        ["torchtitan overrides", layout.torchtitan_arguments],
        ["DeepSpeed JSON", layout.deepspeed_arguments],
    ].find(([, text]) => text) || [];
    return titled(`Layout ${formatCount(rank)}: ${layoutName(layout)}`,
        copyable(runCommand(layout)),
        Boolean(layout.layer_split) && aside(`Layers in each chunk: ${layout.layer_split}`),
        Boolean(launch) && html("details", {}, html("summary", {}, title),
            copyable(launch),
            Boolean(layout.megatron_environment) &&
                aside(`Launch with ${layout.megatron_environment}.`)),
        Boolean(layout.megatron_objection) &&
            aside(`It has no Megatron arguments: ${layout.megatron_objection}.`));
}

// A table of layouts, and under it the command for the chosen one.
export function layoutTable(label, layouts) {
    const details = html("div", { class: "chosen" });
    const choose = (layout) =>
        replaceContent(details, layoutDetails(layout, layouts.indexOf(layout) + 1));
    choose(layouts[0]);
    return [table({ label, columns: layoutColumns(layouts), rows: layouts, choose }), details];
}
