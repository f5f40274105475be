// A task's events by round, the newest first. Replies are merged by revision, so none is shown twice or lost.

import { withPlaceholders } from "../sessions/markup.js";
import { arrange, h } from "../shell/dom.js";
import { fullTime, when } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { action } from "../shell/states.js";
import { STATUSES, slotName } from "./words.js";

/** @typedef {(round: number) => Promise<Api.Event[]>} ReadRound */

const PAGE_EVENTS = 128;

export class Timeline {
  node = h("ol", { class: "timeline" });
  /** @type {Map<number, Api.EventLine>} */
  #events = new Map();
  /** Each page's first revision. The recent events count as the next page. @type {Map<number, number>} */
  #starts = new Map();
  /** @type {Set<number>} */
  #whole = new Set();
  /** @type {Map<string, HTMLElement>} */
  #nodes = new Map();
  #readPage;
  #readRound;

  /** @param {(page: number) => Promise<Api.Task>} readPage @param {ReadRound} readRound */
  constructor(readPage, readRound) {
    this.#readRound = readRound;
    this.#readPage = readPage;
  }

  /** @param {Api.Task} task With its recent events, or with a page's. */
  merge({ events, history }) {
    for (const event of events) this.#events.set(event.revision, event);
    const page = (history.previous_page ?? 0) + 1;
    if (events.length) this.#starts.set(page, events[0].revision);
    if (events.length === PAGE_EVENTS) this.#whole.add(page);
    this.#draw();
  }

  /** The page to offer below each revision: one not read yet, or one that filled up between two polls. */
  #gaps() {
    const open = [...this.#starts].filter(([page]) => page > 1 && !this.#whole.has(page - 1));
    return new Map(open.map(([page, revision]) => [revision, page - 1]));
  }

  #draw() {
    const [known, gaps] = [this.#nodes, this.#gaps()];
    this.#nodes = new Map();
    /** @param {string} key @param {() => HTMLElement} build */
    const add = (key, build) => this.#nodes.set(key, this.#nodes.get(key) ?? known.get(key) ?? build());
    for (const event of [...this.#events.values()].sort((a, b) => b.revision - a.revision)) {
      const { round, revision, summary } = event;
      add(`round ${round}`, () => h("li", { class: "round" }, h("h3", {}, t("Round {n}", { n: round }))));
      // A summary changes when a secret in it is recognised later.
      add(`event ${revision} ${summary}`, () => eventRow(event, this.#readRound));
      const page = gaps.get(revision);
      if (page) add(`page ${page}`, () => h("li", { class: "gap" }, this.#loader(page)));
    }
    arrange(this.node, [...this.#nodes.values()]);
  }

  /** @param {number} page */
  #loader(page) {
    const load = async () => this.merge(await this.#readPage(page));
    return action(t("Load older events"), load, { class: "more" });
  }
}

/** Its one line, which gives way to the whole text on request. @param {Api.EventLine} event @param {ReadRound} readRound */
function eventText({ round, revision, summary, is_cut }, readRound) {
  const showWhole = async () => {
    const whole = (await readRound(round)).find((event) => event.revision === revision);
    const text = h("pre", { tabindex: -1 }, withPlaceholders(whole?.summary ?? summary));
    line.replaceWith(text);
    text.focus({ preventScroll: true });
  };
  /** @type {HTMLElement} */
  const line = h(
    "p",
    {},
    withPlaceholders(summary),
    is_cut && [" … ", action(t("Show all"), showWhole, { class: "quiet" })],
  );
  return line;
}

/** @param {Api.EventLine} event @param {ReadRound} readRound */
function eventRow(event, readRound) {
  const { revision, time, slot, new_status, summary } = event;
  const [status, tone] = STATUSES[new_status];
  return h(
    "li",
    { class: `event ${tone}`, "data-revision": revision },
    h(
      "div",
      {},
      h("strong", {}, status),
      h("span", { class: "aside" }, slotName(slot)),
      h("time", { class: "aside", title: fullTime(time) }, when(time)),
    ),
    summary && eventText(event, readRound),
  );
}
