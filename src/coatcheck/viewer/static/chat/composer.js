// Under a transcript: continuing the session, sending to it, and what it waits for.

import { withPlaceholders } from "../sessions/markup.js";
import { setup } from "../shell/api.js";
import { facts, h, redrawer } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { here, href } from "../shell/route.js";
import { action } from "../shell/states.js";
import { continuing } from "./continuing.js";
import { trouble } from "./delays.js";
import { APPROVALS } from "./launching.js";
import { changer, chatOf, isInTurn, stateBadge } from "./live.js";
import { alwaysAllowed, ignoreSecondClicks, requestList } from "./requests.js";

/** Unsent text, by session. It may hold a secret, so it is kept in memory alone. @type {Map<string, string>} */
const drafts = new Map();

/**
 * Null for a session that no agent can continue.
 * @param {import("../sessions/transcript.js").Transcript} transcript @param {() => void} onSent
 */
export function composer(transcript, onSent) {
  const { id, parent_id, adapter, binding, counts } = transcript.session;
  if (parent_id || !adapter || !binding.adapter_native_id) return null;
  const change = changer(id, draw);

  const sendText = async () => {
    const text = input.value;
    if (!text.trim()) return;
    await change("/send", { text: text.toWellFormed() });
    for (const [session, draft] of drafts)
      if (draft === text && [id, successor()?.id].includes(session)) drafts.delete(session);
    if (input.value === text) input.value = "";
    onSent();
    input.focus();
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    // An input method takes Enter to choose its text. Safari tells that only by the key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    send.click();
  };
  /** @type {HTMLTextAreaElement} */
  const input = h("textarea", {
    "aria-label": t("Message"),
    placeholder: t("Message the agent. Shift+Enter starts a new line."),
    // A browser's spelling service may send the text away.
    spellcheck: "false",
    oninput: () => drafts.set(successor()?.id ?? id, input.value),
    onkeydown,
  });
  input.value = drafts.get(id) ?? "";
  const send = action(t("Send"), sendText, { class: "primary" });
  const stop = action(t("Stop"), () => change("/stop", {}).then(() => input.focus()));
  const end = action(t("End session"), () => change("", undefined, "DELETE"), { class: "quiet" });
  const [status, problem, queue] = [
    h("div", { role: "status" }),
    h("div", { role: "alert" }),
    h("ul", { class: "queue" }),
  ];
  const writing = h("div", { class: "writing" }, input, h("div", { class: "choices" }, status, end, stop, send));
  const requests = requestList(change, () => input.focus());
  const resuming = continuing(transcript.session, () => {
    draw();
    input.focus();
  });
  const node = h("footer", { class: "composer" }, problem, requests.node, queue, writing, resuming.node);
  ignoreSecondClicks(node);
  const redraw = redrawer();
  let wasOpen = false;

  /** The session that the agent has gone on to while this one was on show, as on `/clear`. */
  function successor() {
    return wasOpen && !chatOf(id) ? setup.chats.find((chat) => chat.earlier_ids.includes(id)) : undefined;
  }

  /** @param {string} next */
  function moveTo(next) {
    if (drafts.has(id)) drafts.set(next, drafts.get(id) ?? "");
    drafts.delete(id);
    if (node.isConnected) location.hash = here({ entry: null }, next);
  }

  function draw() {
    const [chat, next] = [chatOf(id), successor()];
    if (next) return moveTo(next.id);
    const isOpen = Boolean(stateBadge(chat));
    wasOpen ||= isOpen;
    const inTerminal = setup.open_in_terminals.includes(id);
    // Two agents must not write one transcript.
    node.hidden = !chat && !inTerminal && transcript.isRunning;
    resuming.sync(isOpen || node.hidden ? null : [chat?.state, inTerminal, transcript.session.binding.state]);
    [writing.hidden, stop.hidden] = [!isOpen, !isInTurn(chat)];
    input.hidden = send.hidden = end.hidden = Boolean(chat?.task);
    send.textContent = isInTurn(chat) ? t("Queue") : t("Send");
    redraw(status, chat, () => chat && standing(chat, change));
    redraw(
      problem,
      [chat?.state, chat?.delay, chat?.error, transcript.lastError],
      () => chat && trouble(chat, transcript.lastError),
    );
    redraw(queue, [chat?.state, chat?.queued], () => chat?.queued.map((message) => queued(message, chat, change)));
    requests.show(chat?.requests ?? []);
  }

  draw();
  // A session with a past is read first, and `j` and `k` must go on working.
  if (!counts.turns) focusOnceShown(input);
  return { node, draw };
}

/** @param {HTMLElement} control */
function focusOnceShown(control) {
  const showing = new ResizeObserver(() => {
    if (!control.clientHeight) return;
    showing.disconnect();
    control.focus();
  });
  showing.observe(control);
}

/** @param {Api.ChatView} chat @param {import("./live.js").Change} change */
function standing(chat, change) {
  const task =
    chat.task && h("a", { href: href("tasks", chat.task), "data-key": "task" }, t("Its task sends the prompts"));
  const earlier =
    chat.earlier_ids.length &&
    h("a", { href: here({ entry: null }, chat.earlier_ids.at(-1)) }, t("Earlier conversation"));
  return [facts(stateBadge(chat), chat.agent, APPROVALS[chat.approval], task, earlier), alwaysAllowed(chat, change)];
}

/** @param {Api.QueuedMessage} message @param {Api.ChatView} chat @param {import("./live.js").Change} change */
function queued({ id, text }, chat, change) {
  const take = (/** @type {boolean} */ send) => () => change(`/queue/${id}`, { send });
  return h(
    "li",
    {},
    h("span", { class: "aside" }, isInTurn(chat) ? t("Next") : t("Not sent")),
    h("p", {}, withPlaceholders(text)),
    chat.state === "idle" && action(t("Send now"), take(true)),
    chat.state !== "failed" && action(t("Remove"), take(false), { class: "quiet" }),
  );
}
