// What the mouse, fingers and keys do to the timeline. `port` is a viewport().
import { isSlicePlace, placeAfterKey, placeTip, placeUnder } from "./timeline_places.js";
import { gutterOf, rowAt, timeAt } from "./timeline_view.js";
import { explore } from "./tooltip.js";

export const ZOOM_STEP = 2;
const LEAST_DRAG_PIXELS = 5;

function offerTips(canvas, { view, pan }, paint) {
    return explore(canvas, {
        find: (x, y) => placeUnder(view, x, y),
        afterKey: (place, key) => placeAfterKey(view, place, key),
        visit(place) {
            const item = place && place.item;
            const isNew = item !== (view.marked && view.marked.item);
            view.marked = place;
            if (item && (item.end < view.from || item.start > view.to)) {
                pan((item.start + item.end - view.from - view.to) / 2);
            } else if (isNew) {
                paint();
            }
            return place && placeTip(view, place);
        },
    });
}

function panByPixels({ view, pan }, pixels) {
    pan(pixels * (view.to - view.from) / (view.width - gutterOf(view)));
}

function zoomAt({ view, zoom }, factor, x, y) {
    zoom(factor, Math.max(timeAt(view, x), view.from), rowAt(view, y));
}

function listenToWheel(canvas, port, goTo) {
    canvas.addEventListener("wheel", (event) => {
        const isZoom = event.ctrlKey || event.metaKey;
        // A plain turn of the wheel goes on scrolling the page.
        if (!isZoom && Math.abs(event.deltaX) <= Math.abs(event.deltaY)) return;
        event.preventDefault();
        goTo(null);
        const factor = ZOOM_STEP ** Math.min(Math.max(-event.deltaY / 50, -1), 1);
        if (isZoom) zoomAt(port, factor, event.offsetX, event.offsetY);
        else panByPixels(port, event.deltaX);
    }, { passive: false });
}

// One pointer drags, two pinch, and one that stays where it is clicks.
function listenToPointers(canvas, port, goTo, click) {
    const held = new Map();
    let hasMoved = false;
    canvas.addEventListener("pointerdown", (event) => {
        if (event.button !== 0) return;
        held.set(event.pointerId, event.offsetX);
        hasMoved = held.size > 1;
        canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
        if (!held.has(pointerId)) return;
        const before = held.get(pointerId);
        if (!hasMoved && Math.abs(x - before) < LEAST_DRAG_PIXELS) return;
        hasMoved = true;
        held.set(pointerId, x);
        goTo(null);
        const [, other] = [...held].find(([id]) => id !== pointerId) || [];
        const apart = (at) => Math.max(Math.abs(at - other), LEAST_DRAG_PIXELS);
        if (other === undefined) panByPixels(port, before - x);
        else zoomAt(port, apart(x) / apart(before), other, y);
    });
    canvas.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
    canvas.addEventListener("pointerup", (event) => {
        if (!held.delete(event.pointerId)) return;
        if (hasMoved) goTo(null);
        else click(placeUnder(port.view, event.offsetX, event.offsetY));
    });
}

export function listenToTimeline(canvas, port, paint) {
    const { view } = port;
    const goTo = offerTips(canvas, port, paint);
    const open = (place) => place && !isSlicePlace(place) && port.frame(place.item, place.row);
    listenToWheel(canvas, port, goTo);
    listenToPointers(canvas, port, goTo, (place) => {
        open(place);
        // The tip of a pass would hide what is inside it.
        goTo(place && view.open && !isSlicePlace(place) ? null : place);
    });
    canvas.addEventListener("keydown", (event) => {
        const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP, "0": 0 }[event.key];
        if (event.key === "Enter") {
            open(view.marked);
            goTo(view.marked);
        }
        if (event.ctrlKey || event.metaKey || factor === undefined) return;
        const place = view.marked;
        if (factor === 0) port.reset();
        else if (place) port.zoom(factor, (place.item.start + place.item.end) / 2, place.row);
        else port.zoom(factor);
        goTo(place && (!isSlicePlace(place) || view.open) ? place : null);
    });
}
