// What every page has: its data, the answer, sections, notes, settings and the theme.
import { button, html, isGiven, pairs } from "./dom.js";
import { folderFile, sectionLink } from "./files.js";
import { countOf, formatCount } from "./format.js";

export const report = JSON.parse(document.getElementById("data").textContent);

const COPIED_MS = 2000;

// The first thing on the page. `subject` also names the browser's tab.
export function answer(headline, subject, ...content) {
    document.title = `${headline}: ${subject}`;
    return html("section", { id: "answer" },
        html("h1", {}, headline), html("p", { class: "lead" }, subject), content);
}

// `id` is also its word in the page's menu.
export function section(id, title, lead, ...content) {
    return html("section", { id, "aria-label": title },
        html("h2", {}, title), lead ? html("p", { class: "lead" }, lead) : null, content);
}

// Headline figures, each {name, value, detail, isAlarm}; false ones are left out.
export function figures(items) {
    return html("dl", { class: "figures" }, items.filter(Boolean).map((item) =>
        html("div", { class: item.isAlarm ? "alarm" : null },
            html("dt", {}, item.name),
            html("dd", {}, item.value, item.detail ? html("small", {}, item.detail) : null))));
}

export function warning(text) {
    return html("p", { class: "warning" }, text);
}

export function aside(...content) {
    return html("p", { class: "aside" }, content);
}

export function titled(title, ...content) {
    return html("div", { class: "stack" }, html("h3", {}, title), content);
}

// Side by side where there is room.
export function beside(...parts) {
    return html("div", { class: "beside" }, parts);
}

// Says what page_keep_first() has cut from the list `key`, if anything.
export function leftOut(parent, key, noun, where) {
    const count = parent[`${key}_left_out`];
    return count > 0 && aside(`This page holds the first ${formatCount(parent[key].length)} of ` +
        `${countOf(parent[key].length + count, noun)}. All are in `, folderFile(where), ".");
}

// A line must not break at a flag's hyphen.
export function flagsCode(text) {
    return html("code", {}, text.split(/(--[\w-]{1,40})/)
        .map((piece, index) => (index % 2 ? html("span", {}, piece) : piece)));
}

export function copyable(text) {
    const code = flagsCode(text);
    const ready = () => (copy.textContent = "Copy");
    const copy = button("Copy", () => {
        getSelection().selectAllChildren(code);
        // navigator.clipboard is refused in a notebook's frame, and on plain HTTP.
        copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
        setTimeout(ready, COPIED_MS);
    }, { blur: ready, "aria-live": "polite" });
    return html("div", { class: "command" }, code, copy);
}

export function notesSection() {
    const notes = report.notes || [];
    return notes.length > 0 && section("notes", "Notes", null,
        html("ul", {}, notes.map((note) => html("li", {}, note))),
        leftOut(report, "notes", "note", "summary.json"));
}

// An object's plain members, folded away under a title.
export function settingsList(title, values) {
    const isPlain = (value) => typeof value !== "object" || (Array.isArray(value) && value.length);
    const rows = Object.entries(values)
        .filter(([, value]) => isGiven(value) && isPlain(value))
        .filter(([name, value]) => !name.endsWith("_left_out") || value > 0)
        .map(([name, value]) => [name, [value].flat().join(", ")]);
    return html("details", {}, html("summary", {}, title), pairs(rows));
}

// A canvas does not follow the style sheet, so it listens for "repaint" on the window.
function followTheme() {
    const toggle = document.getElementById("theme");
    const root = document.documentElement;
    const repaint = () => dispatchEvent(new Event("repaint"));
    const setDark = (isDark) => {
        root.dataset.theme = isDark ? "dark" : "light";
        toggle.textContent = isDark ? "Light" : "Dark";
        toggle.setAttribute("aria-label", `${toggle.textContent} theme`);
        repaint();
    };
    const system = matchMedia("(prefers-color-scheme: dark)");
    system.addEventListener("change", () => setDark(system.matches));
    toggle.addEventListener("click", () => setDark(root.dataset.theme !== "dark"));
    setDark(system.matches);

    addEventListener("beforeprint", () => {
        const wasDark = root.dataset.theme === "dark";
        const folded = document.querySelectorAll("details:not([open])");
        const setPrinting = (isPrinting) => {
            setDark(wasDark && !isPrinting);
            for (const details of folded) details.open = isPrinting;
        };
        setPrinting(true);
        addEventListener("afterprint", () => setPrinting(false), { once: true });
    });
}

// Puts the answer and the sections on the page; false ones are left out.
export function showPage(...parts) {
    const sections = parts.flat().filter(Boolean);
    const main = document.querySelector("main");
    main.append(...sections);
    if (report.texts_cut_at) {
        main.append(aside("To keep this file small, texts end after " +
            `${formatCount(report.texts_cut_at)} characters. They are whole in `,
        folderFile("summary.json"), "."));
    }
    document.querySelector("nav").append(...sections.slice(1).map(({ id }) =>
        sectionLink(id, id[0].toUpperCase() + id.slice(1).replace(/-/g, " "))));
    followTheme();
}
