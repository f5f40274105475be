// A window on a session's entries. It opens at the end, or around one entry, and grows both ways on request.

import { withoutRetried } from "../chat/retries.js";
import { api, sessionPath } from "../shell/api.js";
import { arrange, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { action, Slot } from "../shell/states.js";
import { Texts } from "./markup.js";
import { nativeHistory } from "./native.js";
import { stepsOf } from "./steps.js";
import { chatStep, terminalStep } from "./views.js";

const WINDOW = 100;
const LARGEST_PAGE = 200;
const RUNNING_SECONDS = 600;

export class Transcript {
  onDraw = () => {};
  /** @type {Map<number, Api.StoredEntry>} */
  #entries = new Map();
  /** @type {Map<number, Api.Turn>} */
  #turns = new Map();
  /** @type {Api.Session[]} */
  #children = [];
  /** @type {Map<string, {node: HTMLElement, source: string}>} */
  #shown = new Map();
  /** @type {Map<string, Transcript>} */
  #nested = new Map();
  /** The latest drawing, which alone may be shown. @type {HTMLElement[]} */
  #drawn = [];
  #first = 1;
  #last = 0;
  #older = action(t("Load older entries"), () => this.#loadOlder(), { class: "more" });
  #newer = action(t("Load newer entries"), () => this.#load(this.#last + 1, this.#last + WINDOW), { class: "more" });
  #steps = h("div", { class: "steps" });
  #view;
  #signal;
  #texts;
  #target = 0;
  #repliedAt = 0;

  /** @param {Api.Session} session @param {"chat" | "terminal"} view @param {AbortSignal} signal */
  constructor(session, view, signal) {
    this.session = session;
    this.#view = view;
    this.#signal = signal;
    this.#texts = new Texts(session.id, signal);
    this.#older.hidden = this.#newer.hidden = true;
    this.node = h("div", { class: `transcript ${view}` }, this.#older, this.#steps, this.#newer);
  }

  /** A turn whose agent was killed never ends, so one that has long been silent does not count. */
  get isRunning() {
    const isRecent = Date.now() / 1000 - this.session.updated_at < RUNNING_SECONDS;
    return isRecent && this.#turns.get(this.session.counts.turns)?.status === "running";
  }

  get lastError() {
    return this.#turns.get(this.session.counts.turns)?.error;
  }

  /** Whether the end is shown, and has no reply to what was asked at this time. @param {number} since */
  lacksReply(since) {
    return this.#newer.hidden && this.#repliedAt < since;
  }

  /** @param {number} target The entry to mark, or 0. */
  async open(target = 0) {
    const count = this.session.counts.entries;
    this.#target = target;
    this.#last = target ? Math.min(target + WINDOW / 2, count) : count;
    this.#first = Math.max(this.#last - WINDOW + 1, 1);
    const [native] = await Promise.all([
      nativeHistory(this.session.id, (step) => this.#nodeOf(step), this.#signal),
      this.#load(this.#first, this.#last),
    ]);
    if (native) this.#older.after(native);
  }

  /** Takes in what is new. The latest entries are read again, since a rewind or a result changes them. */
  async refresh() {
    const before = this.session;
    this.session = await api(sessionPath(before.id), { signal: this.#signal });
    const last = this.#last < before.counts.entries ? this.#last : this.session.counts.entries;
    await this.#load(Math.max(this.#last - WINDOW + 1, this.#first), last);
    await Promise.all([...this.#nested.values()].map((nested) => nested.refresh()));
  }

  /** Keeps what was in view where it was. */
  async #loadOlder() {
    const anchors = [...this.#steps.children];
    const restore = () => {
      const anchor = anchors.findLast((node) => node.isConnected);
      const top = anchor?.getBoundingClientRect().top ?? 0;
      return () => anchor?.closest(".scrolling")?.scrollBy(0, anchor.getBoundingClientRect().top - top);
    };
    await this.#load(Math.max(this.#first - WINDOW, 1), this.#first - 1, restore);
  }

  /** @param {"/entries" | "/children" | "/turns"} rest @param {number} offset @param {number} count */
  async #page(rest, offset, count) {
    const path = sessionPath(this.session.id, rest, rest === "/entries" ? "/api/v1" : "/page");
    const params = { offset, limit: Math.min(Math.max(count, 1), LARGEST_PAGE) };
    return (await api(path, { params, signal: this.#signal })).items;
  }

  /** @param {number} first @param {number} last @param {() => () => void} [keepPlace] */
  async #load(first, last, keepPlace) {
    /** @type {[Api.StoredEntry[], Api.Session[]]} */
    const [entries, children] = await Promise.all([
      this.#page("/entries", first - 1, last - first + 1),
      this.#page("/children", 0, LARGEST_PAGE),
    ]);
    const firstTurn = entries[0]?.turn ?? 1;
    const lastTurn = entries.at(-1)?.turn ?? 1;
    // A request that was refused makes a turn with no entry, so the turns after the last entry's are read too.
    for (const turn of await this.#page("/turns", Math.max(firstTurn - 1, 0), lastTurn - firstTurn + WINDOW)) {
      this.#turns.set(turn.number, turn);
    }
    for (const entry of entries) this.#entries.set(entry.seq, entry);
    this.#children = children;
    this.#first = Math.min(this.#first, first);
    this.#last = Math.max(this.#last, entries.at(-1)?.seq ?? 0);
    await this.#draw(keepPlace);
  }

  /** @param {() => () => void} [keepPlace] */
  async #draw(keepPlace) {
    const entries = [...this.#entries.values()].sort((a, b) => a.seq - b.seq);
    const [hasOlder, hasNewer] = [this.#first > 1, this.#last < this.session.counts.entries];
    const [since, until] = [(hasOlder && entries[0].time) || 0, (hasNewer && entries.at(-1)?.time) || Infinity];
    const children = this.#children.filter(({ started_at }) => started_at >= since && started_at <= until);
    // A session whose every request was refused has turns that failed, and no entry to hang them on.
    const place = { id: "", seq: 0, parent_seq: null, turn: 1, turn_id: "", time: this.session.started_at };
    if (!entries.length) entries.push({ ...place, role: "system", parts: [] });
    const nodes = stepsOf(...withoutRetried(this.session.id, entries, this.#turns), children, !hasNewer).map((step) =>
      this.#nodeOf(step),
    );
    this.#drawn = nodes;
    await this.#texts.settled();
    if (this.#drawn !== nodes) return;
    const restore = keepPlace?.();
    arrange(this.#steps, nodes);
    [this.#older.hidden, this.#newer.hidden] = [!hasOlder, !hasNewer];
    this.#repliedAt = entries.findLast(({ role }) => role === "assistant")?.time ?? 0;
    this.onDraw();
    restore?.();
  }

  /** A step is built again only if it changed, and then stays as open as it was. @param {import("./steps.js").Step} step */
  #nodeOf(step) {
    const known = this.#shown.get(step.key);
    const { entry, ...rest } = step;
    const source = JSON.stringify(step.kind === "agent" ? step.session.title : [rest, entry.abandoned]);
    if (known?.source === source) return known.node;
    const isTarget = this.#target > 0 && step.seqs.includes(this.#target);
    const open = known?.node.querySelector("details")?.open || isTarget || undefined;
    const context = { session: this.session.id, texts: this.#texts, open, nest: this.#nest };
    const node = h(
      "div",
      { class: `step ${step.kind}`, title: entry.abandoned && t("On a branch that was rewound") },
      (this.#view === "chat" ? chatStep : terminalStep)(step, context),
    );
    node.classList.toggle("abandoned", Boolean(entry.abandoned));
    node.classList.toggle("target", isTarget);
    this.#shown.set(step.key, { node, source });
    return node;
  }

  #nest = (/** @type {Api.Session} */ child) => {
    const slot = new Slot(h("div"), this.#signal);
    slot.load(async (signal) => {
      const nested = new Transcript(child, this.#view, signal);
      await nested.open();
      this.#nested.set(child.id, nested);
      return nested.node;
    });
    return slot.node;
  };
}
