// What the pages with a list beside a detail share: filters, rows and paging.

import { setup } from "./api.js";
import { fill, h } from "./dom.js";
import { lastName } from "./format.js";
import { t } from "./i18n.js";
import { currentRoute, here } from "./route.js";

export const PAGE_SIZE = 50;

const TYPING_MILLISECONDS = 250;

/** A filter starts the list again, and lets it choose what is open. @param {Params} changes */
export function filterBy(changes) {
  location.hash = filtered(changes);
}

/** @param {Params} changes */
function filtered(changes) {
  return here({ ...changes, offset: null, entry: null }, "");
}

/**
 * A menu bound to a parameter of the address.
 * @param {string} name @param {string} label @param {string} all @param {() => string[][]} options Values and labels.
 */
export function filter(name, label, all, options) {
  const node = h("select", { "aria-label": label, onchange: (event) => filterBy({ [name]: event.target.value }) });
  let offered = "";
  const sync = () => {
    const value = currentRoute().params[name] ?? "";
    const choices = [["", all], ...options()];
    if (!choices.some(([each]) => each === value)) choices.push([value, value]);
    // Rebuilding would close the menu under the user's hand.
    if (offered !== JSON.stringify(choices))
      fill(
        node,
        choices.map(([value, text]) => h("option", { value }, text)),
      );
    offered = JSON.stringify(choices);
    node.value = value;
    node.classList.toggle("set", Boolean(value));
  };
  return { node, sync };
}

/**
 * Binds a box to a parameter of the address. All that is typed in one go is one step in the browser's history.
 * @param {string} name @param {HTMLInputElement} input
 */
function typedFilter(name, input) {
  /** @type {string | null} */
  let typed = null;
  const given = () => currentRoute().params[name] ?? "";
  input.addEventListener("blur", () => {
    typed = null;
  });
  const apply = () => {
    const value = input.value.trim();
    if (value === given()) return;
    if (typed === given()) location.replace(filtered({ [name]: value }));
    else filterBy({ [name]: value });
    typed = value;
  };
  const sync = () => {
    if (typed !== given() && input.value.trim() !== given()) input.value = given();
  };
  return { apply, sync };
}

/** A box bound to the address's `q`. @param {string} label @param {AbortSignal} closed */
export function searchBox(label, closed) {
  let timer = 0;
  const search = () => {
    timer = 0;
    if (!closed.aborted) bound.apply();
  };
  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_MILLISECONDS);
  };
  const node = h("input", { type: "search", placeholder: label, "aria-label": label, maxlength: 2000, oninput });
  const bound = typedFilter("q", node);
  return { node, sync: () => timer || bound.sync() };
}

/** @param {string} name @param {string} label */
export function dateBox(name, label) {
  // While a year is typed, the box holds the year 2, then 20, then 202.
  const isUnfinished = () => !input.validity.valid && document.activeElement === input;
  const onchange = () => isUnfinished() || bound.apply();
  /** @type {HTMLInputElement} */
  const input = h("input", { type: "date", min: "1970-01-01", max: "9999-12-31", onchange });
  const bound = typedFilter(name, input);
  const sync = () => {
    if (!isUnfinished()) bound.sync();
    input.classList.toggle("set", Boolean(input.value));
  };
  return { node: h("label", {}, h("span", {}, label), input), sync };
}

/** @param {string} [all] What no choice stands for. */
export function projectFilter(all = t("All projects")) {
  return filter("project", t("Project"), all, () => setup.choices.projects.map((path) => [path, projectName(path)]));
}

/** Its folder's name, or its whole path if another project has that name too. @param {string} path */
export function projectName(path) {
  const isAmbiguous = setup.choices.projects.some((other) => other !== path && lastName(other) === lastName(path));
  return isAmbiguous ? path : lastName(path);
}

/** Puts what opened by itself into the address, without a step in the browser's history. @param {string} id @param {Params} params */
export function nameInAddress(id, params = {}) {
  history.replaceState(null, "", here(params, id));
}

/** Whether the list and the detail stand side by side. It matches the width in layout.css. */
export function isWide() {
  return matchMedia("(width >= 820px)").matches;
}

/** @param {string} key @param {string} address @param {string} kind @param {...Child} lines */
export function row(key, address, kind, ...lines) {
  return h("li", { class: kind }, h("a", { href: address, "data-key": key }, lines));
}

/** @param {Child} rows @param {number} offset @param {Paged<unknown>} page @param {boolean} isTimeless */
export function rowsOf(rows, offset, page, isTimeless = false) {
  /** @param {string} label @param {number | null} to */
  const link = (label, to) => h("a", { href: to !== null && here({ offset: to || null, entry: null }, "") }, label);
  const pager = h(
    "nav",
    { class: "pager", "aria-label": t("Pages") },
    link(isTimeless ? t("← Previous") : t("← Newer"), offset ? Math.max(offset - PAGE_SIZE, 0) : null),
    `${offset + 1}–${offset + page.items.length}`,
    link(isTimeless ? t("Next →") : t("Older →"), page.next_offset),
  );
  return [h("ul", { class: "rows" }, rows), (offset || page.next_offset) && pager];
}

/** The list is one stop for Tab, and the arrows move within it. @param {Element} list @param {string} key */
export function markCurrent(list, key) {
  const links = [...list.querySelectorAll(".rows a")];
  const current = links.find((link) => link.getAttribute("data-key") === key);
  for (const link of links) {
    link.ariaCurrent = link === current ? "true" : null;
    link.setAttribute("tabindex", link === (current ?? links[0]) ? "0" : "-1");
  }
}

/** Links that choose one value of a parameter. The first is the default. @param {string} name @param {string} label @param {string[][]} options */
export function switcher(name, label, options) {
  const given = currentRoute().params[name];
  const chosen = options.some(([value]) => value === given) ? given : options[0][0];
  const links = options.map(([value, text]) =>
    h("a", { href: here({ [name]: value }), "aria-current": value === chosen && "true", "data-key": value }, text),
  );
  return h("nav", { class: "switcher", "aria-label": label }, links);
}

/** In a narrow window, the list and the detail take turns. */
export function backToList() {
  return h("a", { class: "back", href: here({ entry: null }, "") }, t("← Back to the list"));
}
