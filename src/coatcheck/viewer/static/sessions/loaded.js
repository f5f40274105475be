// The entries of a session that the page holds: one range of them, with their turns and the session's sub-agents.

import { api, sessionPath } from "../shell/api.js";

const WINDOW = 100;
const LARGEST_PAGE = 200;
const MOST_TAKEN_IN = 1000;

/** @typedef {Api.StoredEntry & Partial<Omit<Api.ShownEntry, "entry">>} Entry */

export class Loaded {
  /** @type {Map<number, Api.Turn>} */
  turns = new Map();
  /** @type {Api.Relatives} */
  relatives = { children: [], has_records: false };
  range = { first: 1, last: 0, hasEnd: true };
  /** @type {Map<number, Entry>} */
  #entries = new Map();
  #signal;

  /** @param {Api.Session} session @param {AbortSignal} signal */
  constructor(session, signal) {
    this.session = session;
    this.#signal = signal;
  }

  /** In order. */
  get entries() {
    return [...this.#entries.values()].sort((a, b) => a.seq - b.seq);
  }

  get #count() {
    return this.session.counts.entries;
  }

  /** As an earlier visit left it, or around one entry, or else at the end. @param {Loaded["range"] | undefined} left @param {number} target @param {boolean} wasFollowing */
  async open(left, target, wasFollowing) {
    const around = () => this.#windowUpTo(target ? target + WINDOW / 2 : this.#count);
    await Promise.all([left ? this.#resume(left, left.first, wasFollowing) : around(), this.#loadRelatives()]);
  }

  /** Takes in what is new. The latest entries are read again, since a rewind or a result changes them. @param {boolean} isFollowing */
  async refresh(isFollowing) {
    this.session = await api(sessionPath(this.session.id), { signal: this.#signal });
    const again = Math.max(this.range.last - WINDOW + 1, this.range.first);
    await Promise.all([this.#resume(this.range, again, isFollowing), this.#loadRelatives()]);
  }

  older() {
    const { first, last } = this.range;
    return this.#become(Math.max(first - WINDOW, 1), last, 1, first - 1);
  }

  newer() {
    return this.#become(this.range.first, this.range.last + WINDOW, this.range.last + 1);
  }

  async toStart() {
    if (this.range.first > 1) await this.#windowUpTo(WINDOW);
  }

  async toEnd() {
    if (!this.range.hasEnd) await this.#windowUpTo(this.#count);
  }

  /** A range that had the end grows with the session. Far behind, only a reader who follows is taken along. @param {Loaded["range"]} range @param {number} from @param {boolean} isFollowing */
  #resume({ first, last, hasEnd }, from, isFollowing) {
    const isFarBehind = this.#count - last > MOST_TAKEN_IN;
    if ((hasEnd && isFarBehind && isFollowing) || first > this.#count) return this.#windowUpTo(this.#count);
    return this.#become(first, hasEnd && !isFarBehind ? this.#count : last, from);
  }

  /** @param {number} last */
  #windowUpTo(last) {
    return this.#become(Math.max(Math.min(last, this.#count) - WINDOW + 1, 1), last);
  }

  /** Holds this range, of which the part `from` one entry `to` another is read. @param {number} first @param {number} wantedLast */
  async #become(first, wantedLast, from = first, to = wantedLast) {
    const last = Math.min(wantedLast, this.#count);
    const [start, end] = [Math.max(from, first), Math.min(to, last)];
    // A session without an entry may still have turns.
    const pages = Array.from({ length: Math.ceil((end - start + 1) / LARGEST_PAGE) || 1 }, (_, number) => {
      const params = { first: start + number * LARGEST_PAGE, last: end };
      return /** @type {Promise<Api.Stretch>} */ (this.#ask("/stretch", params));
    });
    for (const { entries, turns } of await Promise.all(pages)) {
      for (const { entry, ...told } of entries) this.#entries.set(entry.seq, { ...entry, ...told });
      for (const turn of turns) this.turns.set(turn.number, turn);
    }
    for (const seq of this.#entries.keys()) if (seq < first || seq > last) this.#entries.delete(seq);
    this.range = { first, last, hasEnd: last === this.#count };
  }

  async #loadRelatives() {
    this.relatives = await this.#ask("/relatives", {});
  }

  /** @param {string} rest @param {Params} params */
  #ask(rest, params) {
    return api(sessionPath(this.session.id, rest, "/page"), { params, signal: this.#signal });
  }
}
