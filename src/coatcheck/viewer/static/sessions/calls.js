// Reading a tool call by the shape of its arguments, whichever agent made it.

import { h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { plainText } from "./markup.js";

/** @import { Texts } from "./markup.js" */
/** @import { Call } from "./steps.js" */

const PATH = /^(file_?path|path|file|absolute_path|notebook_path)$/i;
const COMMAND = /^(command|cmd|script)$/;
const TELLING = [COMMAND, /^(pattern|query|url|description)$/, PATH];
const OLD_TEXT = /^old_?(string|text|str)$/i;
const NEW_TEXT = /^new_?(string|text|str)$/i;
const PATCH = /^(\*\*\* Begin Patch|diff --git |--- \S.*\n\+\+\+ )/;
const GIST_CHARACTERS = 240;

/** @param {unknown} value @returns {[string, unknown][]} */
function fieldsOf(value) {
  if (value == null) return [];
  return typeof value === "object" && !Array.isArray(value) ? Object.entries(value) : [["", value]];
}

/** @param {[string, unknown][]} fields @param {RegExp} name */
function textIn(fields, name) {
  const found = fields.find(([key, value]) => name.test(key) && typeof value === "string");
  return /** @type {string | undefined} */ (found?.[1]);
}

/** One line that tells a call from its neighbours. @param {Call} call */
export function gist(call) {
  const fields = fieldsOf(call.arguments).map(([name, value]) => {
    const words = COMMAND.test(name) && Array.isArray(value) ? value.join(" ") : value;
    return /** @type {[string, unknown]} */ ([name, words]);
  });
  const text = [...TELLING, /(?:)/].map((name) => textIn(fields, name)).find(Boolean) ?? "";
  const patched =
    PATCH.test(text) && [...text.matchAll(/^(?:\*\*\* \w+ File:|\+\+\+) (.+)/gm)].map((match) => match[1]);
  return (patched ? patched.join(", ") : text).slice(0, GIST_CHARACTERS).replace(/\s+/g, " ");
}

/** @param {unknown} value @returns {MarkupText[]} */
function diffsIn(value) {
  if (typeof value === "string") return PATCH.test(value) ? [{ kind: "diff", text: value }] : [];
  const fields = fieldsOf(value);
  const [before, text] = [textIn(fields, OLD_TEXT), textIn(fields, NEW_TEXT)];
  return before !== undefined && text !== undefined ? [{ kind: "diff", before, text }] : [];
}

/** @param {Call} call */
export function isEdit(call) {
  return (
    !call.large &&
    [call.arguments, ...fieldsOf(call.arguments).flatMap(([, value]) => value)].some((each) => diffsIn(each).length)
  );
}

/** Its arguments and its outcome. @param {Call} call @param {import("./views.js").Context} context */
export function callBody(call, { texts, payloads }) {
  const outputs = call.outputs.map((output) => payloads.plain(output));
  const outcome = call.status === "failed" || call.status === "blocked" ? t("Error") : t("Result");
  return [
    call.large
      ? payloads.plain({ text: String(call.arguments), payload: call.large })
      : argumentViews(call.arguments, texts),
    outputs.length > 0 && h("div", { class: `output ${call.status}` }, h("div", { class: "label" }, outcome), outputs),
  ];
}

/** @param {unknown} given @param {Texts} texts */
function argumentViews(given, texts) {
  const fields = fieldsOf(given);
  const own = typeof given === "string" ? [] : diffsIn(given);
  const [brief, long] = [/** @type {Child[]} */ ([]), /** @type {Child[]} */ (own.map((diff) => texts.rich(diff)))];
  for (const [name, value] of fields) {
    if (own.length && (OLD_TEXT.test(name) || NEW_TEXT.test(name))) continue;
    const diffs = [value].flat().map(diffsIn);
    const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
    if (diffs.length && diffs.every((each) => each.length)) {
      long.push(diffs.flat().map((diff) => texts.rich(diff)));
    } else if (COMMAND.test(name) || text.includes("\n") || !name) {
      const language = typeof value !== "string" ? "json" : COMMAND.test(name) ? "bash" : textIn(fields, PATH);
      long.push(name && h("div", { class: "label" }, name), texts.rich({ kind: "code", text, language }));
    } else {
      brief.push(h("div", {}, h("dt", {}, name), h("dd", {}, plainText(text))));
    }
  }
  return [brief.length > 0 && h("dl", {}, brief), long];
}
