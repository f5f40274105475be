import { ApiError, api, setup } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { dayAndMinute, when } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import {
  filter,
  isWide,
  markCurrent,
  nameInAddress,
  PAGE_SIZE,
  projectFilter,
  projectName,
  row,
  rowsOf,
} from "../shell/listing.js";
import { currentRoute, here, href } from "../shell/route.js";
import { empty, Slot } from "../shell/states.js";
import { recordDetail } from "./detail.js";
import { askToClear, storageStatus } from "./storage.js";
import { SOURCES, STATUSES, sessionName, statusBadge, wasSent } from "./words.js";

const DAY_SECONDS = 86_400;

/** @param {AbortSignal} closed @returns {View} */
export function recordsPage(closed) {
  const filters = [
    projectFilter(),
    filter("session", t("Session"), t("All sessions"), () =>
      setup.choices.record_sessions.map(({ id }) => [id, sessionName(id)]),
    ),
    filter("source", t("Source"), t("All sources"), () => Object.entries(SOURCES)),
    filter("type", t("Type"), t("All types"), () => setup.choices.types.map((type) => [type, type])),
    filter("status", t("Status"), t("All statuses"), () => Object.entries(STATUSES)),
    filter("since", t("Period"), t("Any time"), periods),
  ];
  const list = new Slot(h("div", { class: "list" }), closed);
  const storage = new Slot(h("footer", { class: "storage" }), closed);
  const detail = new Slot(h("div", { class: "detail" }), closed);
  const side = h(
    "aside",
    {},
    h(
      "div",
      { class: "filters" },
      filters.map(({ node }) => node),
    ),
    list.node,
    storage.node,
  );
  const node = h("div", { class: "split" }, side, detail.node);
  /** @type {Api.RecordSummary[]} */
  let listed = [];
  /** @type {Awaited<ReturnType<typeof recordDetail>> | undefined} */
  let opened;
  let shownParams = "";

  function select() {
    // In a narrow window, an address without a record means the list.
    if (!currentRoute().id && isWide() && listed.length) nameInAddress(listed[0].id);
    const { id } = currentRoute();
    node.classList.toggle("chosen", Boolean(id));
    markCurrent(list.node, id);
    detail.show(id, async (signal) => {
      opened = undefined;
      if (!id) return null;
      const built = await recordDetail(id, signal);
      signal.throwIfAborted();
      opened = built;
      return built.node;
    });
  }

  async function refreshDetail() {
    const refreshed = opened;
    try {
      await refreshed?.refresh();
    } catch (error) {
      if (closed.aborted || refreshed !== opened) return;
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      await detail.refresh();
    }
  }

  function clear() {
    const { id, params } = currentRoute();
    const session = params.session || listed.find((record) => record.id === id)?.session_id;
    askToClear(session, () => {
      location.hash = href("records");
      shownParams = "";
      show(currentRoute());
      storage.refresh();
    });
  }

  /** @param {Route} route */
  async function show({ params }) {
    for (const each of filters) each.sync();
    storage.show("", async (signal) => storageStatus(await api("/page/storage", { signal }), clear));
    if (shownParams === JSON.stringify(params)) return select();
    [shownParams, listed] = [JSON.stringify(params), []];
    select();
    await list.load(async (signal) => {
      /** @type {Paged<Api.RecordSummary>} */
      const page = await api("/api/v1/records", { params: { ...params, limit: PAGE_SIZE }, signal });
      listed = page.items;
      return listed.length ? rowsOf(listed.map(recordRow), Number(params.offset ?? 0), page) : nothing(params);
    });
    if (!closed.aborted) select();
  }

  async function refresh() {
    for (const each of filters) each.sync();
    await Promise.all([list.refresh(), storage.refresh(), refreshDetail()]);
    if (!closed.aborted) select();
  }

  return { node, show, refresh };
}

/** The one that the address names, which may come from the overview, and the usual ones. */
function periods() {
  const midnight = new Date().setHours(0, 0, 0, 0) / 1000;
  const starts = new Set([Number(currentRoute().params.since), midnight, midnight - 6 * DAY_SECONDS]);
  return [...starts]
    .filter((start) => start > 0 && start < Date.now())
    .map((start) => [`${start}`, t("Since {time}", { time: dayAndMinute(start) })]);
}

/** @param {Api.RecordSummary} record */
function recordRow(record) {
  /** @param {Record<string, number>} counts @param {string} kind */
  const types = (counts, kind) =>
    Object.entries(counts).map(([type, count]) => h("span", { class: `type ${kind}` }, type, h("b", {}, `${count}`)));
  const unmasked = types(record.unmasked_counts, "unmasked");
  const hits = [...unmasked, ...types(record.hit_counts, record.verified ? "" : "unverified")];
  const isNotable = record.status !== "ok" || (unmasked.length > 0 && wasSent(record));
  const status = isNotable && statusBadge(record);
  const origin = [projectName(record.project), record.agent].filter(Boolean).join(" · ");
  return row(
    record.id,
    here({}, record.id),
    "",
    h(
      "div",
      { class: "line" },
      h("strong", {}, SOURCES[record.source]),
      h("span", { class: "subject" }, record.subject),
      h("time", {}, when(record.time)),
    ),
    h(
      "div",
      { class: "line minor" },
      h("span", { class: "line wide" }, status, hits, !status && !hits.length && t("nothing to mask")),
      h("span", { class: "origin" }, origin),
    ),
  );
}

/** @param {Params} params */
function nothing(params) {
  if (Object.keys(params).length) {
    return empty(
      t("No record matches"),
      t("Try fewer filters."),
      h("a", { href: href("records") }, t("Remove the filters")),
    );
  }
  return setup.keeps_records
    ? empty(
        t("No records yet"),
        t("Start an agent with `coatcheck run claude`. Each request appears here as it is sent."),
      )
    : empty(
        t("Records are turned off"),
        t("Masking goes on without them. Set `record.enabled = true` to see each step."),
      );
}
