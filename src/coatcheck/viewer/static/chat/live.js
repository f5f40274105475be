// The sessions that this viewer drives: finding one, and changing it.

import { api, loadSetup, setup } from "../shell/api.js";
import { badge } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { delayBadge } from "./delays.js";

/** @typedef {(rest: string, body?: unknown, method?: string) => Promise<unknown>} Change */

/** @type {Partial<Record<Api.ChatView["state"], [string, string]>>} */
const OPEN_STATES = {
  idle: [t("Ready"), ""],
  working: [t("Working"), "good live"],
  waiting: [t("Waiting for you"), "warn"],
};

/** @param {string | null | undefined} id A session's. */
export function chatOf(id) {
  return setup.chats.find((chat) => chat.id === id);
}

/** @param {Api.ChatView | undefined} chat */
export function isInTurn(chat) {
  return chat?.state === "working" || chat?.state === "waiting";
}

/** Nothing, once it has ended. @param {Api.ChatView | undefined} chat */
export function stateBadge(chat) {
  if (chat?.state === "working" && chat.delay) return delayBadge(chat.delay);
  const state = chat && OPEN_STATES[chat.state];
  return state && badge(...state);
}

/** @param {string} id @param {() => void} redraw @returns {Change} */
export function changer(id, redraw) {
  return async (rest, body, method = "POST") => {
    await api(`/page/chats/${id}${rest}`, { method, body });
    // The change is made, so a failure to read it back must not look like its own. Polling tries again.
    await loadSetup().catch(() => {});
    redraw();
  };
}
