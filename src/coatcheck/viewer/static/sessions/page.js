import { openChats } from "../chat/start.js";
import { ApiError, setup } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { focusContent } from "../shell/focus.js";
import { t } from "../shell/i18n.js";
import {
  dateBox,
  filter,
  isWide,
  markCurrent,
  nameInAddress,
  projectFilter,
  rowsOf,
  searchBox,
} from "../shell/listing.js";
import { currentRoute } from "../shell/route.js";
import { Slot } from "../shell/states.js";
import { sessionDetail } from "./detail.js";
import { currentVisit, placesOf } from "./places.js";
import { listing, nothing } from "./rows.js";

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
  /** What opens when the address names nothing. @type {import("./rows.js").Listed | undefined} */
  let first;
  /** @type {Awaited<ReturnType<typeof sessionDetail>> | undefined} */
  let opened;
  let shown = { query: "", view: "" };
  let reading = { subject: "", visit: "" };
  let isStale = false;
  let wantsFocus = false;

  addEventListener("resize", select, { signal: closed });
  // Enter on a row goes on to its transcript.
  list.node.addEventListener("click", ({ target, isTrusted, detail: clicks }) => {
    const link = target instanceof Element && isTrusted && !clicks ? target.closest(".rows a") : null;
    if (link?.ariaCurrent && isWide()) focusContent();
    else wantsFocus = Boolean(link);
  });

  async function select() {
    if (!currentRoute().id && first && isWide()) nameInAddress(first.id, { entry: first.entry });
    const { id, params } = currentRoute();
    markCurrent(list.node, params.q ? `${id}.${params.entry}` : id);
    // Another view of the same thing keeps the place.
    const subject = JSON.stringify([id, params.entry]);
    const visit = id && currentVisit(subject === reading.subject ? reading.visit : undefined);
    reading = { subject, visit };
    await detail.show([id, params, visit], async (signal) => {
      opened = undefined;
      if (!id) return null;
      const built = await sessionDetail(id, params, placesOf(visit), signal);
      signal.throwIfAborted();
      opened = built;
      // The store may have changed while this was loading.
      if (isStale) refreshDetail().catch(() => {});
      return built.node;
    });
    if (!wantsFocus || !opened) return;
    wantsFocus = false;
    focusContent();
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
    const { entry: _, view = "", ...query } = params;
    const before = shown;
    shown = { query: JSON.stringify(query), view };
    if (before.query !== shown.query) first = undefined;
    select();
    if (before.query !== shown.query) await loadList(query);
    // Its links name the view.
    else if (before.view !== view) await list.refresh();
    if (closed.aborted) return;
    select();
    showCurrentRow();
  }

  /** `scrollIntoView` would also move where Tab begins, past the link that skips to the content. */
  function showCurrentRow() {
    const [row, frame] = [list.node.querySelector("[aria-current]"), list.node].map((each) =>
      each?.getBoundingClientRect(),
    );
    if (row && frame && (row.top < frame.top || row.bottom > frame.bottom)) list.node.scrollBy(0, row.top - frame.top);
  }

  /** @param {Route["params"]} query */
  async function loadList(query) {
    await list.load(async (signal) => {
      const page = await listing(query, signal);
      first = page.items[0];
      return page.items.length
        ? rowsOf(
            page.items.map(({ node }) => node),
            Number(query.offset ?? 0),
            page,
          )
        : nothing(query);
    });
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
