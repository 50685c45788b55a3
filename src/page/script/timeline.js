// The pipeline's timeline: its zoom, its keys and its tooltips.
import { kindLegend } from "./bars.js";
import { button, html, onWidth } from "./dom.js";
import { countOf, formatTime } from "./format.js";
import { aside, report, section } from "./shell.js";
import { activities, firstItemFrom, itemTip, lanes } from "./timeline_data.js";
import {
    GUTTER, RULER, formatInstant, laneHeight, paintTimeline, pixelAt, timeAt,
} from "./timeline_paint.js";
import { explore } from "./tooltip.js";

const ZOOM_STEP = 2;
const NARROWEST_VIEW_US = 0.1;
const SNAP_PIXELS = 2;

// Every item of every lane in one list, lane by lane, which is what the tooltip goes through.
const places = lanes
    .flatMap((lane, row) => lane.items.map((item, at) => ({ lane, row, item, at })));
const firstPlaces = lanes.map((lane) => places.findIndex((place) => place.lane === lane));

function placeNear(row, time) {
    const lane = lanes[row];
    if (!lane || lane.items.length === 0) return -1;
    return firstPlaces[row] + Math.min(firstItemFrom(lane, time), lane.items.length - 1);
}

function placeUnder(view, x, y) {
    if (x < GUTTER) return -1;
    const index = placeNear(Math.floor((y - RULER) / laneHeight), timeAt(view, x));
    const isHit = (place) => place && place.row === places[index].row &&
        pixelAt(view, place.item.start) - SNAP_PIXELS <= x &&
        pixelAt(view, place.item.end) + SNAP_PIXELS >= x;
    return index < 0 ? -1 : [index, index - 1, -1].find((i) => i < 0 || isHit(places[i]));
}

// Left and right stay on the stage; up and down keep the time.
function placeAfterKey(view, index, key) {
    if (index < 0) return Math.max(placeNear(0, view.from), 0);
    const { lane, row, item, at } = places[index];
    if (key === "ArrowUp" || key === "ArrowDown") {
        const found = placeNear(row + (key === "ArrowUp" ? -1 : 1), (item.start + item.end) / 2);
        return found < 0 ? index : found;
    }
    const last = lane.items.length - 1;
    const wanted = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[key];
    return index - at + Math.min(Math.max(wanted, 0), last);
}

// The part of the step that is in view.
function viewport(canvas, readout) {
    const whole = report.step_us;
    const view = { from: 0, to: whole, width: 0, marked: null };
    const span = () => view.to - view.from;
    const paint = () => view.width > GUTTER && paintTimeline(canvas, view);
    const show = (from, length) => {
        view.from = Math.max(0, Math.min(from, whole - length));
        view.to = view.from + length;
        const instant = (time) => formatInstant(time, length / 100, view.to);
        readout.textContent = length < whole
            ? `${formatTime(length)}, from ${instant(view.from)} to ${instant(view.to)}`
            : `The whole step, ${formatTime(whole)}`;
        paint();
    };
    const zoom = (factor, about = (view.from + view.to) / 2) => {
        const narrowest = Math.max(NARROWEST_VIEW_US, whole * 1e-11);
        const length = Math.min(Math.max(span() / factor, narrowest), whole);
        show(about - (about - view.from) * length / span(), length);
    };
    const reset = () => show(0, whole);
    reset();
    return { view, paint, zoom, reset, pan: (by) => show(view.from + by, span()) };
}

function listenToPointer(canvas, { view, zoom, pan }) {
    const perPixel = () => (view.to - view.from) / (view.width - GUTTER);
    const timeOf = (event) => Math.max(timeAt(view, event.offsetX), view.from);
    let grabbedX = null;
    canvas.addEventListener("wheel", (event) => {
        const isZoom = event.ctrlKey || event.metaKey;
        // A plain turn of the wheel goes on scrolling the page.
        if (!isZoom && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
        event.preventDefault();
        if (isZoom) zoom(ZOOM_STEP ** Math.min(Math.max(-event.deltaY / 50, -1), 1), timeOf(event));
        else pan(event.deltaX * perPixel());
    }, { passive: false });
    canvas.addEventListener("dblclick", (event) => zoom(ZOOM_STEP ** 2, timeOf(event)));
    canvas.addEventListener("pointerdown", (event) => {
        grabbedX = event.button === 0 ? event.clientX : null;
        canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
        if (grabbedX === null) return;
        pan((grabbedX - event.clientX) * perPixel());
        grabbedX = event.clientX;
    });
    for (const name of ["pointerup", "pointercancel"]) {
        canvas.addEventListener(name, () => (grabbedX = null));
    }
}

function listenToKeys(canvas, { view, zoom, reset }) {
    canvas.addEventListener("keydown", (event) => {
        if (event.ctrlKey || event.metaKey) return;
        const about = view.marked ? (view.marked.start + view.marked.end) / 2 : undefined;
        if (event.key === "+" || event.key === "=") zoom(ZOOM_STEP, about);
        else if (event.key === "-") zoom(1 / ZOOM_STEP, about);
        else if (event.key === "0") reset();
    });
}

function offerTips(canvas, { view, paint, pan }) {
    explore(canvas, {
        count: () => places.length,
        find: (x, y) => placeUnder(view, x, y),
        afterKey: (index, key) => placeAfterKey(view, index, key),
        visit(index) {
            const { lane, row, item = null, at } = places[index] || {};
            const isNew = item !== view.marked;
            view.marked = item;
            if (item && (item.end < view.from || item.start > view.to)) {
                pan((item.start + item.end - view.from - view.to) / 2);
            } else if (isNew) {
                paint();
            }
            if (!item) return null;
            const middle = (Math.max(item.start, view.from) + Math.min(item.end, view.to)) / 2;
            const [x, y] = [pixelAt(view, middle), RULER + (row + 0.6) * laneHeight];
            return { tip: itemTip(lane, at), x, y };
        },
    });
}

function timelineCaveats() {
    const stageCount = report.stages.length;
    const caveats = [
        lanes.length < stageCount &&
            `These are ${lanes.length} of ${countOf(stageCount, "stage")}, evenly spaced.`,
        places.some((place) => place.item.passCount) &&
            "There are too many passes to keep them all. Each stage's first and last are here; " +
            "those between are merged into blocks, stacked by the time that they take.",
    ].filter(Boolean);
    return caveats.length > 0 && aside(caveats.join(" "));
}

export function timelineSection() {
    if (places.length === 0 || report.step_us === 0) return null;
    const canvas = html("canvas", {
        role: "img", "aria-label": "What each stage does when; arrow keys read it, + and - zoom",
    });
    const readout = html("span", { class: "aside", role: "status" });
    const port = viewport(canvas, readout);
    const figure = html("figure", { class: "chart" }, canvas);
    onWidth(figure, (width) => {
        port.view.width = width;
        port.paint();
    });
    addEventListener("repaint", port.paint);
    listenToPointer(canvas, port);
    listenToKeys(canvas, port);
    offerTips(canvas, port);
    const used = new Set(places.flatMap((place) => place.item.parts.map((part) => part.kind)));
    const waiting = { name: "waiting for another stage", colour: "--faint" };
    return section("timeline", "Timeline",
        "Passes include their collectives. Wide ones show their micro-batch, and very thin ones " +
            `are stacked by their time.${report.job.chunks > 1 ? " Odd chunks are fainter." : ""}`,
        html("div", { class: "controls" }, readout,
            button("Zoom in", () => port.zoom(ZOOM_STEP), { id: "zoom-in" }),
            button("Zoom out", () => port.zoom(1 / ZOOM_STEP), { id: "zoom-out" }),
            button("Whole step", port.reset, { id: "zoom-reset" })),
        figure,
        kindLegend([...activities.filter((kind) => used.has(kind)), waiting]),
        timelineCaveats(),
        html("p", { class: "aside screen-only" }, "Ctrl and the wheel, or a double click, zoom; " +
            "dragging moves. Keys: arrows go from pass to pass, and +, − and 0 zoom."));
}
