// The network between the nodes: its tiers, and how busy their cables are.
import { bar, kindLegend } from "./bars.js";
import { html } from "./dom.js";
import { countOf, formatCount, formatDigits, formatShare, formatTime, shareOf } from "./format.js";
import { ofStep } from "./run_shares.js";
import { aside, beside, figures, report, section } from "./shell.js";
import { table } from "./table.js";

const MOST_BOXES = 32;
const MEAN = { name: "mean load", colour: "--series-0" };
const PEAK = { name: "busiest cable", colour: "--series-1" };

function boxes(label, count, kind) {
    return html("div", { class: `boxes ${kind}` },
        html("div", { "aria-hidden": "true" },
            Array.from({ length: Math.min(count, MOST_BOXES) }, () => html("span"))),
        label);
}

// The cables under a tier's switches, as wide as their rate and filled as far as their load.
function cables(tier, nicGBps) {
    const [mean, peak] = [tier.mean_utilisation, tier.peak_utilisation];
    const style = { width: `${100 * Math.min(shareOf(tier.GBps, nicGBps), 1)}%` };
    return html("div", { class: "cables", style },
        bar([{ kind: MEAN, value: mean }, { kind: PEAK, value: peak - mean }], Math.max(peak, 1),
            { isTall: true }));
}

function drawTiers(topDown) {
    const { hosts, tiers } = report.network;
    return html("figure", { class: "tiers" },
        kindLegend([MEAN, PEAK]),
        topDown.map((tier) => [
            boxes([html("b", {}, tier.name), `: ${countOf(tier.switches, "switch", "switches")}`],
                tier.switches, "switches"),
            cables(tier, tiers[0].GBps),
        ]),
        boxes(countOf(hosts, "host"), hosts, "hosts"));
}

function tiersTable(topDown) {
    const load = (title, key) =>
        ({ title, value: (tier) => tier[key], format: formatShare, isHighFirst: true });
    return table({
        label: "The tiers of the network",
        rows: topDown,
        columns: [
            { title: "Tier", isText: true, value: (tier) => tier.name },
            { title: "Cables", hint: "down from its switches", value: (tier) => tier.cables },
            {
                title: "GB/s",
                hint: "of all those cables, one way",
                value: (tier) => tier.GBps,
                format: (rate) => formatDigits(rate),
            },
            load("Mean", "mean_utilisation"),
            load("Busiest", "peak_utilisation"),
        ],
    });
}

export function networkSection() {
    const { network } = report;
    if (network.tiers.length === 0) return null;
    const topDown = network.tiers.slice().reverse();
    return section("network", "Network",
        "A cable's load is the share of the step that its traffic would take at the line rate.",
        figures([
            {
                name: `${network.cost_us < 0 ? "Saved" : "Cost"} against a full fat tree`,
                value: formatTime(Math.abs(network.cost_us)),
                detail: `${ofStep(Math.abs(network.cost_us))} of the step`,
            },
            Boolean(network.busiest_link) && {
                name: "Busiest link",
                value: formatShare(network.utilisation),
                detail: network.busiest_link,
            },
        ]),
        beside(drawTiers(topDown), html("div", { class: "stack" },
            tiersTable(topDown),
            aside("A band's width is the rate of its cables, up to that of all NICs. " +
                `A row shows at most ${formatCount(MOST_BOXES)} boxes.`))));
}
