// How records are named and explained.

import { t } from "../shell/i18n.js";

export const SOURCES = {
  request: t("Request"),
  context: t("Conversation"),
  tool_result: t("Tool result"),
  tool_call: t("Tool call"),
  reply: t("Reply"),
};

export const STATUSES = { ok: t("OK"), "rules-only": t("Rules only"), failed: t("Failed"), blocked: t("Blocked") };
export const TONES = { ok: "good", "rules-only": "warn", failed: "bad", blocked: "bad" };

/** What came in, and what went out. @param {Api.RecordSummary} record @returns {[string, string]} */
export function sideNames({ source, status }) {
  if (source === "tool_call") return [t("What the model wrote"), t("What the tool got")];
  if (source === "reply") return [t("What the model wrote"), t("What you saw")];
  const wasSent = status === "ok" || status === "rules-only";
  return [t("What the agent sent"), wasSent ? t("What the provider saw") : t("What was not sent")];
}

/** @param {Api.Record} record */
export function explanation(record) {
  if (record.status === "failed") return t("This request could not be masked or forwarded, so nothing was sent.");
  if (record.status === "rules-only") {
    return t("The name model failed, so only the rules ran. Secrets were masked, but names may have been sent.");
  }
  if (record.status === "blocked") {
    return record.source === "tool_call"
      ? t("This call was blocked, so the tool never ran. The model was told why.")
      : t("This request was blocked, so nothing was sent.");
  }
  if (record.direction === "restore")
    return t("The model wrote placeholders. The real values were put back on this machine.");
  return record.hits.length
    ? t("Each value found here was replaced by a placeholder before it left this machine.")
    : t("No secret was found here, so nothing was replaced.");
}
