// A table that sorts by any column, filters its rows, and shows them a page at a time.
import { button, html, isGiven, replaceContent } from "./dom.js";
import { formatCount } from "./format.js";
import { cellContent, orderOf, tableFilter } from "./table_filter.js";

const narrowScreen = matchMedia("(max-width: 640px)");

// Rows without a value come last in both directions.
function sortedRows(rows, column, direction) {
    const valueOf = column.sortValue || column.value;
    return rows.slice().sort((first, second) => {
        const [a, b] = [valueOf(first), valueOf(second)];
        if (isGiven(a) && isGiven(b)) return direction * orderOf(column)(a, b);
        return Number(isGiven(b)) - Number(isGiven(a));
    });
}

// A phone shows about three columns, so those that matter come first, and pictures go.
function columnsInOrder(columns) {
    if (!narrowScreen.matches) return columns;
    const worded = columns.filter((column) => !column.draw);
    return [...worded.filter((column) => column.isKey), ...worded.filter(({ isKey }) => !isKey)];
}

function cellClass(column) {
    if (column.draw) return "wide";
    if (column.wraps) return "wraps";
    return column.isText ? null : "number";
}

function cellAttributes(column) {
    return { class: cellClass(column), "data-column": column.title };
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

// `sortBy(column, direction)` is told of each click.
function sortingHeading(column, sortBy) {
    const heading = html("th", { ...cellAttributes(column), scope: "col", title: column.hint });
    const sort = () => {
        const before = heading.getAttribute("aria-sort");
        const isDescending = before ? before === "ascending" : column.isHighFirst;
        for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
        heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
        sortBy(column, isDescending ? -1 : 1);
    };
    return replaceContent(heading, column.draw ? column.title : button(column.title, sort));
}

function positionText(first, end, matching, all) {
    if (matching === 0) return all === 0 ? "No rows" : `None of ${formatCount(all)} rows matches`;
    return `${formatCount(first + 1)} to ${formatCount(end)} of ${formatCount(matching)}` +
        (matching < all ? ` that match, of ${formatCount(all)}` : "");
}

// A table whose rows can be replaced, which keeps its order and its filter: {node, setRows(rows)}.
// Its options are those of table().
export function liveTable({ label, columns: wanted, pageSize = 20, choose }) {
    const columns = wanted.filter(Boolean);
    const state = { rows: [], matching: [], first: 0, sort: (rows) => rows, chosen: null };
    const [head, body] = [html("tr"), html("tbody")];
    const position = html("span", { class: "aside", role: "status" });
    const previous = button("Previous", () => showFrom(state.first - pageSize));
    const next = button("Next", () => showFrom(state.first + pageSize));
    const pager = html("div", { class: "controls pager" }, position, previous, next);
    const filter = tableFilter(label, columns, refresh);
    const headings = new Map(columns.map((column) => [column, sortingHeading(column, sortBy)]));

    function lineOf(row) {
        const line = html("tr", { "aria-current": choose && row === state.chosen ? "true" : null },
            columnsInOrder(columns).map((column) =>
                html("td", cellAttributes(column), cellContent(column, row))));
        if (!choose) return line;
        makeChoosable(line, () => {
            state.chosen = row;
            for (const other of body.children) other.removeAttribute("aria-current");
            line.setAttribute("aria-current", "true");
            choose(row);
        });
        return line;
    }

    function showFrom(first) {
        const { matching, rows } = state;
        if (first < 0 || first >= Math.max(matching.length, 1)) return;
        state.first = first;
        const end = Math.min(first + pageSize, matching.length);
        replaceContent(body, matching.slice(first, end).map(lineOf));
        position.textContent = positionText(first, end, matching.length, rows.length);
        previous.setAttribute("aria-disabled", first === 0);
        next.setAttribute("aria-disabled", end === matching.length);
    }

    function refresh() {
        state.matching = state.sort(filter.apply(state.rows));
        showFrom(0);
    }

    function sortBy(column, direction) {
        state.sort = (rows) => sortedRows(rows, column, direction);
        refresh();
    }

    function arrange() {
        replaceContent(head, columnsInOrder(columns).map((column) => headings.get(column)));
        showFrom(state.first);
    }

    function setRows(rows) {
        Object.assign(state, { rows, chosen: rows[0] });
        filter.offer(rows);
        pager.hidden = filter.node.hidden = rows.length <= pageSize && !filter.isInUse();
        refresh();
    }

    narrowScreen.addEventListener("change", arrange);
    arrange();
    const attributes = { "aria-label": label, class: columns.length > 16 ? "dense" : null };
    const grid = html("table", attributes, html("thead", {}, head), body);
    const node = html("div", { class: "stack" },
        filter.node, html("div", { class: "scroller" }, grid), pager);
    return { node, setRows };
}

// A column is {title, hint, value(row), format(value, row), isText, wraps, isHighFirst}, or
// {title, draw(row)} for a picture; false ones are left out. It may also have
//   sortValue(row)  what it is sorted by, if not its value
//   hasMenu         the filter offers its values
//   isKey           it comes first on a phone
// With `choose(row)`, one row is the chosen one, at first the top one.
export function table({ rows, ...options }) {
    const { node, setRows } = liveTable(options);
    setRows(rows);
    return node;
}
