// The page's one tooltip. A tip is {title, rows}, with rows as pairs() takes them.
import { html, pairs, replaceContent } from "./dom.js";

const tooltip = document.getElementById("tooltip");
const TOOLTIP_GAP = 14;

// Beside a point of the window, on whichever side has room.
function showTip(tip, x, y) {
    replaceContent(tooltip, html("b", {}, tip.title), pairs(tip.rows));
    tooltip.hidden = false;
    const place = (at, size, room) =>
        Math.max(0, at + TOOLTIP_GAP + size > room ? at - TOOLTIP_GAP - size : at + TOOLTIP_GAP);
    const { clientWidth, clientHeight } = document.documentElement;
    tooltip.style.left = `${scrollX + place(x, tooltip.offsetWidth, clientWidth)}px`;
    tooltip.style.top = `${scrollY + place(y, tooltip.offsetHeight, clientHeight)}px`;
}

// The step that an arrow key, Home or End takes through a list; undefined for other keys.
function keyStep(event) {
    const steps = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
    return { ...steps, Home: -Infinity, End: Infinity }[event.key];
}

// Lets the pointer and the keyboard visit the items of a chart.
//   count()      how many there are
//   find(x, y)   the index of the item at a point of the node, or -1
//   visit(index) marks it, and returns {tip, x, y}; with -1 it takes the mark away
//   afterKey(index, key) the index that a key leads to, if the items are not one row
export function explore(node, { count, find, visit, afterKey }) {
    let current = -1;
    let followsPointer = false;
    const go = (index) => {
        // The tooltip may be another chart's by now.
        if (index < 0 && current < 0) return;
        current = index;
        const found = visit(index);
        const box = node.getBoundingClientRect();
        if (index < 0) tooltip.hidden = true;
        else showTip(found.tip, box.left + found.x, box.top + found.y);
    };
    node.tabIndex = 0;
    node.addEventListener("pointermove", (event) => {
        const box = node.getBoundingClientRect();
        followsPointer = true;
        go(find(event.clientX - box.left, event.clientY - box.top));
    });
    node.addEventListener("pointerleave", () => followsPointer && go(-1));
    node.addEventListener("blur", () => go(-1));
    node.addEventListener("keydown", (event) => {
        if (event.key === "Escape") go(-1);
        if (!keyStep(event) || event.altKey || count() === 0) return;
        event.preventDefault();
        followsPointer = false;
        if (afterKey) go(afterKey(current, event.key));
        else go(Math.min(Math.max(current + keyStep(event), 0), count() - 1));
    });
}
