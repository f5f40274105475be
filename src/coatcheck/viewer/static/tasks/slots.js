// A task's two sessions: what each is doing, and what it waits for.

import { trouble } from "../chat/delays.js";
import { changer, chatOf, stateBadge } from "../chat/live.js";
import { alwaysAllowed, ignoreSecondClicks, requestList } from "../chat/requests.js";
import { withPlaceholders } from "../sessions/markup.js";
import { arrange, badge, facts, h, redrawer } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { href } from "../shell/route.js";
import { slotName } from "./words.js";

const STATES = {
  running: [t("Running"), "good live"],
  starting: [t("Starting"), ""],
  idle: [t("Waiting for its turn"), ""],
  working: [t("Working"), "good live"],
  waiting: [t("Waiting for you"), "warn"],
  exited: [t("Exited"), ""],
  failed: [t("Failed"), "bad"],
};

/** @param {() => void} onChange */
export function slotPanel(onChange) {
  const [cards, lives] = [h("div", { class: "slots" }), h("div")];
  const node = h("div", {}, cards, lives);
  ignoreSecondClicks(node);
  const redraw = redrawer();
  /** By session. @type {Map<string, ReturnType<typeof liveSlot>>} */
  let shown = new Map();

  /** @param {Api.Task} task @param {boolean} isDrivenHere */
  function draw(task, isDrivenHere) {
    const chats = task.slots.map(({ session }) => (session?.state === "running" ? chatOf(session.id) : undefined));
    const source = [task.slots, task.prompts, isDrivenHere, chats.map((chat) => [chat?.state, chat?.delay?.kind])];
    redraw(cards, source, () => task.slots.map((slot, at) => card(task, slot, chats[at], isDrivenHere)));
    const earlier = shown;
    shown = new Map();
    for (const [at, chat] of chats.entries()) {
      if (!chat) continue;
      const live = earlier.get(chat.id) ?? liveSlot(task.slots[at].name, chat.id, onChange);
      shown.set(chat.id, live);
      live.draw(chat);
    }
    arrange(
      lives,
      [...shown.values()].map((live) => live.node),
    );
  }
  return { node, draw };
}

/** @param {Api.Task} task @param {Api.SlotView} slot @param {Api.ChatView | undefined} chat @param {boolean} isDrivenHere */
function card({ prompts }, { name, agent, profile, session }, chat, isDrivenHere) {
  const isStarting = isDrivenHere && session?.state === "running" && !session.id;
  const known = isStarting ? "starting" : (session?.activity ?? session?.state);
  const [state, colour] = known ? STATES[known] : session ? [t("Unavailable"), "warn"] : [t("No session"), ""];
  const link =
    session?.available &&
    session.id &&
    h("a", { href: href("sessions", session.id), "data-key": `slot-${name}` }, t("Open the session"));
  return h(
    "section",
    { class: "card" },
    h(
      "div",
      { class: "heading" },
      h("h3", {}, slotName(name)),
      chat?.state === "working" ? stateBadge(chat) : badge(state, colour),
    ),
    facts(session?.agent ?? agent, profile, session?.exit_code && t("Exit code {n}", { n: session.exit_code }), link),
    known === "waiting" && !isDrivenHere && h("p", { class: "aside" }, t("Answer it where the task was started.")),
    Object.hasOwn(prompts, name) && h("pre", {}, withPlaceholders(prompts[name])),
  );
}

/** What a session of this viewer waits for, or is held up by. @param {string} slot @param {string} id @param {() => void} onChange */
function liveSlot(slot, id, onChange) {
  const change = changer(id, onChange);
  const [problem, allowed, requests] = [h("div", { role: "alert" }), h("div"), requestList(change)];
  const node = h("section", { class: "live-slot" }, h("h3", {}, slotName(slot)), problem, requests.node, allowed);
  const redraw = redrawer();
  /** @param {Api.ChatView} chat */
  const draw = (chat) => {
    redraw(problem, [chat.state, chat.delay], () => chat.state === "working" && trouble(chat));
    redraw(allowed, chat.always_allowed, () => alwaysAllowed(chat, change));
    requests.show(chat.requests);
    node.hidden = ![problem, allowed, requests.node].some((part) => part.hasChildNodes());
  };
  return { node, draw };
}
