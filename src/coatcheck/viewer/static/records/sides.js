// A record's two sides, field by field.

import { whyMasked } from "../secrets/words.js";
import { h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { sideNames } from "./words.js";

/** @param {Segment} segment @param {boolean} isFar Whether it is on the provider's side. @param {Api.Record} record */
export function marked(segment, isFar, { hits, unmasked, verified }) {
  if (typeof segment === "string") return segment;
  const [text, number] = segment;
  if (number < 0) return h("span", { class: "gap", title: t("Unchanged text is left out") }, "⋯");
  const hit = hits[number] ?? unmasked[number - hits.length];
  const far = number >= hits.length ? "value unmasked" : verified ? "placeholder" : "placeholder unverified";
  const attributes = {
    "data-hit": number,
    "data-placeholder": hit.placeholder,
    title: whyMasked(hit.detector, hit.type),
  };
  return h("mark", { class: isFar ? far : "value", "data-note": t("not masked"), ...attributes }, text);
}

/** @param {Api.Record} record */
export function sideHeadings(record) {
  const masks = record.direction === "mask";
  return sideNames(record).map((name, side) => h("h4", { class: masks === Boolean(side) ? "far" : "near" }, name));
}

/** @param {Api.Record} record @param {Api.ComparedField[]} fields */
export function fieldTable(record, fields) {
  const masks = record.direction === "mask";
  const rows = fields.map(({ path, before, after }) =>
    h(
      "div",
      { class: "field" },
      h("div", { class: "path" }, path),
      h(
        "pre",
        {},
        before.map((segment) => marked(segment, !masks, record)),
      ),
      h(
        "pre",
        {},
        after.map((segment) => marked(segment, masks, record)),
      ),
    ),
  );
  return h("div", { class: "fields card" }, h("div", { class: "field heads" }, sideHeadings(record)), rows);
}

/** Pointing at a hit lights it up wherever it stands; choosing it also scrolls the panes to it. @param {HTMLElement} root */
export function linkHits(root) {
  /** @param {Event} event @param {string} state */
  const light = (event, state) => {
    const hit = /** @type {Element} */ (event.target).closest("[data-hit]")?.getAttribute("data-hit");
    if (!hit && state === "chosen") return [];
    for (const each of root.querySelectorAll(`.${state}`)) each.classList.remove(state);
    const linked = hit ? [...root.querySelectorAll(`[data-hit="${hit}"]`)] : [];
    for (const each of linked) each.classList.add(state);
    return linked;
  };
  root.addEventListener("pointerover", (event) => light(event, "pointed"));
  root.addEventListener("click", (event) => {
    for (const each of light(event, "chosen")) {
      const pane = each.closest(".pane pre");
      if (pane && !pane.contains(/** @type {Node} */ (event.target))) centre(pane, each);
    }
  });
  return root;
}

/** Scrolls the pane alone, not the page. @param {Element} pane @param {Element | Range} target */
export function centre(pane, target) {
  const [outer, inner] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  const isInView = inner.left >= outer.left && inner.right <= outer.right;
  pane.scrollBy(isInView ? 0 : inner.left - outer.left - outer.width / 3, inner.top - outer.top - outer.height / 2);
}
