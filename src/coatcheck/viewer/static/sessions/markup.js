// Text from history, as elements. The server reads Markdown and code; this builds only what it knows to be harmless.

import { api, setup } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";

const TAGS = new Set(
  "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul".split(" "),
);
const TEXTS_A_CALL = 50;
const CHARACTERS_A_CALL = 100_000;

/** Without a terminal's colour codes, which a page shows as boxes. @param {string} text */
export function withoutEscapes(text) {
  return text.replace(new RegExp(setup.escape_pattern, "g"), "");
}

/** @param {string} text */
export function plainText(text) {
  return h("pre", { class: "plain", tabindex: text.length > 600 && 0 }, withPlaceholders(text));
}

/** Text with its placeholders marked. @param {string} text @returns {Child} */
export function withPlaceholders(text) {
  const pieces = text.split(new RegExp(`(${setup.placeholder_pattern})`));
  return pieces.map((piece, at) => (at % 2 ? h("mark", { class: "placeholder" }, piece) : piece));
}

/** @param {MarkupNode} node @returns {Child} */
function build(node) {
  if (typeof node === "string") return withPlaceholders(node);
  const [tag, { class: kind, title, start, href }, children] = node;
  const link = /^https?:\/\//i.test(href ?? "") && { href, target: "_blank", rel: "noopener noreferrer" };
  return h(
    /** @type {"span"} */ (TAGS.has(tag) ? tag : "span"),
    { class: kind, title, start, ...link },
    children.map(build),
  );
}

/** Renders Markdown, code and diffs. What is asked for in one go is rendered by one request. */
export class Texts {
  /** @type {[MarkupText, HTMLElement][]} */
  #waiting = [];
  /** @type {Promise<unknown>} */
  #rendering = Promise.resolve();
  /** @type {Promise<unknown>[]} */
  #loading = [];
  #signal;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#signal = signal;
  }

  /** It is plain text until it is rendered, and stays so if that fails. @param {MarkupText} text */
  rich(text) {
    const node = h(
      "div",
      { class: text.kind },
      h(text.kind === "markdown" ? "p" : "pre", { class: "plain" }, text.text),
    );
    if (this.#waiting.push([text, node]) === 1) this.#rendering = this.#rendering.then(() => this.#render());
    return node;
  }

  /** More text is on its way. @param {Promise<unknown>} loading */
  waitFor(loading) {
    this.#loading.push(loading.catch(() => {}));
  }

  /** Resolves when all that was asked for, or is on its way, is rendered. */
  async settled() {
    while (this.#loading.length) await this.#loading.pop();
    await this.#rendering;
  }

  async #render() {
    while (this.#waiting.length) {
      // The server gives each request only so much time.
      let room = CHARACTERS_A_CALL;
      const tooMany = this.#waiting.findIndex(([{ text }], at) => {
        room -= text.length;
        return at === TEXTS_A_CALL || (at > 0 && room < 0);
      });
      const batch = this.#waiting.splice(0, tooMany < 0 ? TEXTS_A_CALL : tooMany);
      const body = batch.map(([text]) => ({
        ...text,
        text: text.text.toWellFormed(),
        before: text.before?.toWellFormed(),
      }));
      /** @type {MarkupNode[][]} */
      const trees = await api("/page/markup", { method: "POST", body, signal: this.#signal }).catch(() => []);
      for (const [at, tree] of trees.entries()) fill(batch[at][1], tree.map(build));
    }
  }
}
