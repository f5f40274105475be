// What the agent's own transcript holds from before coatcheck began to record the session.

import { api } from "../shell/api.js";
import { arrange, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { action } from "../shell/states.js";
import { stepsOf } from "./steps.js";

/**
 * Null if there is none.
 * @param {string} session
 * @param {(step: import("./steps.js").Step) => HTMLElement} nodeOf
 * @param {import("./places.js").Place} place
 * @param {AbortSignal} signal
 */
export async function nativeHistory(session, nodeOf, place, signal) {
  const path = `/page/native/${session}`;
  /** @type {string | null} */
  let cursor = await api(`${path}/cursor`, { signal });
  if (!cursor) return null;
  /** @type {Api.StoredEntry[]} */
  const entries = [];
  let pages = 0;
  const steps = h("div", { class: "steps" });
  const end = h(
    "p",
    { class: "aside", hidden: true },
    t("Above: from the agent's own transcript. Below: recorded by coatcheck."),
  );
  const load = async () => {
    /** @type {Api.NativePage} */
    const page = await api(path, { params: { cursor }, signal });
    if (page.inspection.availability !== "available") {
      throw new Error([t("The agent's transcript cannot be read."), ...page.inspection.diagnostics].join(" "));
    }
    // A transcript numbers its entries apart from the store. Below zero, they meet none of the store's.
    entries.unshift(...page.entries.toReversed().map((entry) => ({ ...entry, seq: -1 - entry.seq })));
    arrange(steps, stepsOf(entries, new Map(), [], false).map(nodeOf));
    [cursor, more.hidden, end.hidden] = [page.cursor, !page.has_more, false];
    place.nativePages = Math.max(place.nativePages, ++pages);
  };
  const more = action(t("Load older history from the agent's transcript"), load, { class: "more" });
  try {
    while (pages < place.nativePages && !more.hidden) await load();
  } catch {
    // Its button tells why.
    place.nativePages = pages;
  }
  return h("div", { class: "native" }, more, steps, end);
}
