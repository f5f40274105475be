// Making a task, and starting one.

import { agentMenus, approvalMenu, labelled, loadAgents } from "../chat/launching.js";
import { noAgents } from "../chat/start.js";
import { api, setup } from "../shell/api.js";
import { openDialog } from "../shell/dialog.js";
import { h } from "../shell/dom.js";
import { lastName } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { href } from "../shell/route.js";
import { action } from "../shell/states.js";
import { IMPLEMENTER, PLANNER, slotName } from "./words.js";

/** An agent and a profile for each slot. @param {{name: string, agent?: string | null, profile?: string | null}[]} slots */
async function slotMenus(slots) {
  const agents = await loadAgents();
  const menus = slots.map(({ name, agent, profile }) => {
    const labels = [slotName(name), t("Profile of {slot}", { slot: slotName(name) })];
    return { name, ...agentMenus(agents, labels, agent ?? localStorage.agent, profile) };
  });
  const hasAgents = agents.some(({ is_installed }) => is_installed);
  const rows = menus.map(({ agent, profile }) =>
    h("div", { class: "pair" }, labelled(agent), h("label", {}, t("Profile"), profile)),
  );
  /** @param {"agent" | "profile"} kind */
  const chosen = (kind) => Object.fromEntries(menus.map((each) => [each.name, each[kind].value]));
  return {
    node: [rows, !hasAgents && noAgents()],
    hasAgents,
    read: () => ({ agents: chosen("agent"), profiles: chosen("profile") }),
  };
}

export async function askForTask() {
  const slots = await slotMenus([{ name: PLANNER }, { name: IMPLEMENTER }]);
  // A browser's spelling service may send the text away.
  const title = h("input", { type: "text", "aria-label": t("Title"), spellcheck: "false", autocomplete: "off" });
  const placeholder = t("What the planner works from, if the title does not say it all");
  const goal = h("textarea", { "aria-label": t("Goal"), placeholder, spellcheck: "false", rows: 4 });
  const create = async () => {
    if (!title.value.trim()) throw new Error(t("A task needs a title."));
    const body = { title: title.value.toWellFormed(), goal: goal.value.toWellFormed(), ...slots.read() };
    const id = await api("/page/tasks", { method: "POST", body });
    dialog.close();
    location.hash = href("tasks", id);
  };
  const dialog = openDialog(t("New task"));
  const about = t("Two agents work on it in {project}: one plans and reviews, the other implements.", {
    project: lastName(setup.project),
  });
  const form = h("div", { class: "form" }, h("p", {}, about), [title, goal].map(labelled), slots.node);
  dialog.step(t("New task"), form, action(t("Create"), create, { class: "primary", disabled: !slots.hasAgents }));
  title.focus();
}

/** @param {Api.Task} task @param {() => Promise<unknown>} onStarted */
export async function askToRun(task, onStarted) {
  const slots = await slotMenus(
    task.slots.filter(({ name }) => task.mode === "default" || Object.hasOwn(task.prompts, name)),
  );
  const approval = approvalMenu();
  const hasWorktree = Boolean(task.branch);
  const worktree = h("input", { type: "checkbox", checked: hasWorktree, disabled: hasWorktree });
  const start = async () => {
    const body = { ...slots.read(), approval: approval.value, worktree: worktree.checked };
    await api(`/page/tasks/${task.id}/run`, { method: "POST", body });
    dialog.close();
    await onStarted();
  };
  const dialog = openDialog(t("Start the task"));
  const form = h(
    "div",
    { class: "form" },
    h("p", {}, t("It goes on from where it stands, and stops when this viewer ends.")),
    slots.node,
    labelled(approval),
    h("label", { class: "check" }, worktree, t("In a git worktree and on a branch of its own, from the last commit")),
  );
  dialog.step(t("Start the task"), form, action(t("Start"), start, { class: "primary", disabled: !slots.hasAgents }));
}
