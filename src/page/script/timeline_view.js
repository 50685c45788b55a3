// The part of the step that is in view, and where things lie on the canvas.
// A view has
//   from, to, width  the times at its edges, and its pixels
//   row              that of the stage to look into, or null
//   open             that stage's {row, lane, tracks}, with the `slices` of each track; null while
//                    it is too far to show them
//   framed           the pass that was asked for, until the view moves; or null
//   marked           the place under the cursor (timeline_places.js), or null
import { report } from "./shell.js";
import { firstEndingFrom, lanes } from "./timeline_data.js";
import { hasInsides, slicesWithin, tracksOf } from "./timeline_slices.js";

export const RULER = 24;
export const TRACK_HEIGHT = 22;
export const laneHeight = Math.min(32, Math.floor(576 / lanes.length));

const TRACKS_MARGIN = 8;
const NARROWEST_VIEW_US = 0.1;
const PIXELS_OF_AN_OPEN_PASS = 50;

export function gutterOf(view) {
    return view.width < 500 ? 62 : 84;
}

export function pixelAt(view, time) {
    const gutter = gutterOf(view);
    return gutter + (view.width - gutter) * (time - view.from) / (view.to - view.from);
}

export function timeAt(view, x) {
    const gutter = gutterOf(view);
    return view.from + (view.to - view.from) * (x - gutter) / (view.width - gutter);
}

// The left edge and the width of an item's part in the view.
export function extentOf(view, item) {
    const left = Math.max(pixelAt(view, item.start), gutterOf(view));
    return [left, Math.min(pixelAt(view, item.end), view.width) - left];
}

// With the count of lanes it gives the foot of the last.
export function laneTop({ open }, row) {
    const tracks = open && row > open.row ? open.tracks.length * TRACK_HEIGHT + TRACKS_MARGIN : 0;
    return RULER + row * laneHeight + tracks;
}

export function trackTop(view, index) {
    return laneTop(view, view.open.row) + laneHeight + index * TRACK_HEIGHT;
}

// The row of the stage at a height, with its open tracks; -1 above the first.
export function rowAt(view, y) {
    return lanes.filter((_, row) => laneTop(view, row) <= y).length - 1;
}

export function itemsInView(view, { items }) {
    return items.slice(firstEndingFrom(items, view.from), firstEndingFrom(items, view.to) + 1)
        .filter((item) => item.start <= view.to);
}

function openStage(view) {
    const lane = hasInsides && lanes[view.row];
    const isNear = () => itemsInView(view, lane).length <= view.width / PIXELS_OF_AN_OPEN_PASS;
    if (!lane || !(view.framed || isNear())) return null;
    const tracks = tracksOf(lane)
        .map((track) => ({ ...track, slices: slicesWithin(lane, track, view.from, view.to) }));
    return { row: view.row, lane, tracks };
}

// Moves the view, and tells `change(view)`. A `row` is the stage to look into from then on.
export function viewport(change) {
    const whole = report.step_us;
    const view = {
        from: 0, to: whole, width: 0, row: null, open: null, framed: null, marked: null,
    };
    const span = () => view.to - view.from;
    const bounded = (length) => Math.min(Math.max(length, NARROWEST_VIEW_US, whole * 1e-11), whole);
    const show = (from, length, row = view.row, framed = null) => {
        view.from = Math.max(0, Math.min(from, whole - length));
        view.to = view.from + length;
        Object.assign(view, { row, framed });
        view.open = openStage(view);
        change(view);
    };
    return {
        view,
        pan: (by) => show(view.from + by, span()),
        reset: () => show(0, whole, null),
        zoom(factor, about = (view.from + view.to) / 2, row = view.row) {
            const length = bounded(span() / factor);
            show(about - (about - view.from) * length / span(), length,
                length < whole ? Math.max(row, 0) : null);
        },
        // With a little of what comes before and after.
        frame(item, row) {
            const length = bounded(1.1 * (item.end - item.start));
            show((item.start + item.end - length) / 2, length, row, item);
        },
        resize(width) {
            view.width = width;
            show(view.from, span(), view.row, view.framed);
        },
    };
}
