// The timeline's items, unpacked from the form that timeline.h describes. Times are microseconds.
import { swatched } from "./bars.js";
import { remembered } from "./dom.js";
import { countOf, formatCount, formatPercent, formatTime } from "./format.js";
import { report } from "./shell.js";

// `ink` is for its caption, where the colour of the card would not do.
const ACTIVITY_LOOKS = {
    "forward": { colour: "--series-0", ink: "#fff" },
    "backward": { colour: "--series-1", ink: "#000" },
    "input gradient": { colour: "--series-4", ink: "#000" },
    "weight gradient": { colour: "--series-2", ink: "#000" },
    "start of step": { colour: "--neutral", ink: "#000" },
    "gradient sync": { colour: "--series-3", ink: "#000" },
    "optimizer": { colour: "--series-6" },
};

const decimalFormat = remembered((decimals) => new Intl.NumberFormat("en-US",
    { minimumFractionDigits: decimals, maximumFractionDigits: decimals }));

export const activities = report.timeline.activities
    .map((name, index) => ({ name, index, ...ACTIVITY_LOOKS[name] }));

// An item is {start, startNs, end, parts}, with `inside` for a turn and `passCount` for a block.
// A part is {kind, share}, with chunk and microBatch for a pass.
function unpack(list, describe) {
    let endNs = 0;
    return list.map(([gapNs, lengthNs, ...rest]) => {
        endNs += gapNs + lengthNs;
        const startNs = endNs - lengthNs;
        return { start: startNs / 1000, startNs, end: endNs / 1000, ...describe(rest) };
    });
}

function describeTurn([inside, ...numbers]) {
    const starts = numbers.length > 3 ? [0, 3] : [0];
    const parts = starts.map((at) => ({
        kind: activities[numbers[at]],
        share: 1 / starts.length,
        chunk: numbers[at + 1],
        microBatch: numbers[at + 2],
    }));
    return { inside, parts };
}

function describeBlock([passCount, ...thousandths]) {
    const parts = activities.map((kind) => ({ kind, share: thousandths[kind.index] / 1000 }));
    return { passCount, parts: parts.filter((part) => part.share > 0) };
}

export const lanes = report.timeline.lanes.map((lane) => ({
    stage: lane.stage,
    items: [...unpack(lane.turns, describeTurn), ...unpack(lane.blocks, describeBlock)]
        .sort((a, b) => a.start - b.start || a.end - b.end),
    lastInside: lane.last_inside,
    inPieces: lane.in_pieces,
}));

// The index of the first item that ends at `time` or later; their count if there is none.
export function firstEndingFrom(items, time) {
    let [low, high] = [0, items.length];
    while (low < high) {
        const middle = (low + high) >> 1;
        if (items[middle].end < time) low = middle + 1;
        else high = middle;
    }
    return low;
}

// With as many decimals as it takes to tell apart times that are `step` apart.
export function formatInstant(time, step, latest) {
    const [size, unit] = [[1e6, "s"], [1e3, "ms"]].find(([least]) => latest >= least) || [1, "µs"];
    const decimals = Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9));
    return `${decimalFormat(decimals).format(time / size + 0)} ${unit}`;
}

// To the microsecond, or finer in a very short step.
export function formatStart(time) {
    return formatInstant(time, report.step_us < 1000 ? 0.001 : 1, report.step_us);
}

// "forward 3"
export function partName({ kind, microBatch }) {
    return microBatch === undefined ? kind.name : `${kind.name} ${microBatch}`;
}

function partRow({ kind, share, chunk, microBatch }, isBlock) {
    if (isBlock) return [swatched(kind), formatPercent(share)];
    if (microBatch === undefined) return [swatched(kind), ""];
    const place = report.job.chunks > 1 ? `, chunk ${chunk}` : "";
    return [swatched(kind), `micro-batch ${formatCount(microBatch)}${place}`];
}

export function itemTip(lane, item) {
    const { start, end, parts, passCount } = item;
    const index = lane.items.indexOf(item);
    const wait = start - (index > 0 ? lane.items[index - 1].end : 0);
    const block = passCount ? `: ${countOf(passCount, "pass", "passes")}, merged` : "";
    return {
        title: `Stage ${formatCount(lane.stage)}${block}`,
        rows: [
            ...parts.map((part) => partRow(part, passCount > 0)),
            ["Starts at", formatStart(start)],
            ["Takes", formatTime(end - start)],
            wait > 0 && ["Waits before it", formatTime(wait)],
        ],
    };
}
