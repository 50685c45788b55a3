// Numbers for people, with the digits of the terminal's tables whatever the browser's locale.

export const BYTES_PER_GIB = 2 ** 30;

export function formatCount(count) {
    return Math.round(count).toLocaleString("en-US");
}

// "1 stage", "8 stages"
export function countOf(count, one, many = `${one}s`) {
    return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function formatDigits(value, digits = 3) {
    if (Math.abs(value) >= 10 ** digits) return formatCount(value);
    return value.toLocaleString("en-US", { maximumSignificantDigits: digits });
}

// Four digits in the unit that suits: 166.3 ms
export function formatTime(timeUs) {
    if (timeUs === 0) return "0";
    const units = ["ns", "µs", "ms", "s"];
    let amount = timeUs * 1000;
    let unit = 0;
    for (; unit + 1 < units.length && Math.abs(amount) >= 999.95; unit++) amount /= 1000;
    const size = Math.abs(amount);
    if (size >= 9999.5) return `${formatCount(amount)} s`;
    const decimals = unit === 0 ? 0 : 1 + Number(size < 99.995) + Number(size < 9.9995);
    return `${amount.toFixed(decimals)} ${units[unit]}`;
}

export function formatDuration(seconds) {
    const units = [[86400, "days"], [3600, "h"], [60, "min"]];
    const [size, unit] = units.find(([each]) => seconds >= 2 * each) || [];
    return unit ? `${(seconds / size).toFixed(1)} ${unit}` : formatTime(1e6 * seconds);
}

export function formatBytes(bytes) {
    const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
    let amount = bytes;
    let unit = 0;
    for (; unit + 1 < units.length && amount >= 1024; unit++) amount /= 1024;
    return `${formatDigits(amount)} ${units[unit]}`;
}

export function formatGib(bytes) {
    return `${(bytes / BYTES_PER_GIB).toFixed(1)} GiB`;
}

export function formatPercent(fraction) {
    return `${(100 * fraction).toFixed(1)}%`;
}

// What is there at all does not read as nothing.
export function formatShare(fraction) {
    return fraction > 0 && fraction < 0.0005 ? "<0.1%" : formatPercent(fraction);
}

export function formatSignedPercent(fraction) {
    return `${fraction < 0 ? "−" : "+"}${formatPercent(Math.abs(fraction))}`;
}

// 1.5M
export function formatCompact(value) {
    return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 4 });
}

export function rankOrderIfUnusual(order) {
    return order === "tp-cp-dp-pp" ? null : order;
}

// 0 where there is no whole, as for a step that takes no time.
export function shareOf(part, whole) {
    return whole > 0 ? part / whole : 0;
}
