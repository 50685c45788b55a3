// Scatter and line charts. Series differ in the shape of their marks as well as in colour.
import { RIGHT_MARGIN, drawAxes, marginFor, scaleOf } from "./axis.js";
import { button, html, onWidth, replaceContent, svg } from "./dom.js";
import { explore, indexAfterKey } from "./tooltip.js";

const SERIES_COLOURS = 12;
const MANY_SERIES = 5;
const REACH_PIXELS = 40;

// Paths about a centre, for a mark of radius r.
const MARK_SHAPES = [
    (r) => `m${-r} 0a${r} ${r} 0 1 1 ${2 * r} 0a${r} ${r} 0 1 1 ${-2 * r} 0z`,
    (r) => `m${-0.9 * r} ${-0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
    (r) => `m0 ${-1.3 * r}l${1.2 * r} ${2.1 * r}h${-2.4 * r}z`,
    (r) => `m0 ${-1.3 * r}l${1.3 * r} ${1.3 * r}l${-1.3 * r} ${1.3 * r}l${-1.3 * r} ${-1.3 * r}z`,
    (r) => `m0 ${1.3 * r}l${-1.2 * r} ${-2.1 * r}h${2.4 * r}z`,
];

// So many series differ in colour or shape.
export const DISTINCT_SERIES = SERIES_COLOURS * MARK_SHAPES.length;

// `spots` are [x, y] in pixels.
function drawSeries(series, spots) {
    const colour = series.isNeutral
        ? "var(--neutral)" : `var(--series-${series.style % SERIES_COLOURS})`;
    const shape = MARK_SHAPES[series.style % MARK_SHAPES.length](spots.length > 200 ? 3 : 4.5);
    const lineTo = ([x, y]) => (series.line === "steps" ? `H${x}V${y}` : `L${x} ${y}`);
    return [
        Boolean(series.line) && spots.length > 1 && svg("path", {
            class: series.line === "dashed" ? "line dashed" : "line",
            d: `M${spots[0].join(" ")}${spots.slice(1).map(lineTo).join("")}`,
            style: { stroke: colour },
        }),
        series.hasMarks && svg("path", {
            class: "marks",
            d: spots.map((spot) => `M${spot.join(" ")}${shape}`).join(""),
            style: { fill: colour },
        }),
    ];
}

// Among many series, a click on one shows it alone; `single(series)` gets it, or null for all.
function seriesLegend(list, single) {
    const keyOf = (series) => [
        svg("svg", { width: 22, height: 12, "aria-hidden": "true" },
            drawSeries({ ...series, hasMarks: false }, [[0, 6], [22, 6]]),
            drawSeries({ ...series, line: null }, [[11, 6]])),
        series.name,
    ];
    const toggleOf = (series) => button(keyOf(series), ({ currentTarget: toggle }) => {
        const isAlone = toggle.getAttribute("aria-pressed") === "false";
        for (const other of toggle.parentNode.querySelectorAll("button")) {
            other.setAttribute("aria-pressed", isAlone && other === toggle);
        }
        single(isAlone ? series : null);
    }, { "aria-pressed": "false", title: "Show it alone" });
    return html("figcaption", { class: "legend" }, list.map((series) =>
        (list.length >= MANY_SERIES && series.hasMarks
            ? toggleOf(series) : html("span", {}, keyOf(series)))));
}

function nearestSpot(spots, x, y) {
    let nearest = null;
    let least = REACH_PIXELS;
    spots.forEach((spot, index) => {
        const distance = Math.hypot(spot[0] - x, spot[1] - y);
        if (distance <= least) [nearest, least] = [index, distance];
    });
    return nearest;
}

function directLabel(text, [x, y], width) {
    const isLeft = x > width / 2;
    return svg("text", {
        class: "direct", x: x + (isLeft ? -8 : 8), y: y - 10, "text-anchor": isLeft ? "end" : null,
    }, text);
}

// `x` and `y` are axes (axis.js). A series is
//   {name, points, line: "solid", "dashed" or "steps", hasMarks = true, isNeutral, style}
// where `style` picks its colour and shape, by default in turn. A point is {x, y, label, tip()};
// one that an axis cannot show is left out.
export function plot({ label, x, y, series: wanted, height = 320 }) {
    const isOn = (axis, value) => Number.isFinite(value) && (!axis.log || value > 0);
    const list = wanted.filter(Boolean)
        .map((series, style) => ({
            style,
            hasMarks: true,
            ...series,
            points: series.points.filter((point) => isOn(x, point.x) && isOn(y, point.y)),
        }))
        .filter((series) => series.points.length > 0);
    const points = list.flatMap((series) => series.points);
    if (points.length === 0) return html("p", { class: "aside" }, "There is nothing to draw.");
    const picture = svg("svg", { role: "img", "aria-label": `${label}; arrow keys read it` });
    const cursor = svg("circle", { class: "cursor", r: 0 });
    const drawn = { width: 0, alone: null };
    let [visitable, spots] = [[], []];

    const draw = (change) => {
        const { width, alone } = Object.assign(drawn, change);
        const shown = list.filter((series) => !alone || series === alone || !series.hasMarks);
        const seen = shown.flatMap((series) => series.points);
        const up = scaleOf(y, points.map((point) => point.y), height - 44, 12, 40);
        const across = scaleOf(x, points.map((point) => point.x), marginFor(y, up),
            width - RIGHT_MARGIN, 70);
        const spotOf = (point) =>
            [across.at(point.x), up.at(point.y)].map((at) => Math.round(10 * at) / 10);
        visitable = seen.filter((point) => point.tip).sort((a, b) => a.x - b.x);
        spots = visitable.map(spotOf);
        picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
        replaceContent(picture, drawAxes(x, across, y, up),
            shown.map((series) => drawSeries(series, series.points.map(spotOf))),
            seen.filter((point) => point.label)
                .map((point) => directLabel(point.label, spotOf(point), width)),
            cursor);
    };
    const legend = seriesLegend(list.filter((series) => series.name), (alone) => draw({ alone }));
    const figure = html("figure", { class: "chart" }, legend, picture);
    onWidth(figure, (width) => draw({ width }));
    explore(picture, {
        afterKey: (index, key) => indexAfterKey(index, key, spots.length),
        find: (atX, atY) => nearestSpot(spots, atX, atY),
        visit(index) {
            cursor.setAttribute("r", index === null ? 0 : 8);
            if (index === null) return null;
            const [atX, atY] = spots[index];
            cursor.setAttribute("transform", `translate(${atX} ${atY})`);
            return { tip: visitable[index].tip(), x: atX, y: atY };
        },
    });
    return figure;
}
