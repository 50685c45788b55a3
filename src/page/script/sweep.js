// The page of `stepsim sweep`.
import { html, pairs } from "./dom.js";
import { sectionLink } from "./files.js";
import { countOf, formatCount, formatGib, formatPercent, formatTime } from "./format.js";
import {
    answer, copyable, figures, flagsCode, notesSection, report, section, showPage, titled, warning,
} from "./shell.js";
import { baselineLine, baselineSection } from "./sweep_baseline.js";
import { frontSection } from "./sweep_front.js";
import {
    best, isModelSweep, layoutName, measures, mostExposedOf, runCommand,
} from "./sweep_layouts.js";
import { rankingSection } from "./sweep_ranking.js";
import { scalingSection } from "./sweep_scaling.js";
import { notModelledWarning, rangeNotice } from "./verdict.js";

function sweepWarnings() {
    return [
        report.partial && warning("The sweep was stopped early, so a better layout may exist."),
        report.shards > 1 && warning(`This is shard ${report.shard}/${report.shards} alone; ` +
            "a better layout may be in another."),
        notModelledWarning(),
    ];
}

// A key of the sweep's definition, where it has one value.
function definedValue(key) {
    const found = (report.definition || "").match(new RegExp(`^${key} = ([^,|\n]+)$`, "m"));
    return found && found[1];
}

function rangeLine() {
    const { step_range_us: range } = best;
    const ties = report.results.filter((layout) => layout.tied).length;
    return Boolean(range) && rangeNotice(range, report.range_caveat,
        ties > 0
            ? ` ${countOf(ties, "other layout")} in the ranking, within ` +
                `${formatPercent(report.tie_share)} of it, may be as fast.`
            : "");
}

function jobsLine() {
    const order = { time: isModelSweep ? "time of a token" : "step time" }[report.rank_by];
    return report.scenario_count > 1 && html("p", { id: "jobs" },
        `This is the best of ${countOf(report.scenario_count, "job")}, by the ` +
        `${order || `${report.rank_by} of the whole run`}`,
        isModelSweep && [". See ", sectionLink("scaling", "the best of each")], ".");
}

function bestAnswer() {
    const cluster = definedValue("cluster");
    const subject = [
        best.workload || definedValue("model") || definedValue("launch"),
        `${countOf(best.gpus, "GPU")}${cluster ? ` of ${cluster}` : ""}`,
    ].filter(Boolean).join(" on ");
    const choices = [
        best.pp > 1 && best.schedule,
        isModelSweep && `micro-batch ${best.micro_batch}, ZeRO ${best.zero}`,
        isModelSweep && `recompute ${best.recompute}`,
    ].filter(Boolean).join(", ");
    const order = report.rank_by === "time" ? "" : ` by ${report.rank_by}`;
    const spare = isModelSweep &&
        `${formatGib(best.spare_memory_bytes)} to spare, after the reserve`;
    return answer(`Best${order}: ${formatTime(best.step_us)} a step`,
        `${subject}; the first of ${countOf(report.feasible, "feasible layout")}`,
        sweepWarnings(),
        html("p", { class: "verdict" }, html("b", {}, layoutName(best)), choices && `; ${choices}`,
            best.variation ? ["; with ", flagsCode(best.variation)] : null),
        rangeLine(),
        jobsLine(),
        baselineLine(),
        figures([
            ...measures.slice(1).map(({ key, title, value, format }) => ({
                name: title,
                value: format(value(best)),
                detail: key === "peak_memory_bytes" && spare,
            })),
            { name: "Most exposed", value: mostExposedOf(best), detail: "of the step" },
        ]),
        copyable(runCommand(best)));
}

function searchSection() {
    const counts = [
        ["Candidates", report.candidates],
        ["Not dividing the GPUs", report.dropped_for_gpus || null],
        ["Not dividing the batch", report.dropped_for_batch || null],
        ["Breaking another rule", report.dropped_for_rules || null],
        ["Refused by Megatron", report.dropped_for_megatron || null],
        ["Refused by the launcher", report.dropped_for_launcher || null],
        ["Out of memory", report.dropped_for_memory || null],
        ["Feasible", report.feasible],
        ["Simulated", report.simulated],
    ];
    return section("search", "The search",
        "A feasible layout is simulated unless a lower bound on its step rules it out.",
        pairs(counts.map(([name, count]) => count !== null && [name, formatCount(count)])),
        Boolean(report.definition) && titled("As a sweep file", copyable(report.definition)));
}

showPage(
    best
        ? [bestAnswer(), baselineSection(), scalingSection(), rankingSection(), frontSection()]
        : answer("No result", report.job_flags || "", sweepWarnings(), warning(report.why_none)),
    notesSection(),
    searchSection(),
);
