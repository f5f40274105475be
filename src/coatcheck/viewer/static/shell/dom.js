// Building elements. A string always becomes a text node: nothing in the page parses HTML.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes `on…` adds a listener. What is false or null is left out.
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  append(element, children);
  return element;
}

/** @param {Element} parent @param {Child} child */
function append(parent, child) {
  if (Array.isArray(child)) for (const each of child) append(parent, each);
  else if (child) parent.append(child);
}

/** @param {Element} parent @param {...Child} children */
export function fill(parent, ...children) {
  parent.replaceChildren();
  append(parent, children);
}

/** Like `fill`, but keeps the focus on the element that has the same `data-key`. @type {typeof fill} */
export function refill(parent, ...children) {
  const focused = parent.querySelector(":focus")?.getAttribute("data-key");
  fill(parent, children);
  const again = focused && parent.querySelector(`[data-key="${CSS.escape(focused)}"]`);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/** Gives a function that builds a node's content again only if its source has changed, so a selection stays. */
export function redrawer() {
  /** @type {WeakMap<Element, string>} */
  const drawn = new WeakMap();
  /** @param {Element} node @param {unknown} source @param {() => Child} build */
  return (node, source, build) => {
    const now = JSON.stringify([source]);
    if (drawn.get(node) !== now) refill(node, build());
    drawn.set(node, now);
  };
}

/** Moves no node that is already in its place, so its focus and selection stay. @param {Element} parent @param {Element[]} nodes */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = node.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Child} label @param {(event: MouseEvent) => unknown} onclick @param {Attributes} attributes */
export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/** @param {string} text @param {string} tone */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/** Short facts on one line. @param {...Child} items */
export function facts(...items) {
  return h(
    "div",
    { class: "facts" },
    items.map((item) => item && h("span", {}, item)),
  );
}

/** A `details` whose body is built when it is first opened. @param {Attributes} attributes @param {Child} summary @param {() => Child} body */
export function fold(attributes, summary, body) {
  const details = h("details", attributes, h("summary", {}, summary));
  const build = () =>
    details.open && details.children.length === 1 && details.append(h("div", { class: "folded" }, body()));
  details.addEventListener("toggle", build);
  build();
  return details;
}
