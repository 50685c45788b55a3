// The calls that did not end, and where their ranks stood.
import { columnOf, textColumn } from "./compare_agreement.js";
import { html } from "./dom.js";
import { leftOut, report, section, titled } from "./shell.js";
import { table } from "./table.js";

const STANCES = [
    "not_called", "other_call", "exited", "silent", "queued", "elsewhere", "finished", "no_file",
    "entered",
];
const SHOWN_CAUSES = 5;

function causeList(hang) {
    return titled(hang.hang.split(": rank")[0], html("ul", {},
        STANCES.filter((key) => hang[key]).map((key) => html("li", {}, hang[key].text))));
}

export function hangsSection() {
    const rows = report.hangs;
    return rows.length > 0 && section("hangs", "Hang",
        "A consequence waits only because its ranks are held in another call.",
        rows.filter((row) => row.cause === null).slice(0, SHOWN_CAUSES).map(causeList),
        rows.length > 1 && table({
            label: "Calls that did not end",
            rows,
            pageSize: 10,
            columns: [
                textColumn(rows, "Verdict", "verdict", { hasMenu: true }),
                textColumn(rows, "Collective", "collective"),
                columnOf(rows, "Call", "call"),
                textColumn(rows, "What happened", "hang", { wraps: true }),
            ],
        }),
        leftOut(report, "hangs", "call", "summary.json"));
}
