// Under a transcript: continuing the session, sending to it, and what it waits for.

import { api, loadSetup, setup } from "../shell/api.js";
import { arrange, facts, fill, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { action, notice } from "../shell/states.js";
import { requestCard } from "./requests.js";
import { APPROVALS, approvalMenu, stateBadge } from "./start.js";

/** Unsent text, by session. It may hold a secret, so it is kept in memory alone. @type {Map<string, string>} */
const drafts = new Map();

/**
 * Null for a session that this viewer cannot drive.
 * @param {import("../sessions/transcript.js").Transcript} transcript @param {() => void} onSent
 */
export function composer(transcript, onSent) {
  const { id, project, parent_id, adapter, binding, counts } = transcript.session;
  const current = () => setup.chats.find((chat) => chat.id === id);
  const canContinue = project === setup.project && !parent_id && adapter && binding.adapter_native_id;
  if (!canContinue && !current()) return null;

  /** @param {string} path @param {string} method @param {unknown} [body] */
  const change = async (path, method, body) => {
    await api(`/page/chats${path}`, { method, body });
    // The change is made, so a failure to read it back must not look like its own. Polling tries again.
    await loadSetup().catch(() => {});
    draw();
  };
  /** @type {import("./requests.js").Post} */
  const post = (rest, body) => change(`/${id}${rest}`, "POST", body);

  const sendText = async () => {
    const text = input.value;
    if (!text.trim()) return;
    await post("/send", { text: text.toWellFormed() });
    if (drafts.get(id) === text) drafts.delete(id);
    if (input.value === text) input.value = "";
    onSent();
    input.focus();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    // An input method takes Enter to choose its text. Safari tells that only by the key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    if (!send.hidden) send.click();
  };
  /** @type {HTMLTextAreaElement} */
  const input = h("textarea", {
    "aria-label": t("Message"),
    placeholder: t("Message the agent. Shift+Enter starts a new line."),
    // A browser's spelling service may send the text away.
    spellcheck: "false",
    oninput: () => drafts.set(id, input.value),
    onkeydown,
  });
  input.value = drafts.get(id) ?? "";
  const send = action(t("Send"), sendText, { class: "primary" });
  const stop = action(t("Stop"), () => post("/stop", {}));
  const end = action(t("End session"), () => change(`/${id}`, "DELETE"), { class: "quiet" });
  const status = h("div", { role: "status" });
  const writing = h("div", { class: "writing" }, input, h("div", { class: "choices" }, status, end, stop, send));

  const approval = approvalMenu();
  const resume = async () => {
    await change("", "POST", { session: id, approval: approval.value });
    input.focus();
  };
  const resuming = h("div", { class: "choices" }, approval, action(t("Continue this session"), resume));
  const problem = h("div", { role: "alert" });
  const requests = h("div", { class: "requests", "aria-live": "polite" });
  const elsewhere = h(
    "p",
    { class: "aside" },
    t("This session is open in a terminal. Leave it there to continue here."),
  );
  const node = h("footer", { class: "composer" }, problem, requests, writing, resuming, elsewhere);
  // The second click of a double click may find Stop, or the next request, where the first one landed.
  node.addEventListener(
    "click",
    (event) => event.detail > 1 && event.target instanceof HTMLButtonElement && event.stopPropagation(),
    true,
  );
  /** @type {Map<string, HTMLElement>} */
  let cards = new Map();
  let drawn = "";

  function draw() {
    const chat = current();
    // Two agents must not write one transcript.
    const inTerminal = setup.open_in_terminals.includes(id);
    node.hidden = !chat && !inTerminal && transcript.isRunning;
    const source = JSON.stringify([chat, inTerminal, transcript.lastError]);
    if (drawn === source) return;
    drawn = source;
    const state = stateBadge(chat);
    writing.hidden = !state;
    resuming.hidden = Boolean(state) || inTerminal;
    elsewhere.hidden = Boolean(state) || !inTerminal;
    [send.hidden, stop.hidden] = [chat?.state !== "idle", chat?.state === "idle"];
    fill(status, chat && facts(state, chat.agent, APPROVALS[chat.approval]));
    const reason = chat?.error && chat.error !== transcript.lastError && h("p", { class: "reason" }, chat.error);
    fill(problem, chat?.state === "failed" && notice("bad", t("The agent ended unexpectedly."), reason));
    // A card stays as it is, with what has been typed into it.
    cards = new Map(chat?.requests.map((each) => [each.id, cards.get(each.id) ?? requestCard(each, post)]));
    arrange(requests, [...cards.values()]);
  }

  draw();
  // By then it is in the page. A session with a past is read first, and `j` and `k` must go on working.
  if (!counts.turns) requestAnimationFrame(() => input.focus());
  return { node, draw };
}
