// Where the reader was. A visit is the reading of one session under one step of the browser's history.
// It has a place for that session, and one for each sub-agent that was unfolded in it. A place holds no text.

/**
 * @typedef {object} Place
 * @property {{first: number, last: number, hasEnd: boolean}} [range] The entries that are loaded.
 * @property {Record<string, boolean>} folds Whether the reader opened or closed a step, by its key.
 * @property {Record<string, {start: number, end: number}>} payloads The bytes that are loaded, by the payload's id.
 * @property {number} nativePages How many pages of the agent's own transcript are loaded.
 * @property {Anchor | "end"} [position]
 */
/** @typedef {{session: string, key: string, seq: number, offset: number, view: string}} Anchor The step at the top of the view. */
/** @typedef {(session: string) => Place} Places */

const STORED_AS = "coatcheck.visits";
const KEPT_VISITS = 100;

/** @type {Map<string, Record<string, Place>>} */
const visits = new Map(JSON.parse(sessionStorage.getItem(STORED_AS) ?? "[]"));
addEventListener("pagehide", () => sessionStorage.setItem(STORED_AS, JSON.stringify([...visits].slice(-KEPT_VISITS))));

/** That of this step of the browser's history. A new step begins one, unless it `continues` another. @param {string} [continues] @returns {string} */
export function currentVisit(continues) {
  if (!history.state?.visit) history.replaceState({ visit: continues ?? crypto.randomUUID() }, "");
  return history.state.visit;
}

/** @param {string} visit @returns {Places} */
export function placesOf(visit) {
  const places = visits.get(visit) ?? {};
  visits.set(visit, places);
  return (session) => (places[session] ??= { folds: {}, payloads: {}, nativePages: 0 });
}
