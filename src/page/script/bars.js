// Stacked bars. A kind is {name, colour}, where the colour is a property of the style sheet.
import { RIGHT_MARGIN, drawAxes, marginFor, multiplesWithin, roundStep, scaleOf } from "./axis.js";
import { html, onWidth, replaceContent, svg } from "./dom.js";
import { formatCount, shareOf } from "./format.js";
import { explore, indexAfterKey } from "./tooltip.js";

const WIDEST_COLUMN = 64;

export function swatched(kind, text = kind.name) {
    const style = { background: `var(${kind.colour})` };
    return html("span", {}, html("span", { class: "swatch", style }), text);
}

export function kindLegend(kinds) {
    return html("div", { class: "legend" }, kinds.map((kind) => swatched(kind)));
}

// One bar, of which `whole` is the full width; `parts` are {kind, value}.
export function bar(parts, whole, { isTall = false } = {}) {
    return html("div", { class: isTall ? "bar tall" : "bar", "aria-hidden": "true" }, parts
        .filter((part) => part.value > 0)
        .map(({ kind, value }) => html("span", {
            title: kind.name,
            style: { width: `${100 * shareOf(value, whole)}%`, background: `var(${kind.colour})` },
        })));
}

export function sumOf(values) {
    return values.reduce((a, b) => a + b, 0);
}

// Where columns are thinner than a pixel, the tallest stands for its neighbours.
function drawColumns(kinds, columns, across, up) {
    const pitch = (across.end - across.start) / columns.length;
    const group = Math.ceil(1 / pitch);
    const width = pitch > 5 ? Math.min(0.8 * pitch, WIDEST_COLUMN) : pitch * group;
    const outlines = kinds.map(() => []);
    for (let first = 0; first < columns.length; first += group) {
        const members = columns.slice(first, first + group);
        const tallest = members.reduce((a, b) => (sumOf(b) > sumOf(a) ? b : a));
        const left = across.at(first + (group - 1) / 2) - width / 2;
        let below = 0;
        tallest.forEach((value, kind) => {
            outlines[kind].push(`M${left} ${up.at(below)}V${up.at(below + value)}` +
                `h${width}V${up.at(below)}z`);
            below += value;
        });
    }
    return kinds.map((kind, index) => svg("path", {
        class: pitch > 5 ? "marks" : null,
        d: outlines[index].join(""),
        "shape-rendering": pitch > 5 ? null : "crispEdges",
        style: { fill: `var(${kind.colour})` },
    }));
}

function drawLimit(limit, across, up) {
    const y = up.at(limit.value);
    return [
        svg("path", {
            class: "line dashed", d: `M${across.start} ${y}H${across.end}`,
            style: { stroke: "var(--ink)" },
        }),
        svg("text", { class: "direct", x: across.end, y: y - 6, "text-anchor": "end" }, limit.name),
    ];
}

// Columns numbered from 0, each a list with a value for each kind. `y` is an axis (axis.js),
// `tip(index)` describes a column, and `limit`, if given, is a line {name, value}.
export function columnChart({ label, xTitle, y, kinds, columns, tip, limit, height = 250 }) {
    const picture = svg("svg", { role: "img", "aria-label": `${label}; arrow keys read it` });
    const cursor = svg("path", { class: "cursor" });
    const used = kinds.filter((_, kind) => columns.some((column) => column[kind] > 0));
    const figure = html("figure", { class: "chart" }, kindLegend(used), picture);
    const totals = columns.map(sumOf);
    const up = scaleOf({ ...y, fromZero: true }, [...totals, limit ? limit.value : 0],
        height - 44, 16, 36);
    const start = marginFor(y, up);
    let pitch = 1;

    onWidth(figure, (width) => {
        const end = width - RIGHT_MARGIN;
        pitch = (end - start) / columns.length;
        const across = {
            start,
            end,
            at: (index) => start + (index + 0.5) * pitch,
            ticks: multiplesWithin(0, columns.length - 1, Math.max(1, roundStep(30 / pitch))),
        };
        picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
        replaceContent(picture, drawAxes({ title: xTitle, format: formatCount }, across, y, up),
            drawColumns(kinds, columns, across, up), limit && drawLimit(limit, across, up), cursor);
    });
    explore(picture, {
        afterKey: (index, key) => indexAfterKey(index, key, columns.length),
        find(x) {
            const index = Math.floor((x - start) / pitch);
            return index >= 0 && index < columns.length ? index : null;
        },
        visit(index) {
            cursor.removeAttribute("d");
            if (index === null) return null;
            const width = Math.min(0.8 * pitch, WIDEST_COLUMN);
            const [x, top] = [start + (index + 0.5) * pitch + width / 2, up.at(totals[index])];
            cursor.setAttribute("d", `M${x} ${up.start}V${top}h${-width}V${up.start}`);
            return { tip: tip(index), x, y: top };
        },
    });
    return figure;
}
