// Links within the page and to the files beside it. In a notebook's frame the page has no address
// of its own and no neighbours, and may not open another.
import { html } from "./dom.js";

const hasFolder = ["file:", "http:", "https:"].includes(location.protocol);

export function folderFile(name) {
    return hasFolder ? html("a", { href: name }, name) : `the ${name} that --out writes`;
}

export function outerLink(text, url) {
    return hasFolder
        ? html("a", { href: url, target: "_blank", rel: "noreferrer" }, text) : `${text} (${url})`;
}

// A bare #id would count from the address of the notebook.
export function sectionLink(id, text) {
    return html("a", { href: `${location.href.split("#")[0]}#${id}` }, text);
}
