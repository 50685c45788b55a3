// The page of `stepsim compare`.
import { bar } from "./bars.js";
import { columnOf, nameColumn, textColumn } from "./compare_agreement.js";
import { collectivesSection, lateSection } from "./compare_collectives.js";
import { hangsSection } from "./compare_hangs.js";
import { runsSections } from "./compare_runs.js";
import {
    differencesSection, formatGap, kernelsSection, layersSection, portsSection, tracesSection,
} from "./compare_step.js";
import { html, isGiven } from "./dom.js";
import { countOf, formatGib, formatPercent, formatSignedPercent, formatTime } from "./format.js";
import {
    answer, figures, leftOut, notesSection, report, section, settingsList, showPage, warning,
} from "./shell.js";
import { table } from "./table.js";
import { notModelledWarning, rangeNotice } from "./verdict.js";

function headline() {
    const { step, summary } = report;
    if (report.hangs.length > 0) {
        return `The job hung in ${report.hangs[0].collective}`;
    }
    if (step && isGiven(step.measured_us)) {
        return `${formatTime(step.measured_us)} a step` +
            (isGiven(step.predicted_us) ? `, ${formatTime(step.predicted_us)} predicted` : "");
    }
    if (summary.error_of === "algorithms") {
        return `${formatPercent(1 - summary.mean_error)} of NCCL's choices predicted`;
    }
    return isGiven(summary.mean_error)
        ? `${formatPercent(summary.mean_error)} mean error`
        : "Measured, with no prediction";
}

function sourceLine() {
    const others = report.sources.length + report.sources_left_out - 1;
    return `${report.sources[0].file}${others > 0 ? ` and ${countOf(others, "more file")}` : ""} ` +
        `(${report.source}), beside ${report.settings.cluster_keys.name}`;
}

function stepBars({ measured_us: measured, predicted_us: predicted }) {
    const line = (name, colour, value) => html("div", {},
        html("div", { class: "legend" }, `${name} ${formatTime(value)}`),
        bar([{ kind: { name, colour }, value }], Math.max(measured, predicted)));
    return isGiven(measured) && isGiven(predicted) &&
        [line("measured", "--series-0", measured), line("predicted", "--series-1", predicted)];
}

function measuredRangeLine(step) {
    const { low_us: low, high_us: high, measured_us: measured } = step;
    const place = measured < low || measured > high ? "outside" : "within";
    return isGiven(low) && rangeNotice({ low, high }, step.range_caveat,
        isGiven(measured) && ` The measured step is ${place} that range.`);
}

function stepFigures(step) {
    return [
        isGiven(step.error) && {
            name: "Error of the step",
            value: formatSignedPercent(step.error),
            detail: "predicted / measured − 1",
        },
        step.count > 1 && {
            name: "Spread",
            value: `± ${formatTime(step.deviation_us)}`,
            detail: `${formatTime(step.min_us)} to ${formatTime(step.max_us)}, over ${step.count}`,
        },
        isGiven(step.measured_memory_bytes) && {
            name: `Memory ${step.memory_kind}`,
            value: formatGib(step.measured_memory_bytes),
            detail: isGiven(step.peak_memory_bytes) &&
                `${formatGib(step.peak_memory_bytes)} predicted to be allocated`,
        },
    ];
}

function collectiveFigures({ summary }) {
    const error = (key, name) => isGiven(summary[key]) &&
        { name, value: formatPercent(summary[key]), detail: "mean error of collectives" };
    return [
        error("mean_error_from_1MiB", "From 1 MiB"),
        error("mean_error_below_1MiB", "Below 1 MiB"),
        summary.late_calls > 0 && {
            name: "Late",
            value: countOf(summary.late_calls, "call"),
            detail: `by up to ${formatTime(report.late[0].wait_us)}`,
            isAlarm: true,
        },
    ];
}

function logsAnswer() {
    const [largest] = report.differences;
    return answer(headline(), sourceLine(),
        report.hangs.length > 0 && warning(`${report.hangs[0].hang}.`),
        report.missing_flags.length > 0 &&
            warning(`For a prediction of the job, add ${report.missing_flags.join(", ")}.`),
        notModelledWarning(),
        measuredRangeLine(report.step || {}),
        Boolean(largest) && html("p", { class: "verdict" }, "The largest difference is ",
            html("b", {}, formatGap(largest.time_us)), `: ${largest.text}.`),
        stepBars(report.step || {}),
        figures([...stepFigures(report.step || {}), ...collectiveFigures(report)]));
}

function sourcesSection() {
    const rows = report.sources;
    return section("files", "Files", null,
        table({
            label: "Files",
            rows,
            pageSize: 10,
            columns: [
                nameColumn(rows, "File", "file"),
                textColumn(rows, "Format", "format"),
                columnOf(rows, "Lines skipped", "skipped_lines", undefined, { isKey: true }),
                columnOf(rows, "Of those, damaged", "damaged_lines"),
            ],
        }),
        leftOut(report, "sources", "file", "summary.json"));
}

function logsSections() {
    return [
        logsAnswer(), hangsSection(),
        differencesSection(), tracesSection(), kernelsSection(),
        collectivesSection(), lateSection(), layersSection(), portsSection(), sourcesSection(),
    ];
}

function comparedSettings() {
    const { settings } = report;
    return section("settings", "Settings", "All that was in force, typed, logged or by default.",
        settingsList("Flags", settings),
        Boolean(settings.model_keys) && settingsList("Model", settings.model_keys),
        Boolean(settings.cluster_keys) && settingsList("Cluster", settings.cluster_keys));
}

showPage(report.runs ? runsSections() : logsSections(), notesSection(), comparedSettings());
