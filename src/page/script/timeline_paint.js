// Paints a view (timeline_view.js) on a canvas.
import { CHARACTER_WIDTH, multiplesWithin, roundStep } from "./axis.js";
import { remembered } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { activities, formatInstant, lanes, partName } from "./timeline_data.js";
import { SLICE_HEIGHT, paintTracks } from "./timeline_paint_slices.js";
import { isSlicePlace } from "./timeline_places.js";
import {
    RULER, extentOf, gutterOf, itemsInView, laneHeight, laneTop, pixelAt, trackTop,
} from "./timeline_view.js";

const barHeight = laneHeight - (laneHeight >= 12 ? 4 : 1);
const THINNEST_PASS = 2.5;
const CROWD_COLUMN = 4;
const PASSES_IN_COLUMN = 8;
const ODD_CHUNK_OPACITY = 0.78;
const WIDE_PASS = 220;

function passCaption(part, item, width) {
    if (item.passCount) return "";
    if (width < WIDE_PASS) return part.microBatch === undefined ? "" : String(part.microBatch);
    return partName(part) + (item.parts.length > 1 ? "" : `, ${formatTime(item.end - item.start)}`);
}

function paintItem(pen, colourOf, view, item, top) {
    const [left, extent] = extentOf(view, item);
    // Blocks meet on whole pixels, or their seams would show as stripes.
    const [x, width] = item.passCount
        ? [Math.round(left), Math.round(left + extent) - Math.round(left)]
        : [left, extent > 5 ? extent - 1 : extent];
    let y = top + barHeight;
    for (const part of item.parts) {
        const { kind, share, chunk } = part;
        const height = share * barHeight;
        y -= height;
        pen.globalAlpha = chunk % 2 === 1 ? ODD_CHUNK_OPACITY : 1;
        pen.fillStyle = colourOf(kind.colour);
        pen.fillRect(x, y, width, height);
        pen.globalAlpha = 1;
        const label = passCaption(part, item, width);
        if (height < 11 || width < 2 + 7 * label.length) continue;
        pen.fillStyle = kind.ink || colourOf("--card");
        pen.fillText(label, x + width / 2, y + height / 2 + 1);
    }
}

function isCrowded(view, items) {
    const halfPixel = (view.to - view.from) / (view.width - gutterOf(view)) / 2;
    const thin = items.filter((item) => item.end - item.start < halfPixel);
    return thin.length > 8 + items.length / 2 || items.length > view.width / THINNEST_PASS;
}

// Items too thin to tell apart become columns, each stacked by the time that its activities take.
function paintCrowd(pen, colourOf, view, items, top) {
    const gutter = gutterOf(view);
    const count = Math.ceil(Math.min((view.width - gutter) / CROWD_COLUMN,
        items.length > view.width / THINNEST_PASS ? items.length / PASSES_IN_COLUMN : Infinity));
    const pitch = (view.width - gutter) / count;
    const shares = Array.from({ length: count }, () => activities.map(() => 0));
    for (const item of items) {
        const [left, width] = extentOf(view, item);
        const [from, to] = [left, left + width].map((x) => (x - gutter) / pitch);
        for (let column = Math.floor(from); column < Math.min(to, count); column++) {
            const covered = Math.min(to, column + 1) - Math.max(from, column);
            for (const { kind, share } of item.parts) shares[column][kind.index] += covered * share;
        }
    }
    shares.forEach((column, index) => {
        const [left, right] = [index, index + 1].map((edge) => Math.round(gutter + edge * pitch));
        let y = top + barHeight;
        column.forEach((share, activity) => {
            y -= share * barHeight;
            pen.fillStyle = colourOf(activities[activity].colour);
            pen.fillRect(left, y, right - left, share * barHeight);
        });
    });
}

function heightOf(view) {
    return laneTop(view, lanes.length) + 2;
}

function paintRuler(pen, colourOf, view) {
    const [span, gutter] = [view.to - view.from, gutterOf(view)];
    const spacing = 40 + CHARACTER_WIDTH * formatInstant(view.to, span / 20, view.to).length;
    const step = roundStep(span * spacing / (view.width - gutter));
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
        const isSkipped = !isLast && (index % every !== 0 || index + every >= lanes.length);
        const fromOpen = view.open ? view.open.row - index : -1;
        if (fromOpen !== 0 && (isSkipped || (fromOpen > 0 && fromOpen < every))) return;
        const y = Math.min(laneTop(view, index) + barHeight / 2 + 1, heightOf(view) - 6);
        pen.fillText(`stage ${formatCount(stage)}`, gutter - 8, y, gutter - 8);
    });
}

// The marked item gets a thick outline, and the other passes of its micro-batch a thin one.
function paintMarks(pen, view, items, top) {
    const marked = view.marked.item;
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
    const colourOf = remembered((name) => style.getPropertyValue(name));
    const sharpness = Math.max(devicePixelRatio, 2);
    canvas.width = Math.round(view.width * sharpness);
    canvas.height = Math.round(heightOf(view) * sharpness);
    const pen = canvas.getContext("2d");
    pen.scale(sharpness, sharpness);
    pen.font = `11px ${style.fontFamily}`;
    pen.textBaseline = "middle";
    pen.strokeStyle = colourOf("--ink");
    paintRuler(pen, colourOf, view);
    pen.textAlign = "center";
    lanes.forEach((lane, index) => {
        const [top, items] = [laneTop(view, index), itemsInView(view, lane)];
        pen.fillStyle = colourOf("--faint");
        pen.fillRect(gutterOf(view), top, view.width - gutterOf(view), barHeight);
        if (isCrowded(view, items)) paintCrowd(pen, colourOf, view, items, top);
        else for (const item of items) paintItem(pen, colourOf, view, item, top);
        if (view.marked && !isSlicePlace(view.marked)) paintMarks(pen, view, items, top);
    });
    if (!view.open) return;
    paintTracks(pen, colourOf, view);
    if (view.marked && isSlicePlace(view.marked)) {
        const [left, width] = extentOf(view, view.marked.item);
        pen.lineWidth = 2;
        pen.strokeRect(left, trackTop(view, view.marked.track), width, SLICE_HEIGHT);
    }
}
