// How far a prediction can be trusted, in the same words on every page.
import { formatTime } from "./format.js";
import { report, warning } from "./shell.js";

export function notModelledWarning() {
    const { not_modelled: parts, not_modelled_left_out: others } = report;
    const more = others > 0 ? `, and ${others} more` : "";
    return parts.length > 0 &&
        warning(`Not simulated, though it may change the cost: ${parts.join(", ")}${more}.`);
}

export function rangeSentence({ low, high }) {
    return `Four in five real runs like this one take ${formatTime(low)} to ${formatTime(high)}.`;
}
