// The slices that are in view, as a table under the timeline.
import { swatched } from "./bars.js";
import { html } from "./dom.js";
import { formatBytes, formatCount, formatTime } from "./format.js";
import { LABEL_COLUMNS } from "./run_labels.js";
import { aside } from "./shell.js";
import { liveTable } from "./table.js";
import { formatStart, partName } from "./timeline_data.js";
import { gapsOf, sliceKind, sliceWords } from "./timeline_slices.js";

const SLICE_COLUMNS = [
    { title: "Starts at", value: (slice) => slice.start, format: formatStart },
    LABEL_COLUMNS.line,
    LABEL_COLUMNS.name,
    LABEL_COLUMNS.phase,
    {
        title: "What",
        value: sliceWords,
        format: (words, slice) => swatched(sliceKind(slice), words),
        isText: true,
        wraps: true,
        isKey: true,
    },
    { title: "Track", value: (slice) => slice.track.name, isText: true, hasMenu: true },
    {
        ...LABEL_COLUMNS.size,
        format: (bytes, slice) => `${slice.isPiece ? "part of " : ""}${formatBytes(bytes)}`,
    },
    {
        title: "Takes",
        value: (slice) => slice.length,
        format: formatTime,
        isHighFirst: true,
        isKey: true,
    },
];

// {node, show(view)}
export function sliceTable() {
    const title = html("h3");
    const list = liveTable({ label: "Rows and collectives", columns: SLICE_COLUMNS, pageSize: 10 });
    const caveat = aside("The page had no room for what ends in a hatched stretch, " +
        "even if it began before.");
    const node = html("div", { id: "slices", class: "stack" }, title, list.node, caveat);
    const show = ({ open, framed, from, to }) => {
        node.hidden = !open;
        if (!open) return;
        const { start, end } = framed || { start: from, end: to };
        const isPass = framed && !framed.passCount;
        title.textContent = `Stage ${formatCount(open.lane.stage)}, ` +
            (isPass ? `during ${framed.parts.map(partName).join(" + ")}` : "in view");
        caveat.hidden = !gapsOf(open.lane).some((gap) => gap.end > start);
        list.setRows(open.tracks.flatMap(({ slices }) => slices)
            .filter((slice) => slice.end > start && slice.start < end)
            .sort((a, b) => a.start - b.start));
    };
    return { node, show };
}
