// The timeline's items, unpacked from the form that timeline.h describes. Times are microseconds.
import { swatched } from "./bars.js";
import { countOf, formatCount, formatPercent, formatTime } from "./format.js";
import { report } from "./shell.js";

// `ink` is for the number of a micro-batch.
const ACTIVITY_LOOKS = {
    "forward": { colour: "--series-0", ink: "#fff" },
    "backward": { colour: "--series-1", ink: "#000" },
    "input gradient": { colour: "--series-4", ink: "#000" },
    "weight gradient": { colour: "--series-2", ink: "#000" },
    "start of step": { colour: "--neutral" },
    "gradient sync": { colour: "--series-3" },
    "optimizer": { colour: "--series-6" },
};

export const activities = report.timeline.activities
    .map((name, index) => ({ name, index, ...ACTIVITY_LOOKS[name] }));

// An item is {start, end, parts}, and a part {kind, share}, with chunk and microBatch for a pass.
function unpack(list, describe) {
    let endNs = 0;
    return list.map(([gapNs, lengthNs, ...rest]) => {
        endNs += gapNs + lengthNs;
        return { start: (endNs - lengthNs) / 1000, end: endNs / 1000, ...describe(rest) };
    });
}

function describeTurn(numbers) {
    const starts = numbers.length > 3 ? [0, 3] : [0];
    const parts = starts.map((at) => ({
        kind: activities[numbers[at]],
        share: 1 / starts.length,
        chunk: numbers[at + 1],
        microBatch: numbers[at + 2],
    }));
    return { parts };
}

function describeBlock([passCount, ...thousandths]) {
    const parts = activities.map((kind) => ({ kind, share: thousandths[kind.index] / 1000 }));
    return { passCount, parts: parts.filter((part) => part.share > 0) };
}

export const lanes = report.timeline.lanes.map(({ stage, turns, blocks }) => ({
    stage,
    items: [...unpack(turns, describeTurn), ...unpack(blocks, describeBlock)]
        .sort((a, b) => a.start - b.start || a.end - b.end),
}));

// The index of a lane's first item that ends at `time` or later; their count if there is none.
export function firstItemFrom({ items }, time) {
    let [low, high] = [0, items.length];
    while (low < high) {
        const middle = (low + high) >> 1;
        if (items[middle].end < time) low = middle + 1;
        else high = middle;
    }
    return low;
}

function partRow({ kind, share, chunk, microBatch }, isBlock) {
    if (isBlock) return [swatched(kind), formatPercent(share)];
    if (microBatch === undefined) return [swatched(kind), ""];
    const place = report.job.chunks > 1 ? `, chunk ${chunk}` : "";
    return [swatched(kind), `micro-batch ${formatCount(microBatch)}${place}`];
}

export function itemTip(lane, index) {
    const { start, end, parts, passCount } = lane.items[index];
    const wait = start - (index > 0 ? lane.items[index - 1].end : 0);
    const block = passCount ? `: ${countOf(passCount, "pass", "passes")}, merged` : "";
    return {
        title: `Stage ${formatCount(lane.stage)}${block}`,
        rows: [
            ...parts.map((part) => partRow(part, passCount > 0)),
            ["Starts at", formatTime(start)],
            ["Takes", formatTime(end - start)],
            wait > 0 && ["Waits before it", formatTime(wait)],
        ],
    };
}
