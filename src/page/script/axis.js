// Scales, their ticks, and the frame of a chart.
// An axis is {title, format(value), log: 2 or 10, fromZero, ticks, unit}; only the first two are
// needed. Linear ticks are round multiples of `unit`.
import { svg } from "./dom.js";

export const CHARACTER_WIDTH = 7.4;
export const RIGHT_MARGIN = 12;

// 1, 2 or 5 times a power of ten, and at least `least`.
export function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

export function multiplesWithin(low, high, step) {
    const first = Math.ceil(low / step - 1e-9);
    const count = Math.floor(high / step + 1e-9) - first + 1;
    return Array.from({ length: Math.max(count, 0) }, (_, i) => (first + i) * step);
}

// Where round steps leave too few to read a scale from, smaller ones are taken.
function linearTicks(low, high, most, unit = 1) {
    const ticksFor = (count) =>
        multiplesWithin(low, high, unit * roundStep((high - low) / unit / count));
    return [most, 2 * most].map(ticksFor).find((ticks) => ticks.length >= 3) || ticksFor(8);
}

function logTicks(low, high, most, base) {
    const [from, to] = [low, high].map((value) => Math.log(value) / Math.log(base));
    const powers = multiplesWithin(Math.floor(from), to, Math.ceil((to - from) / most));
    const factors = base === 10 && 3 * (to - from) <= most ? [1, 2, 5] : [1];
    const ticks = powers.flatMap((power) => factors.map((factor) => factor * base ** power))
        .filter((tick) => tick >= low && tick <= high);
    // Sizes are round in KiB or MiB.
    const unit = base === 2 ? 1024 ** Math.floor(from / 10) : 1;
    return ticks.length >= 2 ? ticks : linearTicks(low, high, most, unit);
}

// Maps `values` onto the pixels from `start` to `end`, with a margin.
export function scaleOf(axis, values, start, end, tickSpacing) {
    const warp = axis.log ? Math.log : (value) => value;
    const unwarp = axis.log ? Math.exp : (value) => value;
    let low = warp(values.reduce((a, b) => Math.min(a, b), axis.fromZero ? 0 : Infinity));
    let high = warp(values.reduce((a, b) => Math.max(a, b), -Infinity));
    const margin = 0.05 * (high - low || (axis.log ? 10 : Math.abs(high)) || 1);
    low -= axis.fromZero && low === 0 ? 0 : margin;
    high += margin;
    const most = Math.max(2, Math.floor(Math.abs(end - start) / tickSpacing));
    return {
        start,
        end,
        at: (value) => start + (end - start) * (warp(value) - low) / (high - low),
        ticks: axis.ticks || (axis.log
            ? logTicks(unwarp(low), unwarp(high), most, axis.log)
            : linearTicks(low, high, most, axis.unit)),
    };
}

// 1.500 s becomes 1.5 s.
export function tickText(axis, value) {
    return axis.format(value + 0).replace(/(\.\d*?)0+(?!\d)/, "$1").replace(/\.(?!\d)/, "");
}

// The left margin that the labels of a vertical axis need.
export function marginFor(axis, scale) {
    return 32 + CHARACTER_WIDTH * Math.max(...scale.ticks.map((t) => tickText(axis, t).length), 1);
}

// Labels that would run into the one before are left out, and none runs over the edge.
function bottomTicks(axis, scale, y) {
    let freeFrom = -Infinity;
    return scale.ticks.map((tick) => {
        const text = tickText(axis, tick);
        const x = scale.at(tick);
        const half = CHARACTER_WIDTH * text.length / 2;
        const middle = Math.min(x, scale.end + RIGHT_MARGIN - half);
        if (middle - half < freeFrom) return null;
        freeFrom = middle + half + 4;
        return [
            svg("line", { class: "axis", x1: x, x2: x, y1: y, y2: y + 4 }),
            svg("text", { class: "across", x: middle, y: y + 18, "text-anchor": "middle" }, text),
        ];
    });
}

export function drawAxes(xAxis, across, yAxis, up) {
    const level = (name, y) =>
        svg("line", { class: name, x1: across.start, x2: across.end, y1: y, y2: y });
    const title = { class: "axis-title", "text-anchor": "middle" };
    const titleOf = (axis) => (axis.log ? `${axis.title} (log scale)` : axis.title);
    return [
        up.ticks.map((tick) => [
            level("grid", up.at(tick)),
            svg("text", { x: across.start - 8, y: up.at(tick) + 4, "text-anchor": "end" },
                tickText(yAxis, tick)),
        ]),
        level("axis", up.start),
        bottomTicks(xAxis, across, up.start),
        svg("text", { ...title, x: (across.start + across.end) / 2, y: up.start + 38 },
            titleOf(xAxis)),
        svg("text", { ...title, transform: `translate(12 ${(up.start + up.end) / 2}) rotate(-90)` },
            titleOf(yAxis)),
    ];
}
