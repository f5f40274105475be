// Is it really working? A verdict, the latest proof, and the charts.

import { fieldTable, linkHits } from "../records/sides.js";
import { exposureText, isCertain } from "../secrets/words.js";
import { api, setup } from "../shell/api.js";
import { facts, h } from "../shell/dom.js";
import { day, dayAndMinute, duration, minute, number, when } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { projectFilter, projectName, switcher } from "../shell/listing.js";
import { href } from "../shell/route.js";
import { advice, notice, Slot } from "../shell/states.js";
import { columns, tokenBars } from "./charts.js";

const HOUR = 3600;
const RANGES = [
  { name: "day", label: t("24 hours"), step: HOUR, count: 24, tickEvery: 6 },
  { name: "week", label: t("7 days"), step: 6 * HOUR, count: 28, tickEvery: 4 },
  { name: "month", label: t("30 days"), step: 24 * HOUR, count: 30, tickEvery: 6 },
];
const MOST_TYPES = 5;
const MOST_NAMED = 5;
const ROLL_MILLISECONDS = 60_000;

/** @typedef {typeof RANGES[number]} Range */

/** @param {AbortSignal} closed @returns {View} */
export function overviewPage(closed) {
  const slot = new Slot(h("div", { class: "overview" }), closed);
  const project = projectFilter();
  project.node.dataset.key = "project";
  // The period moves on while nothing is stored.
  const rolling = setInterval(() => slot.refresh(), ROLL_MILLISECONDS);
  closed.addEventListener("abort", () => clearInterval(rolling));

  /** @param {Route} route */
  async function show({ params }) {
    const range = RANGES.find(({ name }) => name === params.range) ?? RANGES[0];
    await slot.load((signal) => {
      project.sync();
      return overview(range, params.project, project.node, signal);
    });
    // Reading the audit also looks in history for the values that have become secrets since. That may be slow.
    const audit = { params: { project: params.project, limit: 1 }, signal: closed };
    await api("/page/secrets", audit).then(
      () => slot.refresh(),
      () => {},
    );
  }

  return { node: h("div", { class: "scrolling" }, slot.node), show, refresh: () => slot.refresh() };
}

/** The week begins at midnight, so that each of its ticks stands where a day begins. @param {Range} range */
function startOf({ name, step, count }) {
  const zone = new Date().getTimezoneOffset() * 60;
  const unit = name === "week" ? 24 * HOUR : step;
  return (Math.floor((Date.now() / 1000 - zone) / unit) + 1) * unit + zone - count * step;
}

/** @param {Range} range @param {string | undefined} project @param {Element} projects @param {AbortSignal} signal */
async function overview(range, project, projects, signal) {
  const [since, { step, count }] = [startOf(range), range];
  /** @type {[Api.Overview, Api.RecordStatus, Api.AuditedSecret[]]} */
  const [figures, status, exposed] = await Promise.all([
    api("/page/overview", { params: { since, step, count, project }, signal }),
    api("/page/storage", { signal }),
    api("/page/exposed", { params: { project }, signal }),
  ]);
  const id = figures.last_masked_record;
  /** @type {Api.Comparison | null} */
  const latest = id && (await api(`/page/comparisons/${id}`, { params: { bodies: false }, signal }));
  const ranges = switcher(
    "range",
    t("Period"),
    RANGES.map(({ name, label }) => [name, label]),
  );
  /** @type {Records} */
  const records = (params) => href("records", "", { project, since, ...params });
  return [
    h("header", { class: "heading" }, verdict(figures, exposed), projects, ranges),
    exposed.length > 0 && exposures(exposed),
    warnings(figures.total, status, records),
    (setup.keeps_records || setup.keeps_history) && [
      tiles(figures.total, records),
      latest && proof(latest),
      charts(figures, range),
    ],
  ];
}

/** @typedef {(params: Params) => string} Records The address of the period's records, with these filters. */

/** @param {Api.Overview} figures @param {Api.AuditedSecret[]} exposed */
function verdict({ total, last_request_at: last }, exposed) {
  /** @param {string} tone @param {string} title @param {string} text */
  const say = (tone, title, text) =>
    h("div", { class: `verdict ${tone}` }, h("h1", {}, title), h("p", {}, advice(text)));
  if (exposed.length) {
    const title = exposed.every(isCertain)
      ? counted(exposed.length, "1 secret went to a provider in clear", "{n} secrets went to a provider in clear")
      : counted(
          exposed.length,
          "1 secret may have gone to a provider in clear",
          "{n} secrets may have gone to a provider in clear",
        );
    return say("bad", title, t("Rotate each one, then mark it as dealt with."));
  }
  if (!setup.keeps_records && !setup.keeps_history) {
    return say(
      "",
      t("History and records are turned off"),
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
  const tone = total.rules_only ? "warn" : "good";
  if (Object.keys(total.masked).length) return say(tone, t("Your secrets are being masked"), lastSeen);
  if (total.unverified) return say("", t("Requests are checked"), lastSeen);
  return say(tone, t("Requests are checked. No secret was found."), lastSeen);
}

/** @param {Api.AuditedSecret[]} exposed */
function exposures(exposed) {
  const rows = exposed.slice(0, MOST_NAMED).map(({ id, label, project, sources, exposures }) => {
    const latest = exposures.find((each) => !each.dealt_with) ?? exposures[0];
    return h(
      "a",
      { href: href("secrets", id, { project }), "data-key": id },
      h("strong", {}, label),
      facts(projectName(project), sources[0], exposureText(latest), when(latest.time)),
    );
  });
  const rest = exposed[MOST_NAMED];
  const more = t("{n} more", { n: exposed.length - MOST_NAMED });
  return h(
    "div",
    { class: "exposed card" },
    rows,
    rest && h("a", { href: href("secrets", "", { project: rest.project }) }, more),
  );
}

/** @param {Api.Period} total @param {Api.RecordStatus} status @param {Records} records */
function warnings({ unsent, rules_only, unverified }, { failed_to_persist: lost }, records) {
  const link = (/** @type {string} */ status) =>
    setup.keeps_records && h("a", { href: records({ source: "request", status }) }, t("See why"));
  return [
    unsent &&
      notice(
        "warn",
        counted(unsent, "1 request never reached the provider.", "{n} requests never reached the provider."),
        link("failed"),
      ),
    rules_only &&
      notice(
        "warn",
        counted(rules_only, "1 request was masked by the rules alone.", "{n} requests were masked by the rules alone."),
        link("rules-only"),
      ),
    lost && notice("warn", t("{n} failed to persist. Masking was not affected.", { n: lost })),
    unverified && notice("", t("Some requests are from an earlier release, and their secrets are not counted.")),
  ];
}

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** @param {Api.Period} total @param {Records} records */
function tiles(total, records) {
  /** @param {string} label @param {string} value @param {Params} [params] */
  const tile = (label, value, params) =>
    h(
      params && setup.keeps_records ? "a" : "div",
      { href: params && setup.keeps_records && records(params), "data-key": label },
      h("b", {}, value),
      label,
    );
  return h(
    "div",
    { class: "tiles card" },
    tile(t("Requests checked"), number(total.requests), { source: "request" }),
    tile(t("Secrets masked"), number(sum(Object.values(total.masked))), { source: "context" }),
    tile(t("Calls restored"), number(total.restored_calls), { source: "tool_call", status: "ok" }),
    tile(t("Calls blocked"), number(total.blocked_calls), { source: "tool_call", status: "blocked" }),
    tile(t("Median latency added"), total.latency ? duration(total.latency.median) : "–"),
  );
}

/** The field with the most hits in the latest request that had any. @param {Api.Comparison} comparison */
function proof({ record, fields }) {
  if (!fields.length || record.unmasked.length) return null;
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

/** @param {Api.Overview} figures @param {Range} range */
function charts({ total, periods, models }, { step, tickEvery }) {
  const axis = periods.map(({ start }, at) => ({
    label: dayAndMinute(start),
    // Noon, since the clocks may have changed by an hour within the range.
    tick: at % tickEvery ? "" : step > HOUR ? day(start + 12 * HOUR) : minute(start),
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
    card(
      t("Secrets masked, by type"),
      t("A secret counts once in each column, and once in the total."),
      columns(masked, axis),
    ),
    card(t("Blocked calls"), t("Among tool calls that held a placeholder."), columns(calls, axis)),
    card(t("Tokens by model"), t("As the provider reported them."), tokenBars(models)),
    card(
      t("Latency added"),
      t("Masking a request and restoring its reply."),
      columns(latency, axis, { overlaid: true, unit: " ms" }),
    ),
  );
}
