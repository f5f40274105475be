// One record. Real values are asked for only by Reveal, and are dropped with the next selection or change.

import { allowButton, permitButton } from "../secrets/changes.js";
import { whyMasked } from "../secrets/words.js";
import { api, setup } from "../shell/api.js";
import { button, facts, h, refill } from "../shell/dom.js";
import { duration, fullTime } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { backToList, projectName } from "../shell/listing.js";
import { href } from "../shell/route.js";
import { action, advice, notice } from "../shell/states.js";
import { imageList } from "./images.js";
import { panes } from "./panes.js";
import { fieldTable, linkHits } from "./sides.js";
import { blockReason, explanation, SOURCES, statusBadge, wasSent } from "./words.js";

const FIRST_FIELDS = 8;
const FIRST_HITS = 12;
const MORE_AT_ONCE = 200;

/** `refresh` draws it again if it has changed, and throws if it is gone. @param {string} id @param {AbortSignal} signal */
export async function recordDetail(id, signal) {
  const path = `/page/comparisons/${encodeURIComponent(id)}`;
  const node = linkHits(h("article", { class: "record" }));
  const reading = { find: "", wraps: true };
  /** @type {Api.Comparison} */
  let hidden;
  let version = "";

  async function refresh() {
    const latest = await api(`${path}/version`, { signal });
    if (latest === version) return;
    const loaded = await api(path, { signal });
    version = latest;
    if (JSON.stringify(loaded) === JSON.stringify(hidden)) return;
    hidden = loaded;
    show(hidden);
  }

  const reveal = async () => show(await api(`${path}/reveal`, { method: "POST", signal }));

  /** @param {Api.Comparison} comparison */
  function show(comparison) {
    const { record } = comparison;
    const toggle = record.revealed
      ? button(t("Hide"), () => show(hidden), { "data-key": "reveal", class: "revealed" })
      : action(t("Reveal"), reveal, { "data-key": "reveal", title: t("Show the real values from the vault") });
    const canReveal = record.revealable && record.hits.length + record.unmasked.length > 0 && comparison.after !== null;
    const hasBody = comparison.before || comparison.after;
    node.dataset.project = record.project;
    refill(
      node,
      header(record, canReveal && toggle),
      notices(record),
      byField(comparison),
      hitTable(record, "unmasked"),
      hitTable(record, "hits"),
      imageList(record, signal),
      hasBody && panes(comparison, reading),
    );
  }

  await refresh();
  return { node, refresh };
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
      statusBadge(record),
      h("span", { title: record.project }, projectName(record.project)),
      record.agent,
      fullTime(record.time),
      duration(record.seconds),
      setup.keeps_history ? h("a", { href: href("sessions", record.session_id) }, session) : session,
    ),
  );
}

/** @param {Api.Record} record */
function notices(record) {
  const [tone, text] = explanation(record);
  const rotate = wasSent(record) && record.unmasked[0];
  const address = rotate && href("secrets", rotate.placeholder, { project: record.project });
  return [
    notice(tone, text, [address && h("a", { href: address }, t("What to do")), !wasSent(record) && cause(record)]),
    wasSent(record) &&
      record.reason &&
      notice("warn", t("No reply came, so it is not certain that the provider received it."), cause(record)),
    record.scrubbed &&
      !record.verified &&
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
    h("h3", {}, counted(fields.length, "1 field", "{n} fields")),
    table,
    note && h("p", { class: "aside" }, note),
  );
}

/** @param {Api.Record} record */
function cause({ block, reason, project }) {
  if (!block) return reason && h("p", { class: "reason" }, advice(reason));
  const { permit, secret_id: id, label } = block;
  return [
    h("p", { class: "reason" }, advice(blockReason(block))),
    permit && id && permitButton(project, id, label ?? "", permit),
  ];
}

/** @param {Api.Record} record @param {"hits" | "unmasked"} which */
function hitTable(record, which) {
  const [hits, firstNumber] = [record[which], which === "hits" ? 0 : record.hits.length];
  if (!hits.length) return null;
  const headings = [t("Placeholder"), t("Why"), "", t("Type"), t("Detector"), t("Length"), t("Field"), t("Position")];
  const rowOf = (/** @type {Api.FieldHit} */ hit, /** @type {number} */ number) => {
    const { placeholder, detector, type } = hit;
    const link = h(
      "button",
      { type: "button", class: which === "hits" ? "placeholder" : "value unmasked" },
      placeholder,
    );
    const why = whyMasked(detector, type);
    const about =
      detector === "literal"
        ? [why, ""]
        : [
            h("a", { href: href("secrets", placeholder, { project: record.project }) }, why),
            allowButton(record.project, { secret: placeholder }, placeholder, `allow ${which} ${number}`),
          ];
    const cells = [link, ...about, type, detector, `${hit.length}`, hit.path, `${hit.start}–${hit.end}`];
    return h(
      "tr",
      { "data-hit": firstNumber + number },
      cells.map((cell) => h("td", {}, cell)),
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
  const title = which === "hits" ? counted(hits.length, "1 hit", "{n} hits") : t("Not masked: {n}", { n: hits.length });
  return h("section", {}, h("h3", {}, title), table);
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
