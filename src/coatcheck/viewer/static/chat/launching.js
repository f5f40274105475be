// What starting and continuing a session share: the menus, and a start that can be cancelled.

import { api, loadSetup } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { span, ticking } from "./clock.js";

const SLOW_SECONDS = 15;

export const APPROVALS = {
  ask: t("Ask before tools run"),
  all: t("Allow every tool"),
  none: t("Refuse tools that ask"),
};

export function approvalMenu() {
  const options = Object.entries(APPROVALS).map(([value, text]) => h("option", { value }, text));
  return h("select", { "aria-label": t("Approvals") }, options);
}

/** @returns {Promise<Api.StartableAgent[]>} */
export function loadAgents() {
  return api("/page/chats/agents");
}

/**
 * A menu of agents, in which one that is missing cannot be chosen, and a menu of the chosen one's profiles.
 * @param {Api.StartableAgent[]} agents @param {string[]} labels @param {string | null} [wanted] @param {string | null} [wantedProfile]
 */
export function agentMenus(agents, [agentLabel, profileLabel], wanted, wantedProfile) {
  const option = (/** @type {Api.StartableAgent} */ { name, is_installed }) =>
    h(
      "option",
      { value: name, disabled: !is_installed },
      is_installed ? name : t("{agent} (not installed)", { agent: name }),
    );
  const offerProfiles = () => {
    const names = agents.find(({ name }) => name === agent.value)?.profiles ?? [];
    const options = names.map((value) => h("option", { value, selected: value === wantedProfile }, value));
    fill(profile, h("option", { value: "" }, t("The agent's own setup")), options);
  };
  /** @type {HTMLSelectElement} */
  const agent = h("select", { "aria-label": agentLabel, onchange: offerProfiles }, agents.map(option));
  const profile = h("select", { "aria-label": profileLabel });
  const installed = agents.filter(({ is_installed }) => is_installed);
  const owner = installed.find(({ profiles }) => profiles.includes(wantedProfile ?? ""));
  agent.value = (owner ?? installed.find(({ name }) => name === wanted) ?? installed[0])?.name ?? "";
  offerProfiles();
  return { agent, profile };
}

/** @param {HTMLElement} control */
export function labelled(control) {
  return h("label", {}, control.ariaLabel, control);
}

/** One start of an agent at a time. */
export class Launch {
  /** Tells how long it has taken. */
  node = h("p", { class: "aside launch", role: "status" });
  #ticket = "";

  /** The session's id, or null if the start was cancelled. @param {string} agent @param {object} wanted */
  async start(agent, wanted) {
    const [ticket, began] = [crypto.randomUUID(), Date.now() / 1000];
    this.#ticket = ticket;
    const text = (/** @type {number} */ now) => {
      const values = { agent, time: span(now - began) };
      return now - began < SLOW_SECONDS
        ? t("Starting {agent}… {time}", values)
        : t(
            "{agent} is slow to start: {time}. It may be waiting for a login or an MCP server. Cancel, and try it in a terminal.",
            values,
          );
    };
    fill(this.node, ticking(text));
    try {
      /** @type {string} */
      const id = await api("/page/chats", { method: "POST", body: { ...wanted, ticket } });
      // It was ready before the cancellation arrived.
      if (this.#ticket !== ticket) await api(`/page/chats/${id}`, { method: "DELETE" });
      await loadSetup();
      return this.#ticket === ticket ? id : null;
    } catch (error) {
      if (this.#ticket === ticket) throw error;
      return null;
    } finally {
      this.#ticket = "";
      fill(this.node);
    }
  }

  /** Ends the agent, if one is starting. */
  async cancel() {
    const ticket = this.#ticket;
    this.#ticket = "";
    if (ticket) await api(`/page/chats/starts/${ticket}`, { method: "DELETE" });
  }
}
