// One task: where it stands, its two sessions, and its timeline or its diff.

import { withPlaceholders } from "../sessions/markup.js";
import { api } from "../shell/api.js";
import { badge, facts, fill, h, refill } from "../shell/dom.js";
import { dayAndMinute, lastName } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { backToList, switcher } from "../shell/listing.js";
import { currentRoute, href } from "../shell/route.js";
import { empty, notice } from "../shell/states.js";
import { treeDiff } from "./diff.js";
import { Timeline } from "./timeline.js";
import { HEALTH, healthBadge, slotName, standing } from "./words.js";

const SESSION_STATES = {
  running: [t("Running"), "good live"],
  exited: [t("Exited"), ""],
  failed: [t("Failed"), "bad"],
};

/** @param {string} id @param {Params} params @param {AbortSignal} signal Aborted when the task or the project changes. */
export async function taskDetail(id, params, signal) {
  /** @type {(rest?: string) => Promise<Api.Task>} */
  const read = (rest = "") => api(`/api/v1/tasks/${encodeURIComponent(id)}${rest}`, { params, signal });
  let task = await read();
  const timeline = new Timeline((page) => read(`/pages/${page}`));
  const [head, about, texts, changes] = [h("header", { class: "title" }), h("div"), h("div"), h("div")];
  const progress = h("div", {}, texts, timeline.node);
  /** @type {Map<Element, string>} */
  const drawn = new Map();

  /** Only what changed is built again, so a selection stays. @param {Element} node @param {unknown} source @param {() => Child} build */
  function redraw(node, source, build) {
    if (drawn.get(node) !== JSON.stringify(source)) refill(node, build());
    drawn.set(node, JSON.stringify(source));
  }

  function draw() {
    const route = currentRoute();
    const isDiff = route.params.view === "diff";
    redraw(head, [task.title, task.health, standing(task), task.archived_at, route], () => heading(task));
    redraw(about, [task.health, task.slots, task.prompts], () => slots(task));
    redraw(texts, [task.instruction, task.summary, task.round, task.events.at(-1)], () => latest(task));
    progress.hidden = isDiff;
    if (isDiff !== changes.hasChildNodes()) fill(changes, isDiff && treeDiff(task.id, params, signal));
  }

  /** Health and sessions change without a new revision, so an equal one counts. */
  async function poll() {
    const now = await read();
    if (now.revision < task.revision) return;
    task = now;
    timeline.merge(task);
    draw();
  }

  timeline.merge(task);
  draw();
  const body = h("div", { class: "task" }, about, progress, changes);
  const scroller = h("div", { class: "scrolling", tabindex: 0, role: "region", "aria-label": t("Task") }, body);
  return { node: h("article", { class: "session" }, head, scroller), draw, poll };
}

/** @param {Api.Task} task */
function heading(task) {
  const views = switcher("view", t("View"), [
    ["timeline", t("Timeline")],
    ["diff", t("Diff")],
  ]);
  const folder = h("span", { title: task.folder }, lastName(task.folder));
  return [
    backToList(),
    h("div", { class: "heading" }, h("h2", { title: task.title }, task.title), views),
    facts(healthBadge(task), ...standing(task), folder, dayAndMinute(task.created_at), task.id),
  ];
}

/** @param {Api.Task} task */
function slots(task) {
  const [, tone, advice] = HEALTH[task.health];
  const cards = task.slots.map(({ name, agent, session }) => {
    const [state, colour] = session?.state
      ? SESSION_STATES[session.state]
      : [session ? t("Unavailable") : t("No session"), session ? "warn" : ""];
    const link =
      session?.available &&
      session.id &&
      h("a", { href: href("sessions", session.id), "data-key": `slot-${name}` }, t("Open the session"));
    return h(
      "section",
      { class: "card" },
      h("div", { class: "heading" }, h("h3", {}, slotName(name)), badge(state, colour)),
      facts(session?.agent ?? agent, session?.exit_code && t("Exit code {n}", { n: session.exit_code }), link),
      Object.hasOwn(task.prompts, name) && h("pre", {}, withPlaceholders(task.prompts[name])),
    );
  });
  return [advice && notice(tone, advice), h("div", { class: "slots" }, cards)];
}

/** What no event tells whole, since an event has one short line and an edit makes none. @param {Api.Task} task */
function latest({ mode, round, instruction, summary, events }) {
  if (mode === "custom") return empty(t("No rounds"), t("A custom task has only its two sessions."));
  if (!round) return empty(t("No rounds"), t("`coatcheck task start` or `coatcheck task send` begins the first."));
  /** @param {string} title @param {string} text */
  const card = (title, text) =>
    text &&
    !events.some((event) => event.round === round && event.summary === text) &&
    h("section", { class: "card" }, h("h3", {}, title), h("pre", {}, withPlaceholders(text)));
  return [
    card(t("This round's instruction"), instruction),
    summary !== instruction && card(t("Latest report"), summary),
  ];
}
