// Paints the lanes on a canvas. A view is {from, to, width, marked}: the times at its edges, its
// width in pixels, and the item under the cursor, or null.
import { CHARACTER_WIDTH, multiplesWithin, roundStep } from "./axis.js";
import { formatCount } from "./format.js";
import { activities, firstItemFrom, lanes } from "./timeline_data.js";

export const GUTTER = 84;
export const RULER = 24;
export const laneHeight = Math.min(32, Math.floor(576 / lanes.length));
export const timelineHeight = RULER + lanes.length * laneHeight + 2;

const barHeight = laneHeight - (laneHeight >= 12 ? 4 : 1);
const THINNEST_PASS = 2.5;
const CROWD_COLUMN = 4;
const PASSES_IN_COLUMN = 8;
const ODD_CHUNK_OPACITY = 0.78;

export function pixelAt(view, time) {
    return GUTTER + (view.width - GUTTER) * (time - view.from) / (view.to - view.from);
}

export function timeAt(view, x) {
    return view.from + (view.to - view.from) * (x - GUTTER) / (view.width - GUTTER);
}

// With as many decimals as it takes to tell apart times that are `step` apart.
export function formatInstant(time, step, latest) {
    const [size, unit] = [[1e6, "s"], [1e3, "ms"]].find(([least]) => latest >= least) || [1, "µs"];
    const decimals = Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9));
    const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    return `${(time / size + 0).toLocaleString("en-US", digits)} ${unit}`;
}

// The left edge and the width of an item's part in the view.
function extentOf(view, item) {
    const left = Math.max(pixelAt(view, item.start), GUTTER);
    return [left, Math.min(pixelAt(view, item.end), view.width) - left];
}

function paintItem(pen, colours, view, item, top) {
    const [left, extent] = extentOf(view, item);
    // Blocks meet on whole pixels, or their seams would show as stripes.
    const [x, width] = item.passCount
        ? [Math.round(left), Math.round(left + extent) - Math.round(left)]
        : [left, extent > 5 ? extent - 1 : extent];
    let y = top + barHeight;
    for (const { kind, share, chunk, microBatch } of item.parts) {
        const height = share * barHeight;
        y -= height;
        pen.globalAlpha = chunk % 2 === 1 ? ODD_CHUNK_OPACITY : 1;
        pen.fillStyle = colours[kind.index];
        pen.fillRect(x, y, width, height);
        pen.globalAlpha = 1;
        const label = String(microBatch);
        if (microBatch === undefined || height < 11 || width < 2 + 7 * label.length) continue;
        pen.fillStyle = kind.ink;
        pen.fillText(label, x + width / 2, y + height / 2 + 1);
    }
}

function isCrowded(view, items) {
    const halfPixel = (view.to - view.from) / (view.width - GUTTER) / 2;
    const thin = items.filter((item) => item.end - item.start < halfPixel);
    return thin.length > 8 + items.length / 2 || items.length > view.width / THINNEST_PASS;
}

// Items too thin to tell apart become columns, each stacked by the time that its activities take.
function paintCrowd(pen, colours, view, items, top) {
    const count = Math.ceil(Math.min((view.width - GUTTER) / CROWD_COLUMN,
        items.length > view.width / THINNEST_PASS ? items.length / PASSES_IN_COLUMN : Infinity));
    const pitch = (view.width - GUTTER) / count;
    const shares = Array.from({ length: count }, () => activities.map(() => 0));
    for (const item of items) {
        const [left, width] = extentOf(view, item);
        const [from, to] = [left, left + width].map((x) => (x - GUTTER) / pitch);
        for (let column = Math.floor(from); column < Math.min(to, count); column++) {
            const covered = Math.min(to, column + 1) - Math.max(from, column);
            for (const { kind, share } of item.parts) shares[column][kind.index] += covered * share;
        }
    }
    shares.forEach((column, index) => {
        const [left, right] = [index, index + 1].map((edge) => Math.round(GUTTER + edge * pitch));
        let y = top + barHeight;
        column.forEach((share, activity) => {
            y -= share * barHeight;
            pen.fillStyle = colours[activity];
            pen.fillRect(left, y, right - left, share * barHeight);
        });
    });
}

function paintRuler(pen, colourOf, view) {
    const span = view.to - view.from;
    const spacing = 40 + CHARACTER_WIDTH * formatInstant(view.to, span / 20, view.to).length;
    const step = roundStep(span * spacing / (view.width - GUTTER));
    pen.textAlign = "left";
    for (const time of multiplesWithin(view.from, view.to, step)) {
        const x = Math.round(pixelAt(view, time));
        const label = formatInstant(time, step, view.to);
        pen.fillStyle = colourOf("--neutral");
        pen.fillRect(x, 4, 1, RULER - 4);
        pen.fillStyle = colourOf("--muted");
        if (x + 5 + pen.measureText(label).width <= view.width) pen.fillText(label, x + 5, 11);
    }
    const every = Math.ceil(16 / laneHeight);
    pen.textAlign = "right";
    lanes.forEach(({ stage }, index) => {
        const isLast = index === lanes.length - 1;
        if (!isLast && (index % every !== 0 || index + every >= lanes.length)) return;
        const y = Math.min(RULER + index * laneHeight + barHeight / 2 + 1, timelineHeight - 6);
        pen.fillText(`stage ${formatCount(stage)}`, GUTTER - 8, y);
    });
}

// The marked item gets a thick outline, and the other passes of its micro-batch a thin one.
function paintMarks(pen, view, items, top) {
    const marked = view.marked;
    const { microBatch } = marked.parts[0];
    const isRelated = (part) => microBatch !== undefined && part.microBatch === microBatch;
    for (const item of items.filter((each) => each === marked || each.parts.some(isRelated))) {
        const [left, width] = extentOf(view, item);
        pen.lineWidth = item === marked ? 2.5 : 1;
        pen.strokeRect(left, top, width, barHeight);
    }
}

export function paintTimeline(canvas, view) {
    const style = getComputedStyle(canvas);
    const colourOf = (name) => style.getPropertyValue(name);
    const colours = activities.map((kind) => colourOf(kind.colour));
    const sharpness = Math.max(devicePixelRatio, 2);
    canvas.width = Math.round(view.width * sharpness);
    canvas.height = Math.round(timelineHeight * sharpness);
    const pen = canvas.getContext("2d");
    pen.scale(sharpness, sharpness);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    pen.strokeStyle = colourOf("--ink");
    paintRuler(pen, colourOf, view);
    pen.textAlign = "center";
    lanes.forEach((lane, index) => {
        const top = RULER + index * laneHeight;
        const items = lane.items
            .slice(firstItemFrom(lane, view.from), firstItemFrom(lane, view.to) + 1)
            .filter((item) => item.start <= view.to);
        pen.fillStyle = colourOf("--faint");
        pen.fillRect(GUTTER, top, view.width - GUTTER, barHeight);
        if (isCrowded(view, items)) paintCrowd(pen, colours, view, items, top);
        else for (const item of items) paintItem(pen, colours, view, item, top);
        if (view.marked) paintMarks(pen, view, items, top);
    });
}
