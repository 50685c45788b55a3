// The parts of a step, with the colour that each has all over the page.
import { sumOf } from "./bars.js";
import { formatShare, formatTime, shareOf } from "./format.js";
import { report } from "./shell.js";

export const SHARES = [
    { key: "compute", name: "compute", colour: "--series-0" },
    { key: "exposed_tp", name: "exposed TP", colour: "--series-1" },
    { key: "exposed_cp", name: "exposed CP", colour: "--series-5" },
    { key: "exposed_ep", name: "exposed EP", colour: "--series-2" },
    { key: "exposed_dp", name: "exposed DP", colour: "--series-4" },
    { key: "exposed_pp", name: "exposed PP", colour: "--series-6" },
    { key: "exposed_host", name: "exposed host", colour: "--series-3" },
    { key: "bubble", name: "bubble", colour: "--neutral" },
];

export const PHASE_NAMES = { fwd: "forward", ig: "input gradient", wg: "weight gradient" };

export function shareNamed(key) {
    return SHARES.find((share) => share.key === key);
}

// {kind, value} for each share that takes time.
export function partsOf(breakdownUs) {
    return SHARES.map((kind) => ({ kind, value: breakdownUs[kind.key] }))
        .filter((part) => part.value > 0);
}

// {kind, value} for each kind of traffic that slows compute, in the colour of its exposed time.
export function slowedParts() {
    const slowed = Object.entries(report.slowed_us).filter(([, value]) => value > 0);
    return slowed.map(([key, value]) => ({
        kind: { ...shareNamed(`exposed_${key}`), name: `slowed by ${key.toUpperCase()}` },
        value,
    }));
}

export function exposedTime() {
    return sumOf(SHARES.filter(({ key }) => key.startsWith("exposed_"))
        .map(({ key }) => report.breakdown_us[key]));
}

export function ofStep(timeUs) {
    return formatShare(shareOf(timeUs, report.step_us));
}

export function timeAndShare(timeUs) {
    return `${formatTime(timeUs)} (${ofStep(timeUs)})`;
}
