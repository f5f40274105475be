// The list beside a session: sessions, or the hits of a search.

import { api, setup } from "../shell/api.js";
import { facts, h } from "../shell/dom.js";
import { when } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { PAGE_SIZE, projectName, row } from "../shell/listing.js";
import { currentRoute, here, href } from "../shell/route.js";
import { empty } from "../shell/states.js";
import { bindingBadge, titleOf } from "./detail.js";
import { spansOf } from "./hits.js";

const DEEPEST_INDENT = 3;

/** @typedef {{id: string, entry?: number, node: HTMLElement}} Listed */

/** @param {Route["params"]} query @param {AbortSignal} signal @returns {Promise<Paged<Listed>>} */
export async function listing({ q, project, agent, user, machine, from, to, offset }, signal) {
  const period = { since: midnight(from, 0), until: midnight(to, 1) };
  const params = { q, project, agent, user, machine, ...period, offset, limit: PAGE_SIZE };
  const page = await api(q ? "/api/v1/search" : "/api/v1/sessions", { params, signal });
  return {
    ...page,
    items: q ? page.items.map((/** @type {Api.Match} */ match) => matchRow(match, q)) : nested(page.items),
  };
}

/** @param {string | undefined} date @param {number} laterDays */
function midnight(date, laterDays) {
  const time = new Date(`${date}T00:00`);
  return time.setDate(time.getDate() + laterDays) / 1000 || null;
}

/** Sub-agents under their parents, where those are on the page. @param {Api.Session[]} sessions */
function nested(sessions) {
  const left = new Set(sessions);
  /** @param {Api.Session} session @param {number} depth @returns {Listed[]} */
  const family = (session, depth) => {
    if (!left.delete(session)) return [];
    const children = sessions.filter((each) => each.parent_id === session.id);
    return [sessionRow(session, depth), ...children.flatMap((child) => family(child, depth + 1))];
  };
  const roots = sessions.filter((session) => !sessions.some(({ id }) => id === session.parent_id));
  return [...roots, ...sessions].flatMap((session) => family(session, 0));
}

/** @param {Api.Session} session @param {number} depth @returns {Listed} */
function sessionRow(session, depth) {
  const { id } = session;
  const about = session.parent_id ? [t("Sub-agent")] : [session.adapter, projectName(session.project)];
  const node = row(
    id,
    here({ entry: null }, id),
    `depth-${Math.min(depth, DEEPEST_INDENT)}`,
    h(
      "div",
      { class: "line" },
      h("strong", { class: "wide" }, titleOf(session)),
      h("time", {}, when(session.updated_at)),
    ),
    h(
      "div",
      { class: "line minor" },
      facts(...about, counted(session.counts.turns, "1 turn", "{n} turns")),
      bindingBadge(session),
    ),
  );
  return { id, node };
}

/** @param {Api.Match} match @param {string} text @returns {Listed} */
function matchRow({ session_id: id, seq, title, time, snippet, adapter, project }, text) {
  const [[start, end] = []] = spansOf(snippet, text);
  const shown = end ? [snippet.slice(0, start), h("mark", {}, snippet.slice(start, end)), snippet.slice(end)] : snippet;
  const about = h("div", { class: "line minor" }, facts(adapter, projectName(project)));
  const key = `${id}.${seq}`;
  const heading = h(
    "div",
    { class: "line" },
    h("strong", { class: "wide" }, title || t("Untitled session")),
    h("time", {}, when(time)),
  );
  return {
    id,
    entry: seq,
    node: row(key, here({ entry: seq }, id), "", heading, about, h("div", { class: "minor snippet" }, shown)),
  };
}

/** @param {Route["params"]} filters */
export function nothing(filters) {
  if (Object.keys(filters).length) {
    const link = h("a", { href: href("sessions", "", { view: currentRoute().params.view }) }, t("Remove the filters"));
    return empty(
      t("No session matches"),
      t("Try other words, or fewer filters. Secrets are never found: history holds none."),
      link,
    );
  }
  return setup.keeps_history
    ? empty(
        t("No sessions yet"),
        t("Start an agent with `coatcheck run claude`. Its conversation appears here as it goes."),
      )
    : empty(t("History is turned off"), t("Set `history.enabled = true` to keep sessions."));
}
