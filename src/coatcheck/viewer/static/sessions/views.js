// One step, as the chat shows it and as the terminal does.

import { setup } from "../shell/api.js";
import { badge, fold, h } from "../shell/dom.js";
import { fullTime, minute, second } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { here, href } from "../shell/route.js";
import { callBody, gist, isEdit } from "./calls.js";
import { withPlaceholders } from "./markup.js";

/** @import { Step, Call, SubAgent } from "./steps.js" */
/** @typedef {{session: string, texts: import("./markup.js").Texts, payloads: import("./payloads.js").Payloads, open?: boolean, nest: (child: Api.Session) => Child}} Context */

const ASIDES = {
  reasoning: t("Reasoning"),
  instructions: t("Instructions"),
  injected: t("Added by the agent"),
  summary: t("Summary of the earlier conversation"),
};
/** The label and the tone of each. */
const OUTCOMES = {
  pending: [t("No result yet"), ""],
  failed: [t("Failed"), "bad"],
  blocked: [t("Blocked"), "bad"],
  refused: [t("Refused"), "warn"],
  stopped: [t("Stopped"), ""],
  "never ran": [t("Never ran"), ""],
  "never finished": [t("Never finished"), ""],
};
const SIGNS = {
  prompt: "❯",
  answer: "●",
  reasoning: "∴",
  instructions: "§",
  injected: "+",
  summary: "≡",
  call: "$",
  error: "✗",
  stopped: "■",
  agent: "↳",
};
const GIST_CHARACTERS = 240;
const OUTPUT_LINES = 3;

/** @param {string} name @param {string} text @param {Child} [end] */
function summary(name, text, end) {
  return [h("strong", {}, name), h("span", { class: "gist" }, withPlaceholders(text.slice(0, GIST_CHARACTERS))), end];
}

/** @param {Call} call */
function callSummary(call) {
  const outcome = call.status !== "completed" && badge(OUTCOMES[call.status][0], OUTCOMES[call.status][1]);
  return summary(call.name || t("Tool result"), gist(call), outcome);
}

/** Its record says why, and can permit it. @param {Call} call @param {Context} context */
function blockedLink({ status }, { session }) {
  const address = href("records", "", { session, source: "tool_call", status: "blocked" });
  return status === "blocked" && setup.keeps_records && h("a", { href: address }, t("See why, or permit it"));
}

/** @param {SubAgent} step @param {Context} context */
function subAgent({ session }, { open, nest }) {
  const link = h("a", { href: here({ entry: null }, session.id) }, t("Open on its own"));
  return fold({ open }, summary(t("Sub-agent"), session.title ?? ""), () => [nest(session), link]);
}

/** A link to this very entry. @param {Step} step @param {Context} context @param {(time: number) => string} format */
function timeLink({ entry }, context, format) {
  // An agent's own transcript may give no time.
  if (!entry.time) return h("span", { class: "time" });
  const address = entry.seq > 0 && here({ entry: entry.seq }, context.session);
  return h("a", { class: "time", href: address, title: fullTime(entry.time), tabindex: -1 }, format(entry.time));
}

/** @param {Step} step @param {Context} context @returns {Child} */
export function chatStep(step, context) {
  const { payloads, open } = context;
  if (step.kind === "agent") return subAgent(step, context);
  if (step.kind === "call") {
    return fold({ open: open ?? (isEdit(step) || step.status === "blocked") }, callSummary(step), () => [
      callBody(step, context),
      blockedLink(step, context),
    ]);
  }
  if (step.kind === "stopped") return t("Stopped");
  const { text } = step.body;
  if (step.kind === "error")
    return h("div", { class: "notice bad" }, h("strong", {}, t("The turn failed")), h("p", { class: "reason" }, text));
  const prose = () => payloads.prose(step.body);
  if (step.kind === "answer") return prose();
  if (step.kind === "prompt")
    return [h("div", { class: "bubble" }, payloads.plain(step.body)), timeLink(step, context, minute)];
  const isProse = step.kind === "reasoning" || step.kind === "summary";
  return fold({ open }, summary(ASIDES[step.kind], text), isProse ? prose : () => payloads.plain(step.body));
}

/** @param {Step} step @param {Context} context @returns {Child} */
export function terminalStep(step, context) {
  return [
    timeLink(step, context, second),
    h("span", { class: "sign", "aria-hidden": "true" }, SIGNS[step.kind]),
    h("div", {}, terminalText(step, context)),
  ];
}

/** @param {Step} step @param {Context} context @returns {Child} */
function terminalText(step, context) {
  const { payloads, open } = context;
  if (step.kind === "agent") return subAgent(step, context);
  if (step.kind === "call") {
    const lines = (step.outputs[0]?.text ?? "").trimEnd().split("\n");
    const rest = lines.length - OUTPUT_LINES;
    const head = lines
      .slice(0, OUTPUT_LINES)
      .map((line) => line.slice(0, GIST_CHARACTERS))
      .join("\n");
    const more = step.outputs[0]?.payload ? "\n…" : rest > 0 && `\n… ${counted(rest, "1 more line", "{n} more lines")}`;
    return [
      fold({ open }, callSummary(step), () => callBody(step, context)),
      head && h("pre", { class: "glimpse" }, withPlaceholders(head), more),
    ];
  }
  if (step.kind === "stopped") return t("Stopped");
  const whole = () => payloads.plain(step.body);
  if (step.kind === "prompt" || step.kind === "answer" || step.kind === "error") return whole();
  return fold({ open }, summary(ASIDES[step.kind], step.body.text), whole);
}
