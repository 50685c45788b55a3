// Building the page. Strings become text nodes, so nothing that a user wrote is ever markup.

function fillNode(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") node.addEventListener(name, value);
        // The page's policy forbids the style attribute, but not this.
        else if (name === "style") Object.assign(node.style, value);
        else if (value === true) node.setAttribute(name, "");
        else if (value !== false && isGiven(value)) node.setAttribute(name, value);
    }
    return replaceContent(node, children);
}

export function isGiven(value) {
    return value !== null && value !== undefined;
}

// Lists are flattened, and false, null and undefined are left out.
export function replaceContent(node, ...children) {
    node.textContent = "";
    for (const child of children.flat(Infinity)) {
        if (child !== false && isGiven(child)) node.append(child);
    }
    return node;
}

// An attribute whose value is a function listens for the event of that name.
export function html(tag, attributes = {}, ...children) {
    return fillNode(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    return fillNode(node, attributes, children);
}

export function button(text, click, attributes = {}) {
    return html("button", { type: "button", click, ...attributes }, text);
}

// `make(key)`, worked out once for each key.
export function remembered(make) {
    const made = new Map();
    return (key) => (made.has(key) ? made : made.set(key, make(key))).get(key);
}

// A labelled menu; `choose` gets the index of the option.
export function menu(label, options, choose) {
    const select = html("select", { change: () => choose(select.selectedIndex) },
        options.map((option) => html("option", {}, option)));
    return html("label", {}, `${label} `, select);
}

// `rows` are [name, value]; those that are false or have no value are left out.
export function pairs(rows) {
    return html("dl", { class: "pairs" }, rows
        .filter((row) => row && isGiven(row[1]))
        .map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))));
}

// Calls `draw` with the node's width once it is on the page, and whenever that changes.
export function onWidth(node, draw) {
    let drawnWidth = 0;
    const update = () => {
        if (node.clientWidth === drawnWidth || node.clientWidth === 0) return;
        drawnWidth = node.clientWidth;
        draw(drawnWidth);
    };
    queueMicrotask(update);
    new ResizeObserver(() => requestAnimationFrame(update)).observe(node);
}
