// Exposed time by layer.
import { bar, swatched } from "./bars.js";
import { html, menu, replaceContent } from "./dom.js";
import { formatBytes, formatTime } from "./format.js";
import { PHASE_NAMES, ofStep, shareNamed } from "./run_shares.js";
import { leftOut, report, section } from "./shell.js";
import { table } from "./table.js";

const HIDDEN = { name: "hidden", colour: "--rule" };

function exposureTable(key) {
    const rows = report[key];
    const text = (title, value) => ({ title, value, isText: true });
    const time = (title, value, format = formatTime) =>
        ({ title, value, format, isHighFirst: true });
    const longest = Math.max(...rows.map((row) => Math.max(row.comm_us, row.exposed_us)));
    const columns = [
        key === "exposed_rows" && { title: "Stage", value: (row) => row.stage },
        key === "exposed_rows" &&
            { title: "Row", hint: "the layer column of layers.csv", value: (row) => row.layer },
        { ...text("Layer", (row) => row.name), wraps: true },
        text("Phase", (row) => PHASE_NAMES[row.phase]),
        text("Collective", (row) => row.collective),
        {
            ...text("Group", (row) => row.group),
            format: (group, row) => swatched(shareNamed(row.share), group.toUpperCase()),
        },
        time("Size", (row) => row.most_bytes, (bytes, row) =>
            `${row.least_bytes < bytes ? "≤ " : ""}${formatBytes(bytes)}`),
        time("Takes", (row) => row.comm_us),
        time("Exposed", (row) => row.exposed_us),
        time("Of step", (row) => row.exposed_us, ofStep),
        {
            title: "Exposed, and hidden in grey",
            draw: (row) => bar([
                { kind: shareNamed(row.share), value: row.exposed_us },
                { kind: HIDDEN, value: row.comm_us - row.exposed_us },
            ], longest),
        },
    ];
    return [
        table({ label: "Exposed time by layer", columns, rows, pageSize: 12 }),
        leftOut(report, key, "exposed collective", "layers.csv"),
    ];
}

export function exposedSection() {
    const title = "Exposed time by layer";
    if (report.exposed_rows.length === 0) {
        return section("layers", title, "No communication is exposed.");
    }
    const views = ["exposed_names", "exposed_rows"];
    const content = html("div", { class: "stack" }, exposureTable(views[0]));
    const mean = report.stages.length > 1 ? ", as a mean over the stages" : "";
    return section("layers", title, "Times are sums over the micro-batches.",
        html("div", { class: "controls" },
            menu("Show", [`layers of one name together${mean}`, "each row of each stage"],
                (index) => replaceContent(content, exposureTable(views[index])))),
        content);
}
