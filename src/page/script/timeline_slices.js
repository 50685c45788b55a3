// What a stage does inside its passes, unpacked from the form that insides.h describes.
// A slice is {track, start, end, line, isPiece}, with the members of its label.
import { swatched } from "./bars.js";
import { remembered } from "./dom.js";
import { formatBytes, formatCount, formatTime } from "./format.js";
import { labels } from "./run_labels.js";
import { PHASE_NAMES, SHARES, shareNamed } from "./run_shares.js";
import { report } from "./shell.js";
import { firstEndingFrom, formatStart } from "./timeline_data.js";

const { tracks: trackNames, insides, series: seriesList } = report.timeline;
const [COMPUTE_TRACK, WAITING_TRACK] = [0, 1];
const NOT_KEPT = -1;

export const hasInsides = Boolean(insides);

function groupsOf(numbers, size) {
    return Array.from({ length: numbers.length / size },
        (_, index) => numbers.slice(index * size, (index + 1) * size));
}

// Its times are nanoseconds from its own start.
const seriesAt = remembered((index) => {
    let end = 0;
    return groupsOf(seriesList[index], 4).map(([label, line, gap, length]) => {
        end += gap + length;
        return { label, line, start: end - length, end };
    });
});

// The stretches of the step of which the page has no slices, as {start, end}.
export const gapsOf = remembered((lane) => {
    const gaps = [];
    const add = (start, end) => {
        const last = gaps[gaps.length - 1];
        if (last && last.end === start) last.end = end;
        else if (end > start) gaps.push({ start, end });
    };
    let before = 0;
    for (const { inside = NOT_KEPT, end } of lane.items) {
        if (inside === NOT_KEPT) add(before, end);
        before = end;
    }
    if (lane.lastInside === NOT_KEPT) add(before, report.step_us);
    return gaps;
});

// A stage's tracks that have slices, each {index, name, stretches}; a stretch is a series in place.
export const tracksOf = remembered((lane) => {
    const tracks = trackNames.map((name, index) => ({ index, name, stretches: [] }));
    const last = { inside: lane.lastInside, startNs: 0 };
    for (const { inside = NOT_KEPT, startNs } of [...lane.items, last]) {
        for (const [track, offsetNs, index] of groupsOf(insides[inside] || [], 3)) {
            const [series, originNs] = [seriesAt(index), startNs + offsetNs];
            const end = (originNs + series[series.length - 1].end) / 1000;
            tracks[track].stretches.push({ series, originNs, start: originNs / 1000, end });
        }
    }
    return tracks.filter((track) => track.index === COMPUTE_TRACK || track.stretches.length > 0);
});

const piecesOf = remembered((lane) => new Set(lane.inPieces.map(String)));

function sliceOf(lane, track, originNs, { label, line, start, end }) {
    const { name, phase } = labels[label];
    return {
        ...(track.index === COMPUTE_TRACK ? { name, phase } : labels[label]),
        track,
        line,
        start: (originNs + start) / 1000,
        end: (originNs + end) / 1000,
        length: (end - start) / 1000,
        isPiece: track.index > WAITING_TRACK && piecesOf(lane).has(`${line},${label}`),
    };
}

// Those of a track that have some of their time between `from` and `to`, in order.
export function slicesWithin(lane, track, from, to) {
    const { stretches } = track;
    return stretches.slice(firstEndingFrom(stretches, from), firstEndingFrom(stretches, to) + 1)
        .flatMap(({ series, originNs }) => series
            .filter(({ start, end }) =>
                (originNs + end) / 1000 > from && (originNs + start) / 1000 < to)
            .map((stored) => sliceOf(lane, track, originNs, stored)));
}

export function isWait(slice) {
    return slice.track.index === WAITING_TRACK;
}

// The share of the step whose colour it has.
export function sliceKind(slice) {
    return slice.share ? shareNamed(slice.share) : SHARES[0];
}

// "compute", "wait for all_gather", "piece of all_gather"
export function sliceWords(slice) {
    if (!slice.collective) return "compute";
    if (isWait(slice)) return `wait for ${slice.collective}`;
    return slice.isPiece ? `piece of ${slice.collective}` : slice.collective;
}

export function sliceTip(lane, slice) {
    return {
        title: slice.name,
        rows: [
            [swatched(sliceKind(slice), sliceWords(slice)), (slice.group || "").toUpperCase()],
            Boolean(slice.collective) &&
                [slice.isPiece ? "Size of the whole call" : "Size", formatBytes(slice.bytes)],
            ["Takes", formatTime(slice.length)],
            ["Starts at", formatStart(slice.start)],
            ["Phase", PHASE_NAMES[slice.phase]],
            ["Row", `${formatCount(slice.line)} of stage ${formatCount(lane.stage)}`],
        ],
    };
}
