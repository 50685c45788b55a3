// What the model is made of.
import { html } from "./dom.js";
import { countOf, formatCompact, formatPercent } from "./format.js";
import { aside, figures, report, section } from "./shell.js";

function towerState() {
    const { image_tokens: imageTokens, freeze_vision: isFrozen } = report.settings;
    if (imageTokens === 0) return "left out";
    return `${isFrozen ? "frozen" : "trained"}, for ${countOf(imageTokens, "token")}`;
}

// Only where the layers differ; the page cuts a very long pattern short.
function layerOrder() {
    const [mixers, mlps] = report.layer_pattern.split("/");
    const isAlike = (letters) => new Set(letters).size === 1;
    if (!mlps || mlps.length < mixers.length || (isAlike(mixers) && isAlike(mlps))) return false;
    return [
        html("pre", { class: "pattern" }, `Mixers  ${mixers}\nMLPs    ${mlps}`),
        aside("A letter for each layer, as in a model file's layer_pattern."),
    ];
}

export function modelSection() {
    if (!report.model) return false;
    const { parameters, active_parameters: active, vision_parameters: vision } = report;
    const depth = report.settings.mtp_layers;
    return section("model", "Model",
        `${countOf(report.model.layers, "layer")}: ${report.job.layers}` +
            (depth > 0 ? `; ${depth} more for multi-token prediction.` : "."),
        figures([
            { name: "Parameters", value: formatCompact(parameters) },
            active < parameters && {
                name: "Active",
                value: formatCompact(active),
                detail: `${formatPercent(active / parameters)}, for each token`,
            },
            vision > 0 && { name: "Vision", value: formatCompact(vision), detail: towerState() },
        ]),
        layerOrder());
}
