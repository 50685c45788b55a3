// The ranking: of all jobs together, or of each.
import { html, menu, replaceContent } from "./dom.js";
import { folderFile } from "./files.js";
import { countOf, formatCount } from "./format.js";
import { aside, leftOut, report, section } from "./shell.js";
import { layoutTable, ownJobs } from "./sweep_layouts.js";

const jobCount = report.scenarios.length + report.scenarios_left_out;
const rankedJobCount = new Set(report.results.map((layout) => layout.scenario)).size;

function togetherView() {
    return [
        rankedJobCount < jobCount && aside("These layouts are from " +
            `${formatCount(rankedJobCount)} of the ${countOf(jobCount, "job")}, ` +
            "as no other has one that is as good."),
        layoutTable("Ranking", report.results),
        leftOut(report, "results", "layout", "layouts.csv"),
    ];
}

// All first places, then all second ones, so that each job is on the table's first page.
function eachJobView() {
    const rankings = ownJobs.map((job) => job.results);
    const layouts = rankings.flatMap((ranking) => ranking.map((layout, rank) => ({ layout, rank })))
        .sort((a, b) => a.rank - b.rank).map(({ layout }) => layout);
    const isCut = ownJobs.length < jobCount || ownJobs.some((job) => job.results_left_out > 0);
    return [
        layoutTable("Ranking", layouts, { rankings }),
        isCut && aside(`This page holds ${countOf(layouts.length, "layout")} of the best ` +
            `${countOf(ownJobs.length, "job")}. All are in `, folderFile("jobs.csv"), "."),
    ];
}

export function rankingSection() {
    const views = [
        { name: "all jobs together", make: togetherView },
        { name: "each job on its own", make: eachJobView },
    ];
    const hasOwnJobs = ownJobs.length > 1;
    // More GPUs are nearly always faster, so that one job can fill the whole ranking.
    if (hasOwnJobs && rankedJobCount < jobCount) views.reverse();
    const content = html("div", { class: "stack" }, views[0].make());
    return section("ranking", "Ranking", "A heading sorts the table. A row gives its command.",
        hasOwnJobs && html("div", { class: "controls" }, menu("Rank", views.map(({ name }) => name),
            (index) => replaceContent(content, views[index].make()))),
        content);
}
