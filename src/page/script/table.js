// A table that sorts by any column, and shows its rows a page at a time.
import { button, html, isGiven, replaceContent } from "./dom.js";
import { formatCount } from "./format.js";

const textOrder = new Intl.Collator("en", { numeric: true });

// Rows without a value come last in both directions.
function sortedRows(rows, column, direction) {
    const compare = column.isText ? textOrder.compare : (a, b) => a - b;
    return rows.slice().sort((first, second) => {
        const [a, b] = [column.value(first), column.value(second)];
        if (isGiven(a) && isGiven(b)) return direction * compare(a, b);
        return Number(isGiven(b)) - Number(isGiven(a));
    });
}

function cellClass(column) {
    if (column.draw) return "wide";
    if (column.wraps) return "wraps";
    return column.isText ? null : "number";
}

function cellAttributes(column) {
    return { class: cellClass(column), "data-column": column.title };
}

function cellContent(column, row) {
    if (column.draw) return column.draw(row);
    const value = column.value(row);
    if (!isGiven(value)) return "";
    return (column.format || (column.isText ? String : formatCount))(value, row);
}

function makeChoosable(line, choose) {
    line.tabIndex = 0;
    line.addEventListener("click", choose);
    line.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        choose();
    });
}

// A column is {title, hint, value(row), format(value, row), isText, wraps, isHighFirst}, or
// {title, draw(row)} for a picture; false ones are left out. With `choose(row)`, one row is the
// chosen one, at first the top one.
export function table({ label, columns: wanted, rows, pageSize = 20, choose }) {
    const columns = wanted.filter(Boolean);
    const body = html("tbody");
    const pager = html("div", { class: "controls" });
    const position = html("span", { class: "aside", role: "status" });
    const density = columns.length > 16 ? "dense" : null;
    let ordered = rows;
    let first = 0;
    let chosen = rows[0];

    function lineOf(row) {
        const line = html("tr", { "aria-current": choose && row === chosen ? "true" : null },
            columns.map((column) =>
                html("td", cellAttributes(column), cellContent(column, row))));
        if (!choose) return line;
        makeChoosable(line, () => {
            chosen = row;
            for (const other of body.children) other.removeAttribute("aria-current");
            line.setAttribute("aria-current", "true");
            choose(row);
        });
        return line;
    }

    function showFrom(index) {
        if (index < 0 || index >= rows.length) return;
        first = index;
        const end = Math.min(first + pageSize, rows.length);
        replaceContent(body, ordered.slice(first, end).map(lineOf));
        position.textContent =
            `${formatCount(first + 1)} to ${formatCount(end)} of ${formatCount(rows.length)}`;
        pager.children[1].setAttribute("aria-disabled", first === 0);
        pager.children[2].setAttribute("aria-disabled", end === rows.length);
    }

    function headingOf(column) {
        const heading = html("th", { ...cellAttributes(column), scope: "col", title: column.hint });
        const sort = () => {
            const before = heading.getAttribute("aria-sort");
            const isDescending = before ? before === "ascending" : column.isHighFirst;
            for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
            heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
            ordered = sortedRows(rows, column, isDescending ? -1 : 1);
            showFrom(0);
        };
        return replaceContent(heading, column.draw ? column.title : button(column.title, sort));
    }

    pager.append(position, button("Previous", () => showFrom(first - pageSize)),
        button("Next", () => showFrom(first + pageSize)));
    showFrom(0);
    return html("div", { class: "stack" },
        html("div", { class: "scroller" }, html("table", { "aria-label": label, class: density },
            html("thead", {}, html("tr", {}, columns.map(headingOf))), body)),
        rows.length > pageSize && pager);
}
