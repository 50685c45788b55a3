// Time and memory, as a whole and stage by stage.
import { bar, columnChart, swatched } from "./bars.js";
import { BYTES_PER_GIB, countOf, formatGib, formatShare, formatTime, shareOf } from "./format.js";
import { SHARES, partsOf, slowedParts, timeAndShare } from "./run_shares.js";
import { beside, report, section, titled } from "./shell.js";
import { table } from "./table.js";

const MEMORY_KINDS = [
    { name: "weights", colour: "--series-0" },
    { name: "gradients", colour: "--series-5" },
    { name: "optimizer", colour: "--series-2" },
    { name: "activations", colour: "--series-1" },
    { name: "logits", colour: "--series-6" },
    { name: "buffers", colour: "--series-4" },
    { name: "reserved", colour: "--neutral" },
];

// `parts` are {kind, value}, and `amount` is {title, format} for their values.
export function partsTable(label, parts, whole, amount, shareTitle) {
    return table({
        label,
        rows: parts,
        columns: [
            {
                title: "Part",
                isText: true,
                value: (part) => part.kind.name,
                format: (_, part) => swatched(part.kind),
            },
            { ...amount, value: (part) => part.value, isHighFirst: true },
            {
                title: shareTitle,
                value: (part) => shareOf(part.value, whole),
                format: formatShare,
                isHighFirst: true,
            },
            { title: "", draw: (part) => bar([part], whole) },
        ],
    });
}

export function breakdownSection() {
    const { stages } = report;
    const timeTable = (label, parts) =>
        partsTable(label, parts, report.step_us, { title: "Time", format: formatTime }, "Of step");
    const whole = timeTable("Where the step goes", partsOf(report.breakdown_us));
    const slowed = slowedParts();
    const slowedTitle = "The part of compute that traffic adds by running beside it";
    const byStage = () => columnChart({
        label: "Where the step goes on each stage",
        xTitle: "Stage",
        y: { title: "Time", format: formatTime },
        kinds: SHARES,
        columns: stages.map((stage) => SHARES.map(({ key }) => stage.breakdown_us[key])),
        tip: (index) => ({
            title: `Stage ${index}`,
            rows: partsOf(stages[index].breakdown_us)
                .map(({ kind, value }) => [swatched(kind), timeAndShare(value)]),
        }),
        height: 210,
    });
    return section("breakdown", "Where the step goes",
        "Exposed time is communication that a GPU waits for. " +
            "Bubble is waiting for another stage's work.",
        stages.length === 1 ? whole : beside(
            titled(`Mean of ${countOf(stages.length, "stage")}`, whole),
            titled("Each stage", byStage())),
        slowed.length > 0 && titled(slowedTitle, timeTable(slowedTitle, slowed)));
}

function memoryParts(stage) {
    const bytes = { ...stage.memory_bytes, reserved: report.job.reserve_bytes };
    return MEMORY_KINDS.map((kind) => ({ kind, value: bytes[kind.name] }));
}

export function memorySum() {
    const { job } = report;
    const needed = report.peak_memory_bytes + job.reserve_bytes;
    return `The fullest GPU allocates ${formatGib(report.peak_memory_bytes)}, and ` +
        `${formatGib(job.reserve_bytes)} are reserved for the runtime: ` +
        `${formatGib(needed)} of its ${formatGib(job.capacity_bytes)}.`;
}

export function stageMemorySection() {
    const { stages, job } = report;
    if (!job.capacity_bytes) return null;
    const held = (stage) => memoryParts(stage).filter((part) => part.value > 0);
    const fullest = partsTable("Memory of the fullest GPU", held(stages[job.fullest_stage]),
        job.capacity_bytes, { title: "Memory", format: formatGib }, "Of GPU");
    const byStage = () => columnChart({
        label: "Peak memory of a GPU of each stage",
        xTitle: "Stage",
        y: { title: "Peak memory", format: formatGib, unit: BYTES_PER_GIB },
        kinds: MEMORY_KINDS,
        columns: stages.map((stage) => memoryParts(stage).map((part) => part.value)),
        limit: { name: `a GPU has ${formatGib(job.capacity_bytes)}`, value: job.capacity_bytes },
        tip: (index) => ({
            title: `Stage ${index}: ${formatGib(stages[index].peak_memory_bytes)} allocated`,
            rows: held(stages[index]).map(({ kind, value }) => [swatched(kind), formatGib(value)]),
        }),
    });
    return section("memory", "Memory",
        `${memorySum()} It ${report.fits ? "fits" : "does not fit"}.`,
        stages.length === 1 ? fullest : beside(
            titled(`Stage ${job.fullest_stage}, the fullest`, fullest),
            titled("Each stage", byStage())));
}
