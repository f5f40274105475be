// Starting a session, and the list of those that are open.

import { api, loadSetup, setup } from "../shell/api.js";
import { badge, button, fill, h, refill } from "../shell/dom.js";
import { lastName } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { href } from "../shell/route.js";
import { action } from "../shell/states.js";

export const APPROVALS = {
  ask: t("Ask before tools run"),
  all: t("Allow every tool"),
  none: t("Refuse tools that ask"),
};

/** @type {Partial<Record<Api.ChatView["state"], [string, string]>>} */
const OPEN_STATES = {
  idle: [t("Ready"), ""],
  working: [t("Working"), "good live"],
  waiting: [t("Waiting for you"), "warn"],
};

/** Nothing, once it has ended. @param {Api.ChatView | undefined} chat */
export function stateBadge(chat) {
  const state = chat && OPEN_STATES[chat.state];
  return state && badge(...state);
}

export function approvalMenu() {
  const options = Object.entries(APPROVALS).map(([value, text]) => h("option", { value }, text));
  return h("select", { "aria-label": t("Approvals") }, options);
}

/** Above the list of sessions, which shows one only after its first turn. */
export function openChats() {
  const links = h("div");
  const node = h("div", { class: "chats" }, action(t("New session"), askToStart), links);
  const sync = () =>
    refill(
      links,
      setup.chats.filter(stateBadge).map((chat) => {
        const title = h("span", {}, setup.titles[chat.id] || chat.agent);
        return h("a", { href: href("sessions", chat.id), "data-key": `open-${chat.id}` }, title, stateBadge(chat));
      }),
    );
  return { node, sync };
}

async function askToStart() {
  /** @type {Record<string, string[]>} */
  const agents = await api("/page/agents");
  const option = (/** @type {string} */ name) => h("option", { value: name }, name);
  const offerProfiles = () =>
    fill(profile, h("option", { value: "" }, t("The agent's own setup")), agents[agent.value].map(option));
  /** @type {HTMLSelectElement} */
  const agent = h("select", { "aria-label": t("Agent"), onchange: offerProfiles }, Object.keys(agents).map(option));
  const profile = h("select", { "aria-label": t("Profile") });
  const approval = approvalMenu();
  if (Object.hasOwn(agents, localStorage.agent)) agent.value = localStorage.agent;
  offerProfiles();

  const start = async () => {
    const body = { agent: agent.value, profile: profile.value || null, approval: approval.value };
    const id = await api("/page/chats", { method: "POST", body });
    if (!dialog.open) return api(`/page/chats/${id}`, { method: "DELETE" });
    localStorage.agent = body.agent;
    await loadSetup();
    dialog.close();
    location.hash = href("sessions", id);
  };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { class: "starting", "aria-label": t("New session"), onclose: (event) => event.target.remove() },
    h("h2", {}, t("New session")),
    h("p", {}, t("It works in {project}, and ends when this viewer does.", { project: lastName(setup.project) })),
    [agent, profile, approval].map((menu) => h("label", {}, menu.ariaLabel, menu)),
    h(
      "div",
      { class: "choices" },
      button(t("Cancel"), () => dialog.close()),
      action(t("Start"), start, { class: "primary" }),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
