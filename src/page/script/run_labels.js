// The labels of rows (labels.h), and the columns that tell them.
import { swatched } from "./bars.js";
import { formatBytes } from "./format.js";
import { PHASE_NAMES, shareNamed } from "./run_shares.js";
import { report } from "./shell.js";

export const labels = report.labels.map(([name, phase, collective, group, share, bytes]) =>
    ({ name, phase, collective, group, share, bytes }));

// For rows that have a label's members, and perhaps a `line` and `least_bytes`.
export const LABEL_COLUMNS = {
    line: { title: "Row", hint: "the layer column of layers.csv", value: (row) => row.line },
    name: { title: "Layer", value: (row) => row.name, isText: true, wraps: true, isKey: true },
    phase: { title: "Phase", value: (row) => PHASE_NAMES[row.phase], isText: true, hasMenu: true },
    collective: { title: "Collective", value: (row) => row.collective, isText: true },
    group: {
        title: "Group",
        value: (row) => row.group,
        format: (group, row) => swatched(shareNamed(row.share), group.toUpperCase()),
        isText: true,
        hasMenu: true,
    },
    size: {
        title: "Size",
        hint: "of one call",
        value: (row) => row.bytes,
        format: (bytes, row) => `${row.least_bytes < bytes ? "≤ " : ""}${formatBytes(bytes)}`,
        isHighFirst: true,
    },
};
