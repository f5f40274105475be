// An agent tries a failed request again. Such a failure is not the turn's, and its half of a reply is not the answer.

import { chatOf, isInTurn } from "./live.js";

/**
 * The entries and turns to show: without what a retry has replaced, or may still replace.
 * @param {string} id @param {Api.StoredEntry[]} entries @param {Map<number, Api.Turn>} turns
 * @returns {[Api.StoredEntry[], Map<number, Api.Turn>]}
 */
export function withoutRetried(id, entries, turns) {
  const chat = chatOf(id);
  const liveSince = chat && isInTurn(chat) ? chat.turn_began_at : Infinity;
  const place = (/** @type {Api.StoredEntry} */ entry) => `${entry.turn} ${entry.parent_seq}`;
  const replies = entries.filter(({ role }) => role === "assistant");
  const lastTries = new Map(replies.map((entry) => [place(entry), entry]));
  const isRetried = (/** @type {Api.StoredEntry} */ entry) =>
    entry.error &&
    (lastTries.get(place(entry)) !== entry || ((entry.time ?? 0) >= liveSince && entry === entries.at(-1)));
  const retried = new Set(replies.filter(isRetried));
  const settled = (/** @type {Api.Turn} */ turn) =>
    (turn.finished_at ?? 0) >= liveSince ? { ...turn, error: null } : turn;
  return [
    entries.filter((entry) => !retried.has(entry)),
    new Map([...turns].map(([number, turn]) => [number, settled(turn)])),
  ];
}
