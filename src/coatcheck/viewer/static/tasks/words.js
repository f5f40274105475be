// A task's status and health, in words and colours.

import { badge } from "../shell/dom.js";
import { t } from "../shell/i18n.js";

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
export const HEALTH = {
  "reported-failure": [t("Failure reported"), "bad", t("This round failed. `coatcheck task send` starts another.")],
  session: [t("Session lost"), "bad", t("A session has ended or is unavailable. Go on with `coatcheck task start`.")],
  attention: [t("Needs attention"), "warn", t("No report has come for a long time. Look at the sessions.")],
  waiting: [t("Waiting"), ""],
  normal: [t("Normal"), "good"],
};

/** @type {Record<string, string>} */
const SLOTS = { "planner-reviewer": t("Planner and reviewer"), implementer: t("Implementer") };

/** @param {string} name A custom task's slots are named by the user. */
export function slotName(name) {
  return Object.hasOwn(SLOTS, name) ? SLOTS[name] : name;
}

/** @param {Api.ListedTask} task */
export function healthBadge({ health, archived_at }) {
  return archived_at ? badge(t("Archived")) : badge(HEALTH[health][0], HEALTH[health][1]);
}

/** @param {Api.ListedTask} task */
export function standing({ mode, round, status }) {
  return mode === "custom" ? [t("Custom")] : [round > 0 && t("Round {n}", { n: round }), STATUSES[status][0]];
}
