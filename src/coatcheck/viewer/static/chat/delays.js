// What holds up a turn or has ended an agent, and what to do about it.

import { badge, facts, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { advice } from "../shell/states.js";
import { span, ticking } from "./clock.js";

/** @typedef {import("../shell/i18n.js").Text} Text */

/** A name, a tone, what is happening, and what to do. @type {Record<Api.Delay["kind"], [Text, string, Text, Text]>} */
const DELAYS = {
  login: [
    "Login refused",
    "bad",
    "The provider refuses the key or login of {agent}.",
    "Log in again in a terminal, then end this session and continue it. A key from the environment needs a new start of coatcheck.",
  ],
  limit: [
    "Rate limited",
    "warn",
    "The provider's rate limit or quota is reached.",
    "Wait, or check your plan and usage with the provider.",
  ],
  unreachable: [
    "No connection",
    "bad",
    "The provider cannot be reached.",
    "Check the network, the proxy and the upstream's address.",
  ],
  rejected: [
    "Request refused",
    "bad",
    "The request was refused.",
    "Mend the cause that the error names, such as the model or the size of the conversation.",
  ],
  "provider-error": [
    "Provider error",
    "warn",
    "The provider reports an error of its own.",
    "It often passes. The provider's status page may say more.",
  ],
  "broken-reply": ["Reply broke off", "warn", "The reply broke off.", "If it happens again, check the network."],
  "silent-provider": [
    "Waiting for the provider",
    "warn",
    "The provider has the request, and is sending nothing.",
    "The model may still be thinking. Wait, or stop and send again.",
  ],
  tool: ["Running a tool", "", "{tool} is still running.", "Wait, or stop it."],
  "silent-agent": [
    "Agent is silent",
    "warn",
    "{agent} says nothing, and is not waiting for the provider.",
    "It may be frozen. Stop asks it to stop, and ends it if it does not.",
  ],
  stopping: [
    "Stopping",
    "warn",
    "{agent} has not stopped yet.",
    "It is ended if it does not stop soon. End session does that at once.",
  ],
};

/** @param {Api.Delay} delay */
export function delayBadge({ kind }) {
  return badge(t(DELAYS[kind][0]), DELAYS[kind][1]);
}

/** @param {string} tone @param {string} what @param {string} toDo @param {...Child} more */
function explained(tone, what, toDo, ...more) {
  return h("div", { class: `notice explained ${tone}` }, h("p", {}, h("strong", {}, what), " ", advice(toDo)), more);
}

/** @param {Api.Delay} delay @param {string} agent @param {boolean} isOver */
function progress({ since, failures = 0, retry_at }, agent, isOver) {
  if (!failures) return facts(ticking((now) => t("For {time}", { time: span(now - since) })));
  const retry = (/** @type {number} */ now) => {
    const time = span((retry_at ?? 0) - now);
    const isAhead = (retry_at ?? 0) > now;
    if (isOver) return isAhead ? t("The provider asks to wait {time}", { time }) : t("Send again when it is mended");
    return isAhead
      ? t("The provider asks to wait {time} before the next try", { time })
      : t("{agent} tries again", { agent });
  };
  return facts(t("Failed tries: {n}", { n: failures }), ticking(retry));
}

/** Nothing while all is well. @param {Api.ChatView} chat @param {string | null} [toldAlready] The transcript's last error. */
export function trouble({ state, agent, delay, failure, error }, toldAlready) {
  const reason = (/** @type {string | undefined} */ text) =>
    text && text !== toldAlready && h("p", { class: "reason" }, text);
  if (state === "failed") {
    const what =
      failure === "silent" ? t("The agent stopped answering, so it was ended.") : t("The agent ended unexpectedly.");
    return explained("bad", what, t("Continue this session to start it again, or start a new one."), reason(error));
  }
  if (!delay || (state !== "working" && state !== "idle")) return null;
  const [, tone, what, toDo] = DELAYS[delay.kind];
  const said =
    delay.kind !== "tool" && state === "working" && delay.detail && h("p", { class: "reason" }, delay.detail);
  return explained(
    tone,
    t(what, { agent, tool: delay.detail ?? "" }),
    t(toDo),
    said,
    progress(delay, agent, state === "idle"),
  );
}
