// A body of any size. A payload shows as its preview, and loads a chunk at a time.

import { api, sessionPath } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { size } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { action } from "../shell/states.js";
import { plainText, withoutEscapes, withPlaceholders } from "./markup.js";

/** @import { Body } from "./steps.js" */

export class Payloads {
  /** What a search found in a payload, by its id. @type {Map<string, string>} */
  #sought = new Map();
  #session;
  #texts;
  #place;
  #signal;

  /** @param {string} session @param {import("./markup.js").Texts} texts @param {import("./places.js").Place} place @param {AbortSignal} signal */
  constructor(session, texts, place, signal) {
    this.#session = session;
    this.#texts = texts;
    this.#place = place;
    this.#signal = signal;
  }

  /** The payloads of this entry will open where they hold this text. @param {Api.StoredEntry} entry @param {string} text */
  seek(entry, text) {
    for (const { id } of entry.payloads ?? []) this.#sought.set(id, text);
  }

  /** As it is. @param {Body} body */
  plain({ text, payload }) {
    const node = plainText(text);
    return payload ? this.#chunked(node, payload, (chunk) => h("span", {}, withPlaceholders(chunk)), null) : node;
  }

  /** As Markdown. It is there to be read, so its first chunk loads at once. @param {Body} body */
  prose({ text, payload }) {
    const rendered = (/** @type {string} */ text) => this.#texts.rich({ kind: "markdown", text });
    return payload ? this.#chunked(h("div", {}, plainText(text)), payload, rendered, 0) : rendered(text);
  }

  /** @param {HTMLElement} body @param {Api.Payload} payload @param {(chunk: string) => Node} show @param {number | null} opensAt */
  #chunked(body, { id, length }, show, opensAt) {
    const left = this.#place.payloads[id];
    let [start, end] = [0, 0];
    const load = async (offset = end) => {
      /** @type {Api.PayloadChunk} */
      const chunk = await this.#ask(`/payloads/${id}`, "/api/v1", { offset });
      if (offset !== end || !offset) {
        start = offset;
        fill(body);
      }
      body.append(show(withoutEscapes(chunk.text)));
      end = chunk.next_offset ?? length;
      this.#place.payloads[id] = { start, end };
      const used = start ? `${size(start)} – ${size(end)}` : size(end);
      progress.textContent = t("{used} of {most}", { used, most: size(length) });
      [fromStart.hidden, more.hidden] = [!start, end === length];
      controls.hidden = opensAt === 0 && fromStart.hidden && more.hidden;
    };
    const open = async () => {
      const q = this.#sought.get(id);
      const offset = left?.start ?? (q ? await this.#ask(`/payloads/${id}/offset`, "/page", { q }) : null) ?? opensAt;
      if (offset !== null) await load(offset);
      while (left && end < left.end) await load();
    };
    const progress = h("span", { class: "aside" }, t("A preview of {size}", { size: size(length) }));
    const fromStart = action(t("Show from the start"), () => load(0), { hidden: true });
    const more = action(t("Load more"), () => load());
    const controls = h("div", { class: "heading" }, progress, fromStart, more);
    // If this fails, the preview stays, and its button tells why.
    this.#texts.waitFor(open());
    return h("div", { class: "payload" }, body, controls);
  }

  /** @param {string} rest @param {"/api/v1" | "/page"} root @param {Params} params */
  #ask(rest, root, params) {
    return api(sessionPath(this.#session, rest, root), { params, signal: this.#signal });
  }
}
