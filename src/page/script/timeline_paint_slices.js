// Paints the tracks of the open stage, under its lane.
import { formatBytes, formatTime } from "./format.js";
import { gapsOf, isWait, sliceKind, sliceWords } from "./timeline_slices.js";
import { TRACK_HEIGHT, extentOf, gutterOf, trackTop } from "./timeline_view.js";

export const SLICE_HEIGHT = TRACK_HEIGHT - 3;
const CAPTIONED_WIDTH = 30;
const THIN_WIDTH = 4;
const HATCH_PIXELS = 8;

// The longest that fits of what there is to say.
function captionOf(pen, slice, width) {
    if (width < CAPTIONED_WIDTH) return undefined;
    const time = formatTime(slice.length);
    const size = slice.collective && !slice.isPiece ? `, ${formatBytes(slice.bytes)}` : "";
    const what = `${sliceWords(slice)}${isWait(slice) ? "" : size}`;
    const captions = slice.collective
        ? [`${slice.name}: ${what}, ${time}`, `${what}, ${time}`, what, sliceWords(slice), time]
        : [`${slice.name}, ${time}`, slice.name, time];
    return captions.find((caption) => pen.measureText(caption).width + 6 <= width);
}

// Pale for its caption, with a foot in the full colour. A thin collective must not get lost.
function paintSlice(pen, colourOf, view, slice, top) {
    const [left, extent] = extentOf(view, slice);
    const width = extent > THIN_WIDTH ? extent - 1 : Math.max(extent, 0.5);
    pen.fillStyle = colourOf(sliceKind(slice).colour);
    pen.fillRect(left, top + SLICE_HEIGHT - 3, width, 3);
    pen.globalAlpha = slice.collective && extent <= THIN_WIDTH ? 0.9 : 0.45;
    pen.fillRect(left, top, width, SLICE_HEIGHT);
    pen.globalAlpha = 1;
    const caption = captionOf(pen, slice, width);
    pen.fillStyle = colourOf("--ink");
    if (caption) pen.fillText(caption, left + width / 2, top + SLICE_HEIGHT / 2);
}

function paintGap(pen, view, gap, top, height) {
    const [left, width] = extentOf(view, gap);
    if (width <= 0) return;
    pen.save();
    pen.beginPath();
    pen.rect(left, top, width, height);
    pen.clip();
    pen.beginPath();
    for (let x = left - height; x < left + width; x += HATCH_PIXELS) {
        pen.moveTo(x, top + height);
        pen.lineTo(x + height, top);
    }
    pen.globalAlpha = 0.3;
    pen.lineWidth = 1;
    pen.stroke();
    pen.restore();
}

export function paintTracks(pen, colourOf, view) {
    const { lane, tracks } = view.open;
    const gutter = gutterOf(view);
    tracks.forEach(({ name, slices }, index) => {
        const top = trackTop(view, index);
        pen.fillStyle = colourOf("--rule");
        pen.fillRect(gutter, top + SLICE_HEIGHT, view.width - gutter, 0.5);
        pen.fillStyle = colourOf("--ink");
        pen.textAlign = "right";
        pen.fillText(name, gutter - 8, top + SLICE_HEIGHT / 2, gutter - 8);
        pen.textAlign = "center";
        for (const slice of slices) paintSlice(pen, colourOf, view, slice, top);
    });
    for (const gap of gapsOf(lane)) {
        paintGap(pen, view, gap, trackTop(view, 0), tracks.length * TRACK_HEIGHT - 3);
    }
}
