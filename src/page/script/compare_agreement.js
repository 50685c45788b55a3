// Predicted against measured: the chart and the columns that every list of a comparison shares.
import { isGiven } from "./dom.js";
import { formatSignedPercent, formatTime } from "./format.js";
import { plot } from "./plot.js";

// A pair is {measuredUs, predictedUs, title, rows}. Each group is {name, pairs}.
export function agreementPlot(label, groups) {
    const isWhole = (pair) => pair.measuredUs > 0 && pair.predictedUs > 0;
    const times = groups.flatMap((group) => group.pairs.filter(isWhole))
        .flatMap((pair) => [pair.measuredUs, pair.predictedUs]);
    if (times.length === 0) return null;
    const ends = [Math.min, Math.max].map((pick) => times.reduce((a, b) => pick(a, b)));
    const log = ends[1] > 4 * ends[0] ? 10 : null;
    const pointOf = (pair) => ({
        x: pair.measuredUs,
        y: pair.predictedUs,
        tip: () => ({
            title: pair.title,
            rows: [
                ["Measured", formatTime(pair.measuredUs)],
                ["Predicted", formatTime(pair.predictedUs)],
                ["Error", formatSignedPercent(pair.predictedUs / pair.measuredUs - 1)],
                ...(pair.rows || []),
            ],
        }),
    });
    return plot({
        label,
        x: { title: "Measured", format: formatTime, log },
        y: { title: "Predicted", format: formatTime, log },
        series: [
            {
                name: "no error",
                line: "dashed",
                hasMarks: false,
                isNeutral: true,
                points: ends.map((time) => ({ x: time, y: time })),
            },
            ...groups.map(({ name, pairs: members }, style) =>
                ({ name, style, points: members.filter(isWhole).map(pointOf) })),
        ],
        height: 360,
    });
}

// The items in lists by `keyOf`, as a Map in the order in which the keys first occur.
export function groupedBy(items, keyOf) {
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        if (!groups.has(key)) groups.set(key, []);
        groups.get(key).push(item);
    }
    return groups;
}

// A column of the rows' member `key`; false where no row has it.
export function columnOf(rows, title, key, format, more = {}) {
    return rows.some((row) => isGiven(row[key])) &&
        { title, value: (row) => row[key], format, isHighFirst: true, ...more };
}

// The column that names a row.
export function nameColumn(rows, title, key, more = {}) {
    return textColumn(rows, title, key, { wraps: true, isKey: true, ...more });
}

export function textColumn(rows, title, key, more = {}) {
    return columnOf(rows, title, key, undefined, { isText: true, isHighFirst: false, ...more });
}

// For a column of signed numbers that are as bad below 0 as above.
export function bySize(key) {
    return { sortValue: (row) => (isGiven(row[key]) ? Math.abs(row[key]) : null) };
}

export function errorColumn(rows) {
    return columnOf(rows, "Error", "error", formatSignedPercent,
        { hint: "predicted / measured − 1", ...bySize("error"), isKey: true });
}
