// Text from history, as elements. The server reads Markdown and code; this builds only what it knows to be harmless.

import { api, sessionPath, setup } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { size } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { action } from "../shell/states.js";

const TAGS = new Set(
  "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul".split(" "),
);
const TEXTS_A_CALL = 50;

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

/** Shows a session's texts. What is asked for in one go is rendered by one request. */
export class Texts {
  /** @type {[MarkupText, HTMLElement][]} */
  #waiting = [];
  /** @type {Promise<unknown>} */
  #rendering = Promise.resolve();
  #session;
  #signal;

  /** @param {string} session @param {AbortSignal} signal */
  constructor(session, signal) {
    this.#session = session;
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

  /** Resolves when all that was asked for is rendered. */
  settled() {
    return this.#rendering;
  }

  async #render() {
    while (this.#waiting.length) {
      const batch = this.#waiting.splice(0, TEXTS_A_CALL);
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

  /** A body as it is. Of a payload, its preview, with a button that loads the next chunk. @param {string} text @param {Api.Payload} [payload] */
  plain(text, payload) {
    const body = h("pre", { class: "plain", tabindex: text.length > 600 && 0 }, withPlaceholders(text));
    if (!payload) return body;
    let offset = 0;
    const progress = h("span", { class: "aside" }, t("A preview of {size}", { size: size(payload.length) }));
    const load = async () => {
      const path = sessionPath(this.#session, `/payloads/${payload.id}`);
      /** @type {Api.PayloadChunk} */
      const chunk = await api(path, { params: { offset }, signal: this.#signal });
      if (!offset) body.replaceChildren();
      body.append(h("span", {}, withPlaceholders(chunk.text)));
      offset = chunk.next_offset ?? chunk.length;
      progress.textContent = t("{used} of {most}", { used: size(offset), most: size(chunk.length) });
      if (chunk.next_offset === null) more.remove();
    };
    const more = action(t("Load more"), load);
    return h("div", { class: "payload" }, body, h("div", { class: "heading" }, progress, more));
  }
}
