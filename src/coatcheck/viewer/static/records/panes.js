// The whole bodies, in two panes that wrap, find and copy.

import { button, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { action } from "../shell/states.js";
import { centre, marked, sideHeadings } from "./sides.js";

const BLOCK_CHARACTERS = 8000;
const MOST_MATCHES = 1000;
const COPIED_MILLISECONDS = 1500;

/** @typedef {{find: string, wraps: boolean}} Reading What outlasts a redrawing of the record. */

/** @param {Api.Comparison} comparison @param {Reading} reading */
export function panes({ record, before, after }, reading) {
  const masks = record.direction === "mask";
  const headings = sideHeadings(record);
  const bodies = [before, after].map((segments, side) =>
    segments ? h("pre", { tabindex: 0 }, blocks(segments, masks === Boolean(side), record)) : null,
  );
  const absent = record.status === "blocked" ? t("Nothing: it was blocked.") : t("No body was kept.");
  const columns = bodies.map((body, side) =>
    h(
      "div",
      { class: "pane" },
      h("header", {}, headings[side], body && copyButton(body)),
      body ?? h("p", { class: "absent" }, absent),
    ),
  );
  const both = h("div", { class: "panes card" }, columns);
  const setWrap = (/** @type {boolean} */ wraps) => {
    reading.wraps = both.classList.toggle("wrapped", wraps);
    wrap.ariaPressed = `${wraps}`;
  };
  const wrap = button(t("Wrap"), () => setWrap(!reading.wraps), { "data-key": "wrap" });
  setWrap(reading.wraps);
  const title =
    record.source === "request" ? t("The provider-shaped body, captured just before sending") : t("In full");
  const finding = finder(
    bodies.filter((body) => body !== null),
    reading,
  );
  return h("section", {}, h("header", { class: "heading" }, h("h3", {}, title), finding, wrap), both);
}

/** The browser lays out only the blocks in view, which keeps a body of megabytes quick. @param {Segment[]} segments @param {boolean} isFar @param {Api.Record} record */
function blocks(segments, isFar, record) {
  const all = [h("div")];
  let length = 0;
  for (const segment of segments) {
    for (const piece of typeof segment === "string" ? segment.split(/(?<=\n)/) : [segment]) {
      all[all.length - 1].append(marked(piece, isFar, record));
      length += piece.length;
      if (length > BLOCK_CHARACTERS && typeof piece === "string" && piece.endsWith("\n")) {
        all.push(h("div", { class: "lazy" }));
        length = 0;
      }
    }
  }
  for (const block of all) block.normalize();
  return all;
}

/** @param {HTMLElement} body */
function copyButton(body) {
  const copy = async () => {
    await navigator.clipboard.writeText(body.textContent);
    element.textContent = t("Copied");
    setTimeout(() => element.replaceChildren(t("Copy")), COPIED_MILLISECONDS);
  };
  const element = action(t("Copy"), copy, { class: "quiet" });
  return element;
}

/** Enter goes to the next match, and with Shift to the one before. @param {HTMLElement[]} bodies @param {Reading} reading */
function finder(bodies, reading) {
  /** @type {Range[]} */
  let found = [];
  let current = 0;
  const count = h("output", { class: "count" });
  const go = (/** @type {number} */ step) => {
    current = (current + step + found.length) % found.length || 0;
    const total = found.length + (found.length >= MOST_MATCHES ? "+" : "");
    count.value = found.length ? `${current + 1} / ${total}` : input.value && t("No match");
    CSS.highlights.set("found", new Highlight(...found));
    CSS.highlights.set("current", new Highlight(...found.slice(current, current + 1)));
    const pane = found[current]?.startContainer.parentElement?.closest("pre");
    if (pane) centre(pane, found[current]);
  };
  const find = () => {
    reading.find = input.value;
    found = input.value ? bodies.flatMap((body) => matches(body, input.value)) : [];
    go(-current);
  };
  const input = h("input", {
    type: "search",
    placeholder: t("Find"),
    "aria-label": t("Find"),
    value: reading.find,
    "data-key": "find",
    oninput: find,
    onkeydown: (event) => event.key === "Enter" && go(event.shiftKey ? -1 : 1),
  });
  // Once the panes are in the page.
  if (reading.find) queueMicrotask(find);
  return [count, input];
}

/** A match may run into or out of a hit's mark. @param {HTMLElement} body @param {string} text */
function matches(body, text) {
  const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
  let node = /** @type {Text} */ (walker.nextNode());
  let passed = 0;
  /** @param {number} offset @returns {[Text, number]} */
  const place = (offset) => {
    for (; offset > passed + node.length; node = /** @type {Text} */ (walker.nextNode())) passed += node.length;
    return [node, offset - passed];
  };
  const ranges = [];
  for (const match of body.textContent.matchAll(new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"))) {
    const range = new Range();
    range.setStart(...place(match.index));
    range.setEnd(...place(match.index + match[0].length));
    if (ranges.push(range) >= MOST_MATCHES) break;
  }
  return ranges;
}
