// The section of the pipeline's timeline.
import { kindLegend } from "./bars.js";
import { button, html, onWidth } from "./dom.js";
import { folderFile, outerLink } from "./files.js";
import { countOf, formatTime } from "./format.js";
import { aside, flagsCode, report, section } from "./shell.js";
import { activities, formatInstant, lanes } from "./timeline_data.js";
import { ZOOM_STEP, listenToTimeline } from "./timeline_input.js";
import { paintTimeline } from "./timeline_paint.js";
import { gapsOf, hasInsides } from "./timeline_slices.js";
import { sliceTable } from "./timeline_table.js";
import { gutterOf, viewport } from "./timeline_view.js";

const allItems = lanes.flatMap((lane) => lane.items);

function viewText({ from, to }) {
    if (from === 0 && to >= report.step_us) return `The whole step, ${formatTime(report.step_us)}`;
    const instant = (time) => formatInstant(time, (to - from) / 100, to);
    return `${formatTime(to - from)}, from ${instant(from)} to ${instant(to)}`;
}

function timelineCaveats() {
    const stageCount = report.stages.length;
    const caveats = [
        lanes.length < stageCount &&
            `These are ${lanes.length} of ${countOf(stageCount, "stage")}, evenly spaced.`,
        allItems.some((item) => item.passCount) &&
            "There are too many passes to keep them all. Each stage's first and last are here; " +
            "those between are merged into blocks, stacked by the time that they take.",
        !hasInsides && "The step has too many operations to show those inside its passes.",
        hasInsides && lanes.some((lane) => gapsOf(lane).length > 0) &&
            "The rows and collectives of some passes are left out, and hatched.",
    ].filter(Boolean);
    return caveats.length > 0 && aside(caveats.join(" "));
}

function timelineHelp() {
    return html("p", { class: "aside screen-only" },
        html("span", { class: "for-touch" }, "Two fingers zoom, and one moves. "),
        html("span", { class: "for-mouse" }, "Ctrl and the wheel zoom, and dragging moves. " +
            "Keys: arrows go from one to the next, Enter opens a pass, and +, − and 0 zoom. "),
        "To see inside all stages at once, open ", folderFile("trace.json"), " in ",
        outerLink("Perfetto", "https://ui.perfetto.dev"), "; ", flagsCode("--trace-size"),
        " sets how much it holds.");
}

export function timelineSection() {
    if (allItems.length === 0 || report.step_us === 0) return null;
    const canvas = html("canvas", {
        role: "img",
        "aria-label": "What each stage does when; arrow keys read it, Enter opens a pass",
    });
    const readout = html("span", { class: "aside", role: "status" });
    const slices = sliceTable();
    const paint = () => port.view.width > gutterOf(port.view) && paintTimeline(canvas, port.view);
    const port = viewport((view) => {
        readout.textContent = viewText(view);
        slices.show(view);
        paint();
    });
    const figure = html("figure", { class: "chart" }, canvas);
    onWidth(figure, port.resize);
    addEventListener("repaint", paint);
    listenToTimeline(canvas, port, paint);
    const used = new Set(allItems.flatMap((item) => item.parts.map((part) => part.kind)));
    const waiting = { name: "waiting for another stage", colour: "--faint" };
    return section("timeline", "Timeline",
        (hasInsides ? "Click or tap a pass to see its rows and collectives. " : "") +
            `A number is a micro-batch.${report.job.chunks > 1 ? " Odd chunks are fainter." : ""}`,
        html("div", { class: "controls" }, readout,
            button("Zoom in", () => port.zoom(ZOOM_STEP), { id: "zoom-in" }),
            button("Zoom out", () => port.zoom(1 / ZOOM_STEP), { id: "zoom-out" }),
            button("Whole step", port.reset, { id: "zoom-reset" })),
        figure,
        kindLegend([...activities.filter((kind) => used.has(kind)), waiting]),
        slices.node,
        timelineCaveats(),
        timelineHelp());
}
