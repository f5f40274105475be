// A session's loaded entries, drawn as steps, with the buttons that load more.

import { withoutRetried } from "../chat/retries.js";
import { setup } from "../shell/api.js";
import { arrange, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { action, Slot } from "../shell/states.js";
import { markHits } from "./hits.js";
import { Loaded } from "./loaded.js";
import { Texts } from "./markup.js";
import { nativeHistory } from "./native.js";
import { Payloads } from "./payloads.js";
import { stepsOf } from "./steps.js";
import { chatStep, terminalStep } from "./views.js";

/** @typedef {{view: "chat" | "terminal", places: import("./places.js").Places, signal: AbortSignal}} Reading */

export class Transcript {
  onDraw = () => {};
  /** @type {Map<string, {node: HTMLElement, source: string}>} */
  #shown = new Map();
  /** @type {Map<string, Transcript>} */
  #nested = new Map();
  /** Loading and drawing take turns. @type {Promise<unknown>} */
  #changing = Promise.resolve();
  #older = action(t("Load older entries"), () => this.#change(() => this.#loaded.older()), { class: "more" });
  #newer = action(t("Load newer entries"), () => this.#change(() => this.#loaded.newer()), { class: "more" });
  #steps = h("div", { class: "steps" });
  #loaded;
  #reading;
  #texts;
  #payloads;
  #target = { seq: 0, text: "" };
  #repliedAt = 0;

  /** @param {Api.Session} session @param {Reading} reading */
  constructor(session, reading) {
    this.place = reading.places(session.id);
    this.#reading = reading;
    this.#loaded = new Loaded(session, reading.signal);
    this.#texts = new Texts(reading.signal);
    this.#payloads = new Payloads(session.id, this.#texts, this.place, reading.signal);
    this.#older.hidden = this.#newer.hidden = true;
    this.node = h("div", { class: `transcript ${reading.view}` }, this.#older, this.#steps, h("div", {}, this.#newer));
  }

  get session() {
    return this.#loaded.session;
  }

  get hasRecords() {
    return this.#loaded.relatives.has_records;
  }

  get hasEnd() {
    return this.#newer.hidden;
  }

  get isRunning() {
    return setup.activity[this.session.id] === "running";
  }

  get lastError() {
    return this.#loaded.turns.get(this.session.counts.turns)?.error;
  }

  /** Whether the end is shown, and has no reply to what was asked at this time. @param {number} since */
  lacksReply(since) {
    return this.hasEnd && this.#repliedAt < since;
  }

  /** @param {number} seq The entry to mark, or 0. @param {string} text What to mark in it. */
  async open(seq = 0, text = "") {
    this.#target = { seq, text };
    const { range, position } = this.place;
    const [native] = await Promise.all([
      nativeHistory(this.session.id, (step) => this.#nodeOf(step), this.place, this.#reading.signal),
      this.#change(() => this.#loaded.open(range, seq, position === "end")),
    ]);
    if (native) this.#older.after(native);
  }

  async refresh() {
    await this.#change(() => this.#loaded.refresh(this.place.position === "end"));
    await Promise.all([...this.#nested.values()].map((nested) => nested.refresh()));
  }

  toStart() {
    return this.#change(() => this.#loaded.toStart());
  }

  toEnd() {
    return this.#change(() => this.#loaded.toEnd());
  }

  /** @param {() => Promise<unknown>} load */
  #change(load) {
    const done = this.#changing.then(load).then(() => this.#draw());
    this.#changing = done.catch(() => {});
    return done;
  }

  async #draw() {
    const { entries, turns, range, relatives } = this.#loaded;
    const since = (range.first > 1 && entries[0]?.time) || 0;
    const until = (!range.hasEnd && entries.at(-1)?.time) || Infinity;
    const children = relatives.children.filter(({ started_at }) => started_at >= since && started_at <= until);
    // A session whose every request was refused has turns that failed, and no entry to hang them on.
    const place = { id: "", seq: 0, parent_seq: null, turn: 1, turn_id: "", time: this.session.started_at };
    if (!entries.length) entries.push({ ...place, role: "system", parts: [] });
    const target = entries.find(({ seq }) => seq === this.#target.seq);
    if (target && this.#target.text) this.#payloads.seek(target, this.#target.text);
    const steps = stepsOf(...withoutRetried(this.session.id, entries, turns), children, range.hasEnd);
    const nodes = steps.map((step) => this.#nodeOf(step));
    await this.#texts.settled();
    for (const node of nodes) if (!node.parentNode && node.matches(".target")) markHits(node, this.#target.text);
    arrange(this.#steps, nodes);
    [this.#older.hidden, this.#newer.hidden] = [range.first === 1, range.hasEnd];
    this.place.range = range;
    this.#repliedAt = entries.findLast(({ role }) => role === "assistant")?.time ?? 0;
    this.onDraw();
  }

  /** A step is built again only if it changed. @param {import("./steps.js").Step} step */
  #nodeOf(step) {
    const known = this.#shown.get(step.key);
    const { entry, ...rest } = step;
    const source = JSON.stringify(step.kind === "agent" ? step.session.title : [rest, entry.abandoned]);
    if (known?.source === source) return known.node;
    const isTarget = this.#target.seq > 0 && step.seqs.includes(this.#target.seq);
    const open = this.place.folds[step.key] ?? (isTarget || undefined);
    const context = { session: this.session.id, texts: this.#texts, payloads: this.#payloads, open, nest: this.#nest };
    const node = h(
      "div",
      { class: `step ${step.kind}`, title: entry.abandoned && t("On a branch that was rewound") },
      (this.#reading.view === "chat" ? chatStep : terminalStep)(step, context),
    );
    Object.assign(node.dataset, { session: this.session.id, step: step.key, seqs: step.seqs.join(" ") });
    node.classList.toggle("abandoned", Boolean(entry.abandoned));
    node.classList.toggle("target", isTarget);
    const summary = node.querySelector("summary");
    summary?.setAttribute("data-key", step.key);
    summary?.addEventListener("click", () => {
      this.place.folds[step.key] = !summary.matches("[open] > *");
    });
    this.#shown.set(step.key, { node, source });
    return node;
  }

  #nest = (/** @type {Api.Session} */ child) => {
    const slot = new Slot(h("div"), this.#reading.signal);
    const loading = slot.load(async (signal) => {
      const nested = new Transcript(child, { ...this.#reading, signal });
      await nested.open();
      this.#nested.set(child.id, nested);
      return nested.node;
    });
    this.#texts.waitFor(loading);
    return slot.node;
  };
}
