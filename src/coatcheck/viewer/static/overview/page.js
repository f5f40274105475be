// Is it really working? A verdict, the latest proof, and the charts.

import { fieldTable, linkHits } from "../records/sides.js";
import { api, setup } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { day, dayAndMinute, duration, minute, number, when } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { switcher } from "../shell/listing.js";
import { href } from "../shell/route.js";
import { advice, notice, Slot } from "../shell/states.js";
import { columns, tokenBars } from "./charts.js";

const HOUR = 3600;
const RANGES = [
  { name: "day", label: t("24 hours"), step: HOUR, count: 24 },
  { name: "week", label: t("7 days"), step: 6 * HOUR, count: 28 },
  { name: "month", label: t("30 days"), step: 24 * HOUR, count: 30 },
];
const MOST_TYPES = 5;

/** @param {AbortSignal} closed @returns {View} */
export function overviewPage(closed) {
  const slot = new Slot(h("div", { class: "overview" }), closed);
  return {
    node: h("div", { class: "scrolling" }, slot.node),
    show: ({ params }) =>
      slot.load((signal) => overview(RANGES.find(({ name }) => name === params.range) ?? RANGES[0], signal)),
    refresh: () => slot.refresh(),
  };
}

/** @param {typeof RANGES[number]} range @param {AbortSignal} signal */
async function overview({ step, count }, signal) {
  const zone = new Date().getTimezoneOffset() * 60;
  const since = (Math.floor((Date.now() / 1000 - zone) / step) + 1 - count) * step + zone;
  /** @type {[Api.Overview, Api.RecordStatus]} */
  const [figures, status] = await Promise.all([
    api("/page/overview", { params: { since, step, count }, signal }),
    api("/page/storage", { signal }),
  ]);
  const id = figures.last_masked_record;
  /** @type {Api.Comparison | null} */
  const latest = id && (await api(`/page/comparisons/${id}`, { params: { bodies: false }, signal }));
  const ranges = switcher(
    "range",
    t("Period"),
    RANGES.map(({ name, label }) => [name, label]),
  );
  const outlivesRecords = step * count > setup.record_days * 24 * HOUR;
  return [
    h("header", { class: "heading" }, verdict(figures), ranges),
    warnings(figures.total, status),
    tiles(figures.total),
    latest && proof(latest),
    charts(figures, step),
    outlivesRecords &&
      h(
        "p",
        { class: "aside" },
        t("Requests, secrets and calls are counted from records, which are kept for {n} days.", {
          n: setup.record_days,
        }),
      ),
  ];
}

/** @param {Api.Overview} figures */
function verdict({ total, last_request_at: last }) {
  /** @param {string} tone @param {string} title @param {string} text */
  const say = (tone, title, text) =>
    h("div", { class: `verdict ${tone}` }, h("h1", {}, title), h("p", {}, advice(text)));
  if (!setup.keeps_records) {
    return say(
      "",
      t("Records are turned off"),
      t("Masking goes on without them. Set `record.enabled = true` to see each step."),
    );
  }
  if (!last) {
    return say(
      "",
      t("Waiting for the first request"),
      t("Start an agent with `coatcheck run claude`. Each request appears here as it is sent."),
    );
  }
  const lastSeen = t("The last request came at {time}.", { time: when(last) });
  if (!total.requests) return say(total.unsent ? "warn" : "", t("Nothing was sent in this period"), lastSeen);
  if (Object.keys(total.masked).length) return say("good", t("Your secrets are being masked"), lastSeen);
  return say("good", t("Requests are checked. No secret was found."), lastSeen);
}

/** @param {Api.Period} total @param {Api.RecordStatus} status */
function warnings({ unsent, rules_only }, { failed_to_persist: lost }) {
  const link = (/** @type {Params} */ params) =>
    h("a", { href: href("records", "", { source: "request", ...params }) }, t("See why"));
  return [
    unsent &&
      notice(
        "warn",
        counted(unsent, "1 request was refused, and not sent.", "{n} requests were refused, and not sent."),
        link({ status: "failed" }),
      ),
    rules_only &&
      notice(
        "warn",
        counted(rules_only, "1 request was masked by the rules alone.", "{n} requests were masked by the rules alone."),
        link({ status: "rules-only" }),
      ),
    lost && notice("warn", t("{n} failed to persist. Masking was not affected.", { n: lost })),
  ];
}

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** @param {Api.Period} total */
function tiles(total) {
  /** @param {string} label @param {string} value @param {Params} [params] */
  const tile = (label, value, params) =>
    h(
      params ? "a" : "div",
      { href: params && href("records", "", params), "data-key": label },
      h("b", {}, value),
      label,
    );
  return h(
    "div",
    { class: "tiles card" },
    tile(t("Requests checked"), number(total.requests), { source: "request" }),
    tile(t("Values masked"), number(sum(Object.values(total.masked))), { source: "context" }),
    tile(t("Calls restored"), number(total.restored_calls), { source: "tool_call", status: "ok" }),
    tile(t("Calls blocked"), number(total.blocked_calls), { source: "tool_call", status: "blocked" }),
    tile(t("Median latency added"), total.latency ? duration(total.latency.median) : "–"),
  );
}

/** The field with the most hits in the latest request that had any. @param {Api.Comparison} comparison */
function proof({ record, fields }) {
  if (!fields.length) return null;
  const field = fields.reduce((best, each) => (each.after.length >= best.after.length ? each : best));
  const link = h("a", { href: href("records", record.id), "data-key": "proof" }, t("Open this record"));
  const heading = h(
    "header",
    { class: "heading" },
    h("h2", {}, t("Last masked, at {time}", { time: when(record.time) })),
    link,
  );
  return linkHits(h("section", { class: "proof" }, heading, fieldTable(record, [field])));
}

/** @param {Api.Overview} figures @param {number} step */
function charts({ total, periods, models }, step) {
  const axis = periods.map(({ start }) => ({
    label: dayAndMinute(start),
    tick: step > HOUR ? day(start) : minute(start),
  }));
  /** @param {string} name @param {string} tone @param {(period: Api.Period) => number} count */
  const counts = (name, tone, count) => ({ name, tone, values: periods.map(count), legend: number(count(total)) });
  /** @param {string} name @param {string} tone @param {"median" | "p95"} which */
  const timings = (name, tone, which) => {
    const values = periods.map(({ latency }) => (latency?.[which] ?? 0) * 1000);
    return { name, tone, values, legend: duration(total.latency?.[which] ?? 0) };
  };
  const types = Object.keys(total.masked).sort((a, b) => total.masked[b] - total.masked[a]);
  const masked = types
    .slice(0, MOST_TYPES)
    .map((type, at) => counts(type, `${at}`, (period) => period.masked[type] ?? 0));
  const rest = types.slice(MOST_TYPES);
  if (rest.length)
    masked.push(counts(t("Other types"), "pale", (period) => sum(rest.map((type) => period.masked[type] ?? 0))));
  const calls = [
    counts(t("Blocked"), "bad", (period) => period.blocked_calls),
    counts(t("Restored"), "pale", (period) => period.restored_calls),
  ];
  const latency = [timings(t("95th percentile"), "pale", "p95"), timings(t("Median"), "0", "median")];
  /** @param {string} title @param {string} hint @param {Child} chart */
  const card = (title, hint, chart) =>
    h("section", { class: "card" }, h("h2", {}, title), h("p", { class: "aside" }, hint), chart);
  return h(
    "div",
    { class: "charts" },
    card(t("Secrets masked, by type"), t("A value counts each time that it is sent."), columns(masked, axis)),
    card(t("Blocked calls"), t("Among tool calls that held a placeholder."), columns(calls, axis)),
    card(t("Tokens by model"), t("As the provider reported them."), tokenBars(models)),
    card(
      t("Latency added"),
      t("Masking a request and restoring its reply."),
      columns(latency, axis, { overlaid: true, unit: " ms" }),
    ),
  );
}
