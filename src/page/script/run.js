// The page of `stepsim run`.
import { bar, sumOf, swatched } from "./bars.js";
import { html } from "./dom.js";
import { sectionLink } from "./files.js";
import {
    countOf, formatBytes, formatCompact, formatCount, formatGib, formatPercent, formatTime,
    rankOrderIfUnusual,
} from "./format.js";
import {
    bestChange, conditionsLine, criticalPathSection, stragglerSection, trainingSection,
    whatIfSection,
} from "./run_causes.js";
import { exposedSection } from "./run_exposed.js";
import { modelSection } from "./run_model.js";
import { networkSection } from "./run_network.js";
import { exposedTime, ofStep, partsOf, slowedParts } from "./run_shares.js";
import { breakdownSection, memorySum, stageMemorySection } from "./run_stages.js";
import {
    answer, aside, figures, notesSection, report, section, settingsList, showPage, warning,
} from "./shell.js";
import { timelineSection } from "./timeline.js";
import { notModelledWarning, rangeNotice } from "./verdict.js";

function jobLine() {
    const { job, settings } = report;
    const sizes = [
        `TP ${formatCount(settings.tp)}`,
        settings.cp > 1 && `CP ${formatCount(settings.cp)}`,
        `PP ${formatCount(settings.pp)}`,
        `DP ${formatCount(report.dp)}`,
    ].filter(Boolean).join(" × ") + (settings.ep > 1 ? `, EP ${formatCount(settings.ep)}` : "");
    const order = rankOrderIfUnusual(settings.rank_order);
    const size = report.model ? ` (${formatCompact(report.parameters)} parameters)` : "";
    const batch = report.model
        ? `; a batch of ${formatCount(settings.global_batch)} × ${countOf(settings.seq, "token")}`
        : "";
    return `${job.name}${size} on ${countOf(job.gpus, "GPU")} of ${settings.cluster_keys.name}; ` +
        (job.policy || sizes) + (order ? `, ranks in the order ${order}` : "") + batch +
        conditionsLine();
}

function verdict() {
    const losses = [...partsOf(report.breakdown_us), ...slowedParts()]
        .filter(({ kind }) => kind.key !== "compute")
        .sort((a, b) => b.value - a.value)
        .map(({ kind, value }) => [html("b", {}, kind.name), ` (${ofStep(value)})`]);
    return html("p", { class: "verdict" },
        `Compute takes ${ofStep(report.breakdown_us.compute)} of the step. `,
        losses.length === 0 ? "No GPU waits" : ["The largest loss is ", losses[0]],
        losses.length > 1 && [", then ", losses[1]], ".", bestChange());
}

function communicationFigures() {
    const slowed = sumOf(slowedParts().map((part) => part.value));
    return [
        {
            name: "Exposed communication",
            value: formatTime(exposedTime()),
            detail: `${ofStep(exposedTime())} of the step`,
        },
        slowed > 0 && {
            name: "Slowed beside traffic",
            value: formatTime(slowed),
            detail: `${ofStep(slowed)}, counted as compute`,
        },
    ];
}

function modelFigures() {
    const { job } = report;
    return [
        {
            name: "Tokens/s",
            value: formatCount(report.tokens_per_s),
            detail: `${formatCount(report.tokens_per_s / job.gpus)} a GPU`,
        },
        { name: "MFU", value: formatPercent(report.mfu), detail: "of the bf16 peak" },
        {
            name: "Memory",
            value: formatGib(report.peak_memory_bytes),
            detail: `+ ${formatGib(job.reserve_bytes)} reserved: ` +
                `${report.fits ? "fits" : "does not fit"} in ${formatGib(job.capacity_bytes)}`,
            isAlarm: !report.fits,
        },
    ];
}

function fileFigures() {
    const { overlap, comm, busbw } = report.settings;
    return [
        { name: "Collectives", value: comm, detail: busbw },
        { name: "Overlap", value: overlap.replace(/,/g, ", ") },
    ];
}

function pipelineFigure() {
    const { job, settings } = report;
    if (job.is_forward_only) return { name: "Passes", value: "1", detail: "forward only" };
    const chunks = job.chunks > 1 ? `, ${countOf(job.chunks, "chunk")}` : "";
    return {
        name: "Micro-batches",
        value: formatCount(report.micro_batches),
        detail: settings.pp > 1 && settings.schedule + chunks,
    };
}

function runAnswer() {
    const parts = partsOf(report.breakdown_us);
    const noteCount = report.notes.length + report.notes_left_out;
    return answer(`${formatTime(report.step_us)} a step`, jobLine(),
        report.fits === false && warning("This job does not fit in memory, by " +
            `${formatBytes(report.excess_memory_bytes)}. ${memorySum()}`),
        notModelledWarning(),
        report.step_range_us && rangeNotice(report.step_range_us, report.range_caveat),
        verdict(),
        html("div", {},
            bar(parts, report.step_us, { isTall: true }),
            html("div", { class: "legend" }, parts.map(({ kind, value }) =>
                swatched(kind, `${kind.name} ${ofStep(value)}`)))),
        figures([
            ...communicationFigures(),
            ...(report.model ? modelFigures() : fileFigures()),
            pipelineFigure(),
        ]),
        noteCount > 0 && aside("This result comes with ",
            sectionLink("notes", countOf(noteCount, "note")), "."));
}

function settingsSection() {
    return section("settings", "Settings", "All that was in force, typed or by default.",
        settingsList("Job", report.settings),
        Boolean(report.model) && settingsList("Model", report.model),
        settingsList("Cluster", report.settings.cluster_keys));
}

showPage(
    runAnswer(),
    trainingSection(),
    breakdownSection(),
    timelineSection(),
    whatIfSection(),
    exposedSection(),
    networkSection(),
    criticalPathSection(),
    stageMemorySection(),
    stragglerSection(),
    modelSection(),
    notesSection(),
    settingsSection(),
);
