// The layout of the launch files, beside the best.
import { html, isGiven } from "./dom.js";
import { sectionLink } from "./files.js";
import { formatBytes, formatCount, formatPercent, formatTime } from "./format.js";
import { aside, beside, copyable, report, section, titled } from "./shell.js";
import {
    CHOICE_COLUMNS, best, layoutName, measures, mostExposedOf, ownJobs,
} from "./sweep_layouts.js";
import { table } from "./table.js";

function baselineVerdict(own, rival) {
    if (own.excess_memory_bytes > 0) {
        return `does not fit, by ${formatBytes(own.excess_memory_bytes)}`;
    }
    const saving = 1 - rival.step_us / own.step_us;
    return saving > 0 ? `the best saves ${formatPercent(saving)} of that` : "none is faster";
}

export function baselineLine() {
    const own = report.baseline;
    return Boolean(own) && html("p", { id: "yours", class: "verdict" },
        sectionLink("your-layout", "Your layout"),
        `, ${layoutName(own)}, takes ${formatTime(own.step_us)}`,
        own.excess_memory_bytes > 0 ? " but " : "; ",
        html("b", {}, baselineVerdict(own, best)), ".");
}

// The measures, and the choices in which the two differ.
function sideBySide(own) {
    const choices = CHOICE_COLUMNS.filter(({ key, isAlwaysShown }) =>
        isAlwaysShown || own[key] !== best[key]);
    const rows = [...measures, { title: "Most exposed" }, ...choices].map((column) => {
        const { key, title, isText, format = isText ? String : formatCount } = column;
        const textOf = (layout) => (isGiven(layout[key]) ? format(layout[key]) : "–");
        return [title, ...[own, best].map(key ? textOf : mostExposedOf)];
    });
    return html("table", { class: "versus", "aria-label": "Your layout and the best" },
        html("thead", {}, html("tr", {}, html("td"), ["Yours", "Best"].map((title) =>
            html("th", { scope: "col", class: "number" }, title)))),
        html("tbody", {}, rows.map(([title, ...texts]) => html("tr", {},
            html("th", { scope: "row" }, title),
            texts.map((text) => html("td", { class: "number" }, text))))));
}

function baselinesOfJobs() {
    const rows = ownJobs.filter((job) => job.baseline);
    const step = (title, layoutOf) =>
        ({ title, value: (job) => layoutOf(job).step_us, format: formatTime });
    return rows.length > 1 && titled("In each job", table({
        label: "Your layout in each job",
        rows,
        columns: [
            { title: "Job", value: (job) => job.name, isText: true, wraps: true },
            step("Yours", (job) => job.baseline),
            step("Best", (job) => job.results[0]),
            {
                title: "Verdict",
                value: (job) => baselineVerdict(job.baseline, job.results[0]),
                isText: true,
            },
        ],
    }));
}

export function baselineSection() {
    const own = report.baseline;
    if (!own) return null;
    const isKept = own.excess_memory_bytes === 0 && own.step_us <= best.step_us;
    const edits = [
        ["In the launch file, set", report.launch_sets],
        ["Remove", report.launch_removes],
        ["Or, in stepsim's flags", report.changes],
    ].filter(([, flags]) => flags).map(([title, flags]) => titled(title, copyable(flags)));
    return section("your-layout", "Your layout beside the best",
        report.scenario_count > 1 && `Both with ${best.variation}.`,
        beside(sideBySide(own),
            html("div", { class: "stack" }, isKept ? aside("There is nothing to change.") : edits)),
        baselinesOfJobs());
}
