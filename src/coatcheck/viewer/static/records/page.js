import { api, setup } from "../shell/api.js";
import { badge, h } from "../shell/dom.js";
import { when } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { filter, markCurrent, PAGE_SIZE, row, rowsOf } from "../shell/listing.js";
import { currentRoute, here, href } from "../shell/route.js";
import { empty, Slot } from "../shell/states.js";
import { recordDetail } from "./detail.js";
import { askToClear, storageStatus } from "./storage.js";
import { SOURCES, STATUSES, TONES } from "./words.js";

/** @param {AbortSignal} closed @returns {View} */
export function recordsPage(closed) {
  const filters = [
    filter("session", t("Session"), t("All sessions"), () =>
      setup.choices.record_sessions.map(({ id }) => [id, setup.titles[id] || id]),
    ),
    filter("source", t("Source"), t("All sources"), () => Object.entries(SOURCES)),
    filter("type", t("Type"), t("All types"), () => setup.choices.types.map((type) => [type, type])),
    filter("status", t("Status"), t("All statuses"), () => Object.entries(STATUSES)),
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
  /** What opens when the address names nothing. New records do not take its place. */
  let first = "";
  let shownParams = "";

  function select() {
    first ||= listed[0]?.id ?? "";
    const id = currentRoute().id || first;
    markCurrent(list.node, id);
    detail.show(id, async (signal) => id && recordDetail(id, signal));
  }

  function clear() {
    const { id, params } = currentRoute();
    const session = params.session || listed.find((record) => record.id === (id || first))?.session_id;
    askToClear(session, () => {
      location.hash = href("records");
      shownParams = "";
      show(currentRoute());
      storage.refresh();
    });
  }

  /** @param {Route} route */
  async function show({ id, params }) {
    node.classList.toggle("chosen", Boolean(id));
    for (const each of filters) each.sync();
    storage.show("", async (signal) => storageStatus(await api("/page/storage", { signal }), clear));
    if (shownParams === JSON.stringify(params)) return select();
    [shownParams, listed, first] = [JSON.stringify(params), [], ""];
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
    await Promise.all([list.refresh(), storage.refresh()]);
    if (!closed.aborted) select();
  }

  return { node, show, refresh };
}

/** @param {Api.RecordSummary} record */
function recordRow(record) {
  const hits = Object.entries(record.hit_counts).map(([type, count]) =>
    h("span", { class: "type" }, type, h("b", {}, `${count}`)),
  );
  const status = record.status !== "ok" && badge(STATUSES[record.status], TONES[record.status]);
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
    h("div", { class: "line minor" }, status, hits, !status && !hits.length && t("nothing to mask")),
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
