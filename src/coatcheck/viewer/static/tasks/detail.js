// One task: where it stands, its two sessions, and its timeline or its diff.

import { withPlaceholders } from "../sessions/markup.js";
import { api, setup } from "../shell/api.js";
import { facts, fill, h, redrawer } from "../shell/dom.js";
import { dayAndMinute, lastName } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { backToList, switcher } from "../shell/listing.js";
import { currentRoute } from "../shell/route.js";
import { action, empty, notice } from "../shell/states.js";
import { treeDiff } from "./diff.js";
import { askToRun } from "./forms.js";
import { slotPanel } from "./slots.js";
import { Timeline } from "./timeline.js";
import { health, healthBadge, standing } from "./words.js";

/** How a run of this viewer ended, where the status does not say. @type {Partial<Record<string, [string, string]>>} */
const ENDINGS = {
  interrupted: ["", t("You stopped the task. Start it to go on from here.")],
  completed: ["good", t("Each prompt has been answered. The sessions have the answers.")],
  "round-limit": ["warn", t("The limit of rounds for one run is reached. Start the task to go on.")],
  "no-receipt": [
    "bad",
    t("An agent kept ending its turn without handing over. Look at its session, then start the task again."),
  ],
  "agent-failed": ["bad", t("An agent failed. Mend the cause, then start the task again.")],
  replaced: ["warn", t("Another session has taken a slot.")],
};

/** @param {string} id @param {Params} params @param {AbortSignal} signal Aborted when the task or the project changes. */
export async function taskDetail(id, params, signal) {
  /** @type {(rest?: string) => Promise<any>} */
  const read = (rest = "") => api(`/api/v1/tasks/${encodeURIComponent(id)}${rest}`, { params, signal });
  /** @type {Api.Task} */
  let task = await read();
  const isOwn = !params.project || params.project === setup.project;
  const runPath = `/page/tasks/${task.id}/run`;
  /** @type {() => Promise<Api.TaskRun | null>} */
  const readRun = async () => (isOwn ? api(runPath, { signal }) : null);
  let run = await readRun();
  const timeline = new Timeline(
    (page) => read(`/pages/${page}`),
    (round) => read(`/rounds/${round}`),
  );
  const [head, told, texts, changes] = [
    h("header", { class: "title" }),
    h("div", { role: "status" }),
    h("div"),
    h("div"),
  ];
  const progress = h("div", {}, texts, timeline.node);
  const [slots, redraw] = [slotPanel(draw), redrawer()];
  const start = action(t("Start"), () => askToRun(task, poll), { class: "primary", "data-key": "start" });
  const stop = action(t("Stop"), () => api(runPath, { method: "DELETE" }).then(poll), { "data-key": "stop" });

  function draw() {
    const route = currentRoute();
    const isDiff = route.params.view === "diff";
    const isRunning = Boolean(run && run.state !== "ended");
    [start.hidden, stop.hidden] = [!isOwn || isRunning || !canStart(task), !isRunning];
    redraw(head, [task.title, task.folder, health(task), standing(task), route], () => heading(task, [start, stop]));
    redraw(told, [health(task), run, start.hidden], () => outlook(task, run));
    slots.draw(task, isRunning);
    redraw(texts, [task.instruction, task.summary, standing(task), task.events.at(-1)], () => latest(task));
    progress.hidden = isDiff;
    if (isDiff !== changes.hasChildNodes()) fill(changes, isDiff && treeDiff(task.id, params, signal));
  }

  /** Health and sessions change without a new revision, so an equal one counts. */
  async function poll() {
    const [now, latestRun] = await Promise.all([read(), readRun()]);
    if (now.revision < task.revision) return;
    [task, run] = [now, latestRun];
    timeline.merge(task);
    draw();
  }

  timeline.merge(task);
  draw();
  const body = h("div", { class: "task" }, told, slots.node, progress, changes);
  const scroller = h("div", { class: "scrolling", tabindex: 0, role: "region", "aria-label": t("Task") }, body);
  return { node: h("article", { class: "session" }, head, scroller), draw, poll };
}

/** @param {Api.Task} task */
function canStart({ archived_at, status, mode, prompts, slots }) {
  const hasWork = mode === "custom" ? Object.keys(prompts).length > 0 : status !== "APPROVED" && status !== "FAILED";
  return !archived_at && hasWork && !slots.some(({ session }) => session?.state === "running");
}

/** @param {Api.Task} task @param {Child} controls */
function heading(task, controls) {
  const views = switcher("view", t("View"), [
    ["timeline", t("Timeline")],
    ["diff", t("Diff")],
  ]);
  const place = h(
    "span",
    { title: task.folder },
    task.branch ? t("Branch {name}", { name: task.branch }) : lastName(task.folder),
  );
  return [
    backToList(),
    h(
      "div",
      { class: "heading" },
      h("h2", { title: task.title }, task.title),
      h("div", { class: "controls" }, controls, views),
    ),
    facts(healthBadge(task), ...standing(task), place, dayAndMinute(task.created_at), task.id),
  ];
}

/** Why the task is not getting on, and what to do. @param {Api.Task} task @param {Api.TaskRun | null} run */
function outlook(task, run) {
  const [, tone, toDo] = health(task);
  if (run?.state === "stopping") return notice("", t("Stopping both agents…"));
  // While it starts, the slots still hold the sessions of the run before.
  if (run?.state === "running" && task.health === "session") return null;
  if (run?.state === "ended" && canStart(task)) {
    const ending = run.outcome ? ENDINGS[run.outcome] : ["bad", t("The task could not be started.")];
    if (ending) return notice(ending[0], ending[1], ending[0] === "bad" && h("p", { class: "reason" }, run.reason));
  }
  return toDo && notice(tone, toDo);
}

/** What no event tells whole, since an event has one short line and an edit makes none. @param {Api.Task} task */
function latest({ mode, round, instruction, summary, events, slots }) {
  if (mode === "custom") return empty(t("No rounds"), t("A custom task has only its two sessions."));
  if (!round && slots[0].session?.state === "running")
    return empty(t("No rounds"), t("The planner is at work. Its instruction begins the first."));
  if (!round)
    return empty(t("No rounds"), t("Start the task, or send the first instruction with `coatcheck task send`."));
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
