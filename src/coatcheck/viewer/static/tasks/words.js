// A task's status and health, in words and colours.

import { badge } from "../shell/dom.js";
import { t } from "../shell/i18n.js";

export const PLANNER = "planner-reviewer";
export const IMPLEMENTER = "implementer";

/** @type {Record<Api.Status, [string, string]>} */
export const STATUSES = {
  IDLE: [t("Not started"), ""],
  SENT: [t("Sent"), ""],
  WORKING: [t("Working"), ""],
  DONE: [t("Done"), ""],
  REVIEWING: [t("Reviewing"), ""],
  APPROVED: [t("Approved"), "good"],
  CHANGES_REQUESTED: [t("Changes requested"), "warn"],
  FAILED: [t("Failed"), "bad"],
};

/** A name, a tone, and what to do about it. @type {Record<Api.ListedTask["health"], [string, string, string?]>} */
const HEALTH = {
  "reported-failure": [t("Failure reported"), "bad", t("This round failed. `coatcheck task send` starts another.")],
  session: [t("Session lost"), "bad", t("A session has ended or is unavailable. Start the task to go on.")],
  attention: [t("Needs attention"), "warn", t("No report has come for a long time. Look at the sessions.")],
  waiting: [t("Waiting"), ""],
  normal: [t("Normal"), "good"],
};

/** @type {Record<string, string>} */
const SLOTS = { [PLANNER]: t("Planner and reviewer"), [IMPLEMENTER]: t("Implementer") };

/** @param {string} name A custom task's slots are named by the user. */
export function slotName(name) {
  return Object.hasOwn(SLOTS, name) ? SLOTS[name] : name;
}

/** The state of the planner's session before the first round, which no status tells. @param {Api.ListedTask} task */
function planning({ mode, round, slots }) {
  return mode === "default" && !round ? slots[0].session?.state : undefined;
}

/** A name, a tone, and what to do. @param {Api.ListedTask} task @returns {[string, string, string?]} */
export function health(task) {
  if (task.archived_at) return [t("Archived"), ""];
  if (task.slots.some(({ session }) => session?.activity === "waiting")) return [t("Waiting for you"), "warn"];
  if (task.health === "session" && planning(task) === "failed")
    return [
      t("Planner failed"),
      "bad",
      t("The planner sent no instruction. Its session may say why. Start the task to try again."),
    ];
  return HEALTH[task.health];
}

/** @param {Api.ListedTask} task */
export function healthBadge(task) {
  const [name, tone] = health(task);
  return badge(name, tone);
}

/** @param {Api.ListedTask} task */
export function standing(task) {
  const { mode, round, status } = task;
  if (mode === "custom") return [t("Custom")];
  if (planning(task) === "running") return [t("Planning")];
  if (planning(task) === "failed") return [t("No instruction yet")];
  return [round > 0 && t("Round {n}", { n: round }), STATUSES[status][0]];
}
