// Starting a session, and the list of those that are open.

import { setup } from "../shell/api.js";
import { openDialog } from "../shell/dialog.js";
import { h, refill } from "../shell/dom.js";
import { lastName } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { href } from "../shell/route.js";
import { action, notice } from "../shell/states.js";
import { agentMenus, approvalMenu, Launch, labelled, loadAgents } from "./launching.js";
import { stateBadge } from "./live.js";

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

export function noAgents() {
  return notice("warn", t("No agent is on coatcheck's PATH. Install one; `coatcheck doctor` shows what it finds."));
}

async function askToStart() {
  const { agent, profile } = agentMenus(await loadAgents(), [t("Agent"), t("Profile")], localStorage.agent);
  const [approval, launch] = [approvalMenu(), new Launch()];
  const start = async () => {
    const wanted = { agent: agent.value, profile: profile.value || null, approval: approval.value };
    const id = await launch.start(wanted.agent, wanted);
    if (!id) return;
    localStorage.agent = wanted.agent;
    dialog.close();
    location.hash = href("sessions", id);
  };
  // The frame tells if the viewer has gone, and the agent with it.
  const dialog = openDialog(t("New session"), () => launch.cancel().catch(() => {}));
  const form = h(
    "div",
    { class: "form" },
    h("p", {}, t("It works in {project}, and ends when this viewer does.", { project: lastName(setup.project) })),
    [agent, profile, approval].map(labelled),
    launch.node,
    !agent.value && noAgents(),
  );
  dialog.step(t("New session"), form, action(t("Start"), start, { class: "primary", disabled: !agent.value }));
  agent.focus();
}
