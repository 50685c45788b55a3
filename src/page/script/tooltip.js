// The page's one tooltip. A tip is {title, rows}, with rows as pairs() takes them.
import { html, pairs, replaceContent } from "./dom.js";

const tooltip = document.getElementById("tooltip");
const TOOLTIP_GAP = 14;

// Beside a point of the window, on whichever side has room.
function showTip(tip, x, y) {
    replaceContent(tooltip, html("b", {}, tip.title), pairs(tip.rows));
    tooltip.hidden = false;
    const place = (at, size, room) => Math.max(0, Math.min(room - size,
        at + TOOLTIP_GAP + size > room ? at - TOOLTIP_GAP - size : at + TOOLTIP_GAP));
    const { clientWidth, clientHeight } = document.documentElement;
    tooltip.style.left = `${scrollX + place(x, tooltip.offsetWidth, clientWidth)}px`;
    tooltip.style.top = `${scrollY + place(y, tooltip.offsetHeight, clientHeight)}px`;
}

const KEY_STEPS = {
    ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity,
};

// The index to which an arrow key, Home or End leads from `index`, or from null, among `count`.
export function indexAfterKey(index, key, count) {
    if (count === 0) return null;
    return Math.min(Math.max((index === null ? -1 : index) + KEY_STEPS[key], 0), count - 1);
}

// Lets the mouse, a finger and the keyboard visit the items of a chart. Null stands for none.
//   find(x, y)          the item at a point of the node
//   afterKey(item, key) the item that a key leads to
//   visit(item)         marks it, and returns {tip, x, y}; with null it takes the mark away
// Returns the function that goes to an item.
export function explore(node, { find, visit, afterKey }) {
    let current = null;
    let followsPointer = false;
    const go = (item) => {
        // The tooltip may be another chart's by now.
        if (item === null && current === null) return;
        current = item;
        const found = visit(item);
        const box = node.getBoundingClientRect();
        if (item === null) tooltip.hidden = true;
        else showTip(found.tip, box.left + found.x, box.top + found.y);
    };
    const point = (event) => {
        const box = node.getBoundingClientRect();
        // A finger leaves as it is lifted, and its tip must stay.
        followsPointer = event.pointerType !== "touch";
        go(find(event.clientX - box.left, event.clientY - box.top));
    };
    node.tabIndex = 0;
    node.addEventListener("pointermove", (event) => event.pointerType !== "touch" && point(event));
    node.addEventListener("pointerup", (event) => event.pointerType === "touch" && point(event));
    node.addEventListener("pointerleave", () => followsPointer && go(null));
    addEventListener("pointerdown", (event) => node.contains(event.target) || go(null));
    node.addEventListener("blur", () => go(null));
    node.addEventListener("keydown", (event) => {
        if (event.key === "Escape") go(null);
        if (!KEY_STEPS[event.key] || event.altKey) return;
        event.preventDefault();
        followsPointer = false;
        go(afterKey(current, event.key));
    });
    return go;
}
