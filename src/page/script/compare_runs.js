// A comparison with a table of runs.
import {
    agreementPlot, bySize, columnOf, errorColumn, groupedBy, nameColumn, textColumn,
} from "./compare_agreement.js";
import { isGiven } from "./dom.js";
import { countOf, formatGib, formatPercent, formatSignedPercent, formatTime } from "./format.js";
import { DISTINCT_SERIES } from "./plot.js";
import { answer, figures, leftOut, report, section } from "./shell.js";
import { table } from "./table.js";
import { notModelledWarning } from "./verdict.js";

function worstRunName() {
    const size = (run) => Math.abs(run.error);
    return report.runs_left_out === 0 &&
        report.runs.reduce((a, b) => (size(b) > size(a) ? b : a)).id;
}

function rangeText(run) {
    if (!isGiven(run.low_s)) return null;
    return `${formatTime(1e6 * run.low_s)} to ${formatTime(1e6 * run.high_s)}`;
}

function runsAnswer() {
    const { summary } = report;
    if (summary.timed_runs === 0) {
        return answer(`${countOf(summary.runs, "run")} predicted`, "None has a measured time.",
            notModelledWarning());
    }
    const trusted = summary.high_trust;
    const percent = (name, key, detail, format = formatPercent) =>
        isGiven(summary[key]) && { name, value: format(summary[key]), detail };
    return answer(`${formatPercent(summary.mean_error)} mean error`,
        `The step time of ${countOf(summary.timed_runs, "measured run")}`,
        notModelledWarning(),
        figures([
            trusted.timed_runs > 0 && trusted.timed_runs < summary.timed_runs && {
                name: "High trust",
                value: formatPercent(trusted.mean_error),
                detail: `mean of ${countOf(trusted.timed_runs, "run")}`,
            },
            percent("Median", "median_error"),
            percent("Worst", "worst_error", worstRunName()),
            percent("Bias", "bias", "above 0, predictions are slow", formatSignedPercent),
            percent("Memory", "memory_error", "mean error of the peak"),
            summary.oom_runs > 0 && {
                name: "Out of memory",
                value: `${summary.oom_predicted} of ${summary.oom_runs}`,
                detail: "predicted not to fit",
            },
            percent("Ranking", "ranking_loss", "lost by the layout predicted best"),
        ]));
}

function agreementSection() {
    const suites = groupedBy(report.runs, (run) => run.suite || "runs");
    const groups = suites.size > DISTINCT_SERIES ? [["runs", report.runs]] : [...suites];
    const chart = agreementPlot("Predicted against measured", groups.map(([name, runs]) => ({
        name,
        pairs: runs.map((run) => ({
            measuredUs: 1e6 * run.measured_s,
            predictedUs: 1e6 * run.predicted_s,
            title: run.id,
            rows: [["Range", rangeText(run)], ["Suite", run.suite]],
        })),
    })));
    return chart && section("agreement", "Predicted against measured",
        "A run above the line is predicted slower than it was.", chart);
}

function suitesSection() {
    const rows = report.summary.suites;
    return rows.length > 1 && section("suites", "Error by suite", null,
        table({
            label: "Suites",
            rows,
            columns: [
                nameColumn(rows, "Suite", "suite"),
                columnOf(rows, "Runs", "timed_runs", undefined, { isKey: true }),
                columnOf(rows, "Mean", "mean_error", formatPercent, { isKey: true }),
                columnOf(rows, "Median", "median_error", formatPercent),
                columnOf(rows, "Worst", "worst_error", formatPercent),
                columnOf(rows, "Bias", "bias", formatSignedPercent, bySize("bias")),
            ],
        }),
        leftOut(report.summary, "suites", "suite", "summary.json"));
}

function runsSection() {
    const rows = report.runs;
    const formatSeconds = (seconds) => formatTime(1e6 * seconds);
    return section("runs", "Runs", "A heading sorts the table; Error puts the worst first.",
        table({
            label: "Runs",
            rows,
            columns: [
                nameColumn(rows, "Run", "id"),
                textColumn(rows, "Suite", "suite", { hasMenu: true }),
                columnOf(rows, "Measured", "measured_s", formatSeconds),
                columnOf(rows, "Predicted", "predicted_s", formatSeconds, { isKey: true }),
                errorColumn(rows),
                columnOf(rows, "Range", "low_s", (_, run) => rangeText(run),
                    { hint: "of four in five real runs like this one" }),
                columnOf(rows, "Predicted memory", "peak_memory_bytes",
                    (bytes, run) => formatGib(bytes) +
                        (run.fits ? "" : "; with the reserve it does not fit") +
                        (run.ran_out_of_memory ? "; ran out of memory" : "")),
            ],
        }),
        leftOut(report, "runs", "run", "comparison.csv"));
}

export function runsSections() {
    return [runsAnswer(), agreementSection(), suitesSection(), runsSection()];
}
