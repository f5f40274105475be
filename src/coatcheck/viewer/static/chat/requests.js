// What an agent waits for: an approval, or answers to its questions.

import { withPlaceholders } from "../sessions/markup.js";
import { arrange, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { action, notice } from "../shell/states.js";

/** @typedef {import("./live.js").Change} Post */

/** The cards of one session. @param {Post} change @param {() => void} [onAnswered] For the focus, since the card goes. */
export function requestList(change, onAnswered) {
  const node = h("div", { class: "requests", "aria-live": "polite" });
  /** @type {Post} */
  const post = (rest, body) => change(rest, body).then(onAnswered);
  /** @type {Map<string, HTMLElement>} */
  let cards = new Map();
  /** A card stays as it is, with what has been typed into it. @param {Api.ChatView["requests"]} requests */
  const show = (requests) => {
    cards = new Map(requests.map((each) => [each.id, cards.get(each.id) ?? requestCard(each, post)]));
    arrange(node, [...cards.values()]);
  };
  return { node, show };
}

/** The second click of a double click may find Stop, or the next request, where the first one landed. @param {HTMLElement} node */
export function ignoreSecondClicks(node) {
  const onclick = (/** @type {MouseEvent} */ event) =>
    event.detail > 1 && event.target instanceof HTMLButtonElement && event.stopPropagation();
  node.addEventListener("click", onclick, true);
}

/** @param {Api.ChatView} chat @param {Post} change */
export function alwaysAllowed({ always_allowed: tools }, change) {
  if (!tools.length) return null;
  const askAgain = action(t("Ask again"), () => change("/approvals", undefined, "DELETE"), { class: "quiet" });
  return h(
    "p",
    { class: "aside always" },
    t("Always allowed in this session: {tools}", { tools: tools.join(", ") }),
    askAgain,
  );
}

/** @param {Api.Approval | Api.Questions} request @param {Post} post */
function requestCard(request, post) {
  const [title, body, choices] = request.type === "approval" ? approval(request, post) : questions(request, post);
  return h(
    "section",
    { class: "card request" },
    h("h3", {}, title),
    h("div", { class: "asked" }, body),
    request.is_cut && notice("warn", t("This is too long to show whole.")),
    h("div", { class: "choices" }, choices),
  );
}

/** @param {Api.Approval} request @param {Post} post @returns {Child[]} */
function approval({ id, tool, arguments: given, offers_always }, post) {
  const row = (/** @type {string[]} */ [name, text]) => [
    h("dt", {}, name),
    h("dd", {}, h("pre", {}, withPlaceholders(text))),
  ];
  return [
    t("Allow {tool}?", { tool }),
    h("dl", {}, given.map(row)),
    [
      action(t("Refuse"), () => post(`/approvals/${id}`, { granted: false })),
      offers_always &&
        action(
          t("Always, for {tool} in this session", { tool }),
          () => post(`/approvals/${id}`, { granted: true, always: true }),
          { class: "always" },
        ),
      action(t("Allow"), () => post(`/approvals/${id}`, { granted: true }), { class: "primary" }),
    ],
  ];
}

/** @param {Api.Questions} request @param {Post} post @returns {Child[]} */
function questions({ id, questions: asked }, post) {
  const fields = asked.map((each, number) => question(each, `${id}-${number}`));
  const answer = async () => {
    const answers = fields.map(({ read }) => read());
    if (answers.some((each) => !each.length)) throw new Error(t("Answer each question, or decline."));
    await post(`/questions/${id}`, { answers });
  };
  return [
    t("The agent asks"),
    fields.map(({ node }) => node),
    [
      action(t("Decline"), () => post(`/questions/${id}`, { answers: null })),
      action(t("Answer"), answer, { class: "primary" }),
    ],
  ];
}

/** @param {Api.Choice} choice */
function choice({ label, description }) {
  return h(
    "span",
    {},
    withPlaceholders(label),
    description && h("span", { class: "aside" }, withPlaceholders(description)),
  );
}

/** Its answer is the numbers of the choices, or a text. @param {Api.Question} question @param {string} name */
function question({ text, choices = [], multiple }, name) {
  const label = choices.length ? t("Another answer") : t("Your answer");
  const oninput = () => {
    for (const box of boxes) box.checked = false;
  };
  const onchange = () => {
    free.value = "";
  };
  const free = h("input", { type: "text", placeholder: label, "aria-label": label, autocomplete: "off", oninput });
  const boxes = choices.map(() => h("input", { type: multiple ? "checkbox" : "radio", name, onchange }));
  const node = h(
    "fieldset",
    {},
    h("legend", {}, withPlaceholders(text)),
    boxes.map((box, at) => h("label", {}, box, choice(choices[at]))),
    free,
  );
  return { node, read: () => free.value.toWellFormed() || boxes.flatMap((box, at) => (box.checked ? [at] : [])) };
}
