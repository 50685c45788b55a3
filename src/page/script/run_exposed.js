// Exposed time by layer.
import { bar } from "./bars.js";
import { html, menu, replaceContent } from "./dom.js";
import { folderFile } from "./files.js";
import { formatCount, formatDigits, formatTime } from "./format.js";
import { LABEL_COLUMNS, labels } from "./run_labels.js";
import { ofStep, shareNamed } from "./run_shares.js";
import { aside, leftOut, report, section } from "./shell.js";
import { table } from "./table.js";

const HIDDEN = { name: "hidden", colour: "--rule" };

function exposureTable(rows, placeColumns) {
    const time = (title, hint, value, format = formatTime) =>
        ({ title, hint, value, format, isHighFirst: true });
    const longest = rows.reduce((most, row) => Math.max(most, row.comm_us, row.exposed_us), 0);
    const { name, phase, collective, group, size } = LABEL_COLUMNS;
    const exposed = time("Exposed", "the part that the GPU waits for", (row) => row.exposed_us);
    const columns = [
        ...placeColumns, name, phase, collective, group, size,
        time("Calls", "in a step", (row) => row.calls, (calls) => formatDigits(calls, 4)),
        time("One takes", "the mean of the calls",
            (row) => (row.calls > 0 ? row.comm_us / row.calls : null)),
        time("All take", "the sum of the calls", (row) => row.comm_us),
        { ...exposed, isKey: true },
        { ...exposed, title: "Of step", format: ofStep, isKey: true },
        {
            title: "Grey is hidden",
            draw: (row) => bar([
                { kind: shareNamed(row.share), value: row.exposed_us },
                { kind: HIDDEN, value: row.comm_us - row.exposed_us },
            ], longest),
        },
    ];
    return table({ label: "Exposed time by layer", columns, rows, pageSize: 12 });
}

function namesView() {
    return [
        exposureTable(report.exposed_names, []),
        report.stages.length > 1 && aside("Calls and times are means over the stages."),
        leftOut(report, "exposed_names", "exposed collective", "layers.csv"),
    ];
}

function rowsView() {
    const rows = report.rows
        .map(([stage, line, label, calls, commNs, exposedNs]) => ({
            ...labels[label], stage, line, calls,
            comm_us: commNs / 1e3, exposed_us: exposedNs / 1e3,
        }))
        .sort((a, b) => b.exposed_us - a.exposed_us || a.stage - b.stage || a.line - b.line);
    const stageColumn = { title: "Stage", value: (row) => row.stage, hasMenu: true, isKey: true };
    return [
        exposureTable(rows, [report.stages.length > 1 && stageColumn, LABEL_COLUMNS.line]),
        report.rows_left_out > 0 && aside(`This page holds ${formatCount(rows.length)} of ` +
            `${formatCount(rows.length + report.rows_left_out)} rows: the most exposed of each ` +
            "stage and group. All are in ", folderFile("layers.csv"), "."),
    ];
}

export function exposedSection() {
    const title = "Exposed time by layer";
    const isExposed = report.exposed_names.length > 0;
    const lead = isExposed
        ? "A size is that of one call. The exposed time is that of all its calls in a step."
        : "No communication is exposed.";
    if (!isExposed) return section("layers", title, lead, report.rows.length > 0 && rowsView());
    const views = [namesView, rowsView];
    const content = html("div", { class: "stack" }, namesView());
    return section("layers", title, lead,
        html("div", { class: "controls" },
            menu("Show", ["layers of one name together", "each row of each stage"],
                (index) => replaceContent(content, views[index]()))),
        content);
}
