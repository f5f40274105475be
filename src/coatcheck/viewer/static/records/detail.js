// One record. Real values are asked for only by Reveal, and are dropped with the next selection.

import { api, setup } from "../shell/api.js";
import { badge, button, facts, h, refill } from "../shell/dom.js";
import { duration, fullTime } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { backToList } from "../shell/listing.js";
import { href } from "../shell/route.js";
import { action, notice } from "../shell/states.js";
import { panes } from "./panes.js";
import { fieldTable, linkHits } from "./sides.js";
import { explanation, SOURCES, STATUSES, TONES } from "./words.js";

const FIRST_FIELDS = 8;
const FIRST_HITS = 12;
const MORE_AT_ONCE = 200;

/** @param {string} id @param {AbortSignal} signal */
export async function recordDetail(id, signal) {
  const path = `/page/comparisons/${encodeURIComponent(id)}`;
  /** @type {Api.Comparison} */
  const hidden = await api(path, { signal });
  const node = linkHits(h("article", { class: "record" }));
  const reveal = async () => show(await api(`${path}/reveal`, { method: "POST", signal }));
  /** @param {Api.Comparison} comparison */
  function show(comparison) {
    const { record } = comparison;
    const toggle = record.revealed
      ? button(t("Hide"), () => show(hidden), { "data-key": "reveal", class: "revealed" })
      : action(t("Reveal"), reveal, { "data-key": "reveal", title: t("Show the real values from the vault") });
    const canReveal = record.revealable && record.hits.length > 0 && comparison.after !== null;
    const hasBody = comparison.before || comparison.after;
    refill(
      node,
      header(record, canReveal && toggle),
      notices(record),
      byField(comparison),
      hitTable(record.hits),
      hasBody && panes(comparison),
    );
  }
  show(hidden);
  return node;
}

/** @param {Api.Record} record @param {Child} toggle */
function header(record, toggle) {
  const session = setup.titles[record.session_id] || record.session_id;
  return h(
    "header",
    { class: "title" },
    backToList(),
    h(
      "div",
      { class: "heading" },
      h("h2", {}, SOURCES[record.source], " ", h("span", { class: "subject" }, record.subject)),
      toggle,
    ),
    facts(
      badge(STATUSES[record.status], TONES[record.status]),
      fullTime(record.time),
      duration(record.seconds),
      setup.keeps_history ? h("a", { href: href("sessions", record.session_id) }, session) : session,
    ),
  );
}

/** @param {Api.Record} record */
function notices(record) {
  return [
    notice(TONES[record.status], explanation(record), record.reason && h("p", { class: "reason" }, record.reason)),
    record.scrubbed &&
      notice(
        "warn",
        t("A value here was recognised only later. It shows as a placeholder, but the provider received it."),
      ),
    record.truncated &&
      notice("", t("This snapshot was cut to `record.max_record_bytes`. The whole request was masked.")),
    !record.revealable && notice("", t("Originals are not shown, since `record.include_original` is or was false.")),
  ];
}

/** @param {Api.Comparison} comparison */
function byField({ record, fields, with_note }) {
  const note =
    with_note.length > 0 &&
    t("coatcheck added its note about placeholders to this field: {path}", { path: with_note.join(", ") });
  if (!fields.length) return note && h("p", { class: "aside" }, note);
  // A conversation grows at its end, so the last fields are the news.
  const table = growing(fields.length, FIRST_FIELDS, (count) => fieldTable(record, fields.slice(-count)));
  return h(
    "section",
    {},
    h("h3", {}, counted(fields.length, "1 field changed", "{n} fields changed")),
    table,
    note && h("p", { class: "aside" }, note),
  );
}

/** @param {Api.FieldHit[]} hits */
function hitTable(hits) {
  if (!hits.length) return null;
  const headings = [t("Placeholder"), t("Type"), t("Detector"), t("Length"), t("Field"), t("Position")];
  const rowOf = (/** @type {Api.FieldHit} */ hit, /** @type {number} */ number) => {
    const cells = [hit.type, hit.detector, `${hit.length}`, hit.path, `${hit.start}–${hit.end}`];
    const link = h("button", { type: "button", class: "placeholder" }, hit.placeholder);
    return h(
      "tr",
      { "data-hit": number },
      [link, ...cells].map((cell) => h("td", {}, cell)),
    );
  };
  const table = growing(hits.length, FIRST_HITS, (count) => {
    const head = h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((text) => h("th", { scope: "col" }, text)),
      ),
    );
    return h("div", { class: "hits card" }, h("table", {}, head, h("tbody", {}, hits.slice(0, count).map(rowOf))));
  });
  return h("section", {}, h("h3", {}, counted(hits.length, "1 hit", "{n} hits")), table);
}

/** @param {number} total @param {number} first @param {(count: number) => Child} build */
function growing(total, first, build) {
  const node = h("div");
  const show = (/** @type {number} */ count) => {
    const label = t("Show {n} more", { n: Math.min(total - count, MORE_AT_ONCE) });
    const more = button(label, () => show(count + MORE_AT_ONCE), { class: "quiet more", "data-key": "more" });
    refill(node, build(count), count < total && more);
  };
  show(first);
  return node;
}
