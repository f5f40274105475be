// Loading, empty and error states, and the slot that keeps a late reply from landing.

import { ApiError } from "./api.js";
import { button, fill, h, refill } from "./dom.js";
import { t } from "./i18n.js";

/** Our own advice, with its `commands` set as code. @param {string} text */
export function advice(text) {
  return text.split("`").map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));
}

export function loading() {
  return h("div", { class: "state loading", role: "status" }, t("Loading…"));
}

/** @param {string} title @param {string} whatToDo @param {Child} [action] */
export function empty(title, whatToDo, action) {
  return h("div", { class: "state" }, h("h2", {}, title), h("p", {}, advice(whatToDo)), action);
}

/** @param {string} tone @param {string} text @param {Child} [more] */
export function notice(tone, text, more) {
  return h("div", { class: `notice ${tone}` }, advice(text), more);
}

/** @param {unknown} error @param {() => unknown} [retry] */
export function failure(error, retry) {
  const isGone = error instanceof ApiError && error.status === 404;
  const state = isGone
    ? empty(t("Not found"), t("It may have been deleted. Choose another from the list."))
    : empty(
        t("This could not be loaded"),
        /** @type {Error} */ (error).message,
        retry && button(t("Try again"), retry),
      );
  state.role = "alert";
  return state;
}

/** A button that waits for its work, and shows a failure beside itself. @param {string} label @param {() => Promise<unknown>} work @param {import("./dom.js").Attributes} attributes */
export function action(label, work, attributes = {}) {
  const problem = h("span", { class: "problem", role: "alert" });
  const run = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    problem.remove();
    try {
      await work();
    } catch (error) {
      problem.textContent = /** @type {Error} */ (error).message;
      element.after(problem);
    }
    element.ariaBusy = null;
  };
  const element = button(label, run, attributes);
  return element;
}

/** A place that shows the latest thing asked of it. Asking aborts what was asked before. */
export class Slot {
  #asking = new AbortController();
  #closed;
  /** @type {((signal: AbortSignal) => Promise<Child>) | null} */
  #build = null;
  #key = "";

  /** @param {HTMLElement} node @param {AbortSignal} closed */
  constructor(node, closed) {
    this.node = node;
    this.#closed = closed;
  }

  /** Does nothing if `key` is what it already shows. @param {unknown} key @param {(signal: AbortSignal) => Promise<Child>} build */
  async show(key, build) {
    if (JSON.stringify(key) === this.#key) return;
    this.#key = JSON.stringify(key);
    await this.load(build);
  }

  /** @param {(signal: AbortSignal) => Promise<Child>} build */
  async load(build) {
    this.#build = build;
    fill(this.node, loading());
    await this.refresh();
  }

  /** Builds it again. The old content stays meanwhile. */
  async refresh() {
    this.#asking.abort();
    this.#asking = new AbortController();
    const signal = AbortSignal.any([this.#asking.signal, this.#closed]);
    const content = await this.#build?.(signal).catch((error) => failure(error, () => this.refresh()));
    if (!signal.aborted) refill(this.node, content);
  }
}
