// What a table's cells say, and the box and the menus that pick rows by that.
import { html, isGiven, replaceContent } from "./dom.js";
import { formatCount } from "./format.js";

const textOrder = new Intl.Collator("en", { numeric: true });

export function orderOf(column) {
    return column.isText ? textOrder.compare : (a, b) => a - b;
}

export function cellContent(column, row) {
    if (column.draw) return column.draw(row);
    const value = column.value(row);
    if (!isGiven(value)) return "";
    return (column.format || (column.isText ? String : formatCount))(value, row);
}

function cellText(column, row) {
    const content = cellContent(column, row);
    return content instanceof Node ? content.textContent : String(content);
}

// Its first option picks all rows, and each other those with one value.
function columnMenu(column, change) {
    const select = html("select", { change, "data-column": column.title });
    const node = html("label", {}, `${column.title} `, select);
    let examples = [];
    const picked = () => examples[select.selectedIndex - 1];
    return {
        node,
        picked,
        matches: (row) => !picked() || column.value(row) === column.value(picked()),
        offer(rows) {
            const kept = picked();
            const byValue = new Map([...rows, ...(kept ? [kept] : [])]
                .filter((row) => isGiven(column.value(row)))
                .map((row) => [column.value(row), row]));
            examples = [...byValue.keys()].sort(orderOf(column)).map((value) => byValue.get(value));
            replaceContent(select, html("option", {}, "all"),
                examples.map((row) => html("option", {}, cellText(column, row))));
            select.selectedIndex = examples.indexOf(kept) + 1;
            node.hidden = examples.length < 2 && !kept;
        },
    };
}

// A row passes if it has the value of each menu, and each word of the box in some cell.
export function tableFilter(label, columns, change) {
    const box = html("input", {
        type: "search", placeholder: "Filter", "aria-label": `Filter: ${label}`, input: change,
    });
    const menus = columns.filter((column) => column.hasMenu)
        .map((column) => columnMenu(column, change));
    const texts = new WeakMap();
    const textOf = (row) => {
        if (!texts.has(row)) {
            texts.set(row, columns.filter((column) => !column.draw)
                .map((column) => cellText(column, row)).join(" ").toLowerCase());
        }
        return texts.get(row);
    };
    return {
        node: html("div", { class: "controls filter screen-only" }, box,
            menus.map((each) => each.node)),
        isInUse: () => box.value !== "" || menus.some((each) => each.picked()),
        offer: (rows) => menus.forEach((each) => each.offer(rows)),
        apply(rows) {
            const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
            return rows.filter((row) => menus.every((each) => each.matches(row)) &&
                words.every((word) => textOf(row).includes(word)));
        },
    };
}
