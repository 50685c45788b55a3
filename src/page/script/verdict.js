// How far a prediction can be trusted, in the same words on every page.
import { html } from "./dom.js";
import { formatTime } from "./format.js";
import { report, warning } from "./shell.js";

export function notModelledWarning() {
    const { not_modelled: parts, not_modelled_left_out: others } = report;
    const more = others > 0 ? `, and ${others} more` : "";
    return parts.length > 0 &&
        warning(`Not simulated, though it may change the cost: ${parts.join(", ")}${more}.`);
}

// `remark` goes on from the range's own sentence.
export function rangeNotice({ low, high }, caveat, remark) {
    return html("div", { id: "range", class: "stack" },
        html("p", {},
            `Four in five real runs like this one take ${formatTime(low)} to ${formatTime(high)}.`,
            remark),
        Boolean(caveat) && warning(`${caveat}.`));
}
