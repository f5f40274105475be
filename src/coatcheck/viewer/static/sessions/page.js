import { openChats } from "../chat/start.js";
import { ApiError, api, setup } from "../shell/api.js";
import { facts, h } from "../shell/dom.js";
import { lastName, when } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { filter, filterBy, markCurrent, PAGE_SIZE, projectFilter, row, rowsOf, searchBox } from "../shell/listing.js";
import { currentRoute, here, href } from "../shell/route.js";
import { empty, Slot } from "../shell/states.js";
import { bindingBadge, sessionDetail, titleOf } from "./detail.js";

const DEEPEST_INDENT = 3;

/** @typedef {{id: string, entry?: number, node: HTMLElement}} Listed */

/** @param {AbortSignal} closed @returns {View} */
export function sessionsPage(closed) {
  const filters = [
    searchBox(t("Search all sessions"), closed),
    projectFilter(),
    filter("agent", t("Agent"), t("All agents"), () => setup.choices.agents.map((agent) => [agent, agent])),
    teamFilter("user", t("User"), t("All users"), () => setup.choices.users),
    teamFilter("machine", t("Machine"), t("All machines"), () => setup.choices.machines),
    dateBox("from", t("From")),
    dateBox("to", t("To")),
  ];
  const chats = openChats();
  const list = new Slot(h("div", { class: "list" }), closed);
  const detail = new Slot(h("div", { class: "detail" }), closed);
  const side = h(
    "aside",
    {},
    chats.node,
    h(
      "div",
      { class: "filters" },
      filters.map(({ node }) => node),
    ),
    list.node,
  );
  const node = h("div", { class: "split" }, side, detail.node);
  /** What opens when the address names nothing. @type {Listed | undefined} */
  let first;
  /** @type {Awaited<ReturnType<typeof sessionDetail>> | undefined} */
  let opened;
  let shownQuery = "";
  let isStale = false;

  function select() {
    const { id, params } = currentRoute();
    const [session, entry] = id ? [id, params.entry] : [first?.id, first?.entry?.toString()];
    markCurrent(list.node, params.q ? `${session}.${entry}` : `${session}`);
    opened?.drawHead();
    detail.show([session, entry, params.view], async (signal) => {
      opened = undefined;
      if (!session) return null;
      const built = await sessionDetail(session, { ...params, entry: entry ?? "" }, signal);
      signal.throwIfAborted();
      opened = built;
      // The store may have changed while this was loading.
      if (isStale) refreshDetail().catch(() => {});
      return built.node;
    });
  }

  async function refreshDetail() {
    const refreshed = opened;
    isStale = !refreshed;
    try {
      await refreshed?.refresh();
    } catch (error) {
      if (closed.aborted || refreshed !== opened) return;
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      await detail.refresh();
    }
  }

  /** @param {Route} route */
  async function show({ id, params }) {
    node.classList.toggle("chosen", Boolean(id));
    for (const each of [chats, ...filters]) each.sync();
    const { entry: _, ...query } = params;
    if (shownQuery === JSON.stringify(query)) return select();
    [shownQuery, first] = [JSON.stringify(query), undefined];
    select();
    await list.load(async (signal) => {
      const page = await listing(query, signal);
      first ??= page.items[0];
      return page.items.length
        ? rowsOf(
            page.items.map(({ node }) => node),
            Number(query.offset ?? 0),
            page,
          )
        : nothing(query);
    });
    if (!closed.aborted) select();
  }

  async function refresh() {
    for (const each of [chats, ...filters]) each.sync();
    // A search may be slow, and its results should hold still.
    await Promise.all([currentRoute().params.q || list.refresh(), refreshDetail()]);
    if (!closed.aborted) select();
  }

  return { node, show, refresh };
}

/**
 * Shown only where there is more than one to choose from.
 * @param {string} name @param {string} label @param {string} all @param {() => string[]} names
 */
function teamFilter(name, label, all, names) {
  const menu = filter(name, label, all, () => names().map((each) => [each, each]));
  const sync = () => {
    menu.sync();
    menu.node.hidden = names().length < 2 && !menu.node.value;
  };
  return { node: menu.node, sync };
}

/** @param {Route["params"]} query @param {AbortSignal} signal @returns {Promise<Paged<Listed>>} */
async function listing({ q, project, agent, user, machine, from, to, offset }, signal) {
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
  const about = session.parent_id ? [t("Sub-agent")] : [session.adapter, lastName(session.project)];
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
function matchRow({ session_id: id, seq, title, time, snippet }, text) {
  const start = snippet.toLowerCase().indexOf(text.toLowerCase());
  const end = start + text.length;
  const shown =
    start < 0 ? snippet : [snippet.slice(0, start), h("mark", {}, snippet.slice(start, end)), snippet.slice(end)];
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
    node: row(key, here({ entry: seq }, id), "", heading, h("div", { class: "minor snippet" }, shown)),
  };
}

/** @param {string} name @param {string} label */
function dateBox(name, label) {
  const input = h("input", { type: "date", onchange: (event) => filterBy({ [name]: event.target.value }) });
  const sync = () => {
    if (document.activeElement !== input) input.value = currentRoute().params[name] ?? "";
    input.classList.toggle("set", Boolean(input.value));
  };
  return { node: h("label", {}, h("span", {}, label), input), sync };
}

/** @param {Route["params"]} query */
function nothing({ view, ...filters }) {
  if (Object.keys(filters).length) {
    const link = h("a", { href: href("sessions", "", { view }) }, t("Remove the filters"));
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
