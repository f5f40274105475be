// What an agent waits for: an approval, or answers to its questions.

import { withPlaceholders } from "../sessions/markup.js";
import { h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { action, notice } from "../shell/states.js";

/** @typedef {(rest: string, body: unknown) => Promise<unknown>} Post */

/** @param {Api.Approval | Api.Questions} request @param {Post} post */
export function requestCard(request, post) {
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
function approval({ id, tool, arguments: given }, post) {
  const row = (/** @type {string[]} */ [name, text]) => [
    h("dt", {}, name),
    h("dd", {}, h("pre", {}, withPlaceholders(text))),
  ];
  return [
    t("Allow {tool}?", { tool }),
    h("dl", {}, given.map(row)),
    [
      action(t("Refuse"), () => post(`/approvals/${id}`, { granted: false })),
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
    boxes.map((box, at) => h("label", {}, box, h("span", {}, withPlaceholders(choices[at])))),
    free,
  );
  return { node, read: () => free.value.toWellFormed() || boxes.flatMap((box, at) => (box.checked ? [at] : [])) };
}
