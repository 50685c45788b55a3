// Finding things on the timeline by pointer and by key. A place is {row, item} for a pass or a
// block, and {row, track, item} for a slice of the open stage, where `track` counts the open ones.
import { firstEndingFrom, itemTip, lanes } from "./timeline_data.js";
import { sliceTip } from "./timeline_slices.js";
import {
    TRACK_HEIGHT, gutterOf, laneHeight, laneTop, pixelAt, rowAt, timeAt, trackTop,
} from "./timeline_view.js";
import { indexAfterKey } from "./tooltip.js";

const SNAP_PIXELS = 3;

export function isSlicePlace(place) {
    return place.track !== undefined;
}

// The lanes and the open tracks from top to bottom, each {row, track, items}.
function bandsOf({ open }) {
    return lanes.flatMap(({ items }, row) => [
        { row, items },
        ...(open && open.row === row
            ? open.tracks.map(({ slices }, track) => ({ row, track, items: slices })) : []),
    ]);
}

function placeNear({ row, track, items }, time) {
    const index = firstEndingFrom(items, time);
    const distance = (item) => Math.max(item.start - time, time - item.end);
    const [item] = items.slice(Math.max(index - 1, 0), index + 1)
        .sort((a, b) => distance(a) - distance(b));
    return item ? { row, track, item } : null;
}

export function placeUnder(view, x, y) {
    const row = rowAt(view, y);
    if (row < 0 || x < gutterOf(view)) return null;
    const below = y - laneTop(view, row) - laneHeight;
    const track = below < 0 ? undefined : Math.floor(below / TRACK_HEIGHT);
    const band = bandsOf(view).find((each) => each.row === row && each.track === track);
    const place = band && placeNear(band, timeAt(view, x));
    return place && pixelAt(view, place.item.start) - SNAP_PIXELS <= x &&
        pixelAt(view, place.item.end) + SNAP_PIXELS >= x ? place : null;
}

// Left and right stay on the lane or track; up and down keep the time.
export function placeAfterKey(view, place, key) {
    const bands = bandsOf(view).filter(({ items }) => items.length > 0);
    const at = bands.findIndex(({ row, track }) =>
        place && row === place.row && track === place.track);
    if (at < 0) return placeNear(bands.find(({ row }) => row >= view.row) || bands[0], view.from);
    const middle = (place.item.start + place.item.end) / 2;
    if (key === "ArrowUp" || key === "ArrowDown") {
        return placeNear(bands[indexAfterKey(at, key, bands.length)], middle);
    }
    // Slices are made anew whenever the view moves.
    const { items } = bands[at];
    const { item } = isSlicePlace(place) ? placeNear(bands[at], middle) : place;
    return { ...place, item: items[indexAfterKey(items.indexOf(item), key, items.length)] };
}

// What explore() shows for a place in view.
export function placeTip(view, place) {
    const { row, track, item } = place;
    const x = pixelAt(view, (Math.max(item.start, view.from) + Math.min(item.end, view.to)) / 2);
    return isSlicePlace(place)
        ? { tip: sliceTip(lanes[row], item), x, y: trackTop(view, track) + 0.6 * TRACK_HEIGHT }
        : { tip: itemTip(lanes[row], item), x, y: laneTop(view, row) + 0.6 * laneHeight };
}
