// How records are named and explained.

import { setup } from "../shell/api.js";
import { badge } from "../shell/dom.js";
import { dayAndMinute } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { projectName } from "../shell/listing.js";

export const SOURCES = {
  request: t("Request"),
  context: t("Conversation"),
  tool_result: t("Tool result"),
  tool_call: t("Tool call"),
  reply: t("Reply"),
};

export const STATUSES = { ok: t("OK"), "rules-only": t("Rules only"), failed: t("Failed"), blocked: t("Blocked") };
const TONES = { ok: "good", "rules-only": "warn", failed: "bad", blocked: "bad" };

/** @param {Api.RecordSummary} record */
export function statusBadge(record) {
  if (wasSent(record) && Object.keys(record.unmasked_counts).length) return badge(t("Sent in clear"), "bad");
  return badge(STATUSES[record.status], record.status === "ok" && !record.verified ? "" : TONES[record.status]);
}

/** What came in, and what went out. @param {Api.RecordSummary} record @returns {[string, string]} */
export function sideNames(record) {
  const { source, verified } = record;
  if (source === "tool_call") return [t("What the model wrote"), t("What the tool got")];
  if (source === "reply") return [t("What the model wrote"), t("What you saw")];
  if (!wasSent(record)) return [t("What the agent sent"), t("What was not sent")];
  return [t("What the agent sent"), verified ? t("What the provider saw") : t("What was stored")];
}

/** With all that tells it from another session of the same title. @param {string} id */
export function sessionName(id) {
  const session = setup.choices.record_sessions.find((each) => each.id === id);
  const facts = session ? [projectName(session.project), session.agent, dayAndMinute(session.started_at)] : [];
  return [setup.titles[id], ...facts, id.slice(0, 8)].filter(Boolean).join(" · ");
}

/** Whether it is of a request that may have reached the provider. @param {Api.RecordSummary} record */
export function wasSent({ source, status }) {
  return source !== "tool_call" && source !== "reply" && (status === "ok" || status === "rules-only");
}

/** What happened, and the tone to say it in. @param {Api.Record} record @returns {[string, string]} */
export function explanation(record) {
  const { status, unmasked } = record;
  if (status === "failed") return ["bad", t("This request never reached the provider.")];
  if (status === "blocked") {
    return record.source === "tool_call"
      ? ["bad", t("This call was blocked, so the tool never ran. The model was told why.")]
      : ["bad", t("This request was blocked, so nothing was sent.")];
  }
  if (record.direction === "restore") {
    return unmasked.length
      ? ["warn", t("The model wrote a value here in clear, so the provider has it. It is hidden only on this machine.")]
      : ["good", t("The model wrote placeholders. The real values were put back on this machine.")];
  }
  if (unmasked.length) {
    const text = counted(
      new Set(unmasked.map((hit) => hit.placeholder)).size,
      "1 value here went to the provider in clear. It is hidden only on this machine.",
      "{n} values here went to the provider in clear. They are hidden only on this machine.",
    );
    return ["bad", text];
  }
  if (record.images.some(({ kept }) => !kept)) {
    return ["warn", t("An image here may have shown a secret to the provider. The Secrets page lists what is known.")];
  }
  if (!record.verified && record.hits.length) {
    return [
      "",
      t(
        "An earlier release wrote this record. It cannot show whether a value was replaced before it was sent, or only afterwards.",
      ),
    ];
  }
  if (status === "rules-only") {
    return [
      "warn",
      t("The name model failed, so only the rules ran. Secrets were masked, but names may have been sent."),
    ];
  }
  if (record.images.length && !record.hits.length) {
    return ["good", t("No secret was found in the text. The images are shown as they were sent.")];
  }
  return record.hits.length
    ? ["good", t("Each value found here was replaced by a placeholder before it left this machine.")]
    : ["good", t("No secret was found here, so nothing was replaced.")];
}

/** Why a call was blocked, for a person. The record's `reason` is worded for the model. @param {Api.CallBlock} block */
export function blockReason({ cause, label, destination }) {
  const names = { secret: label || t("A secret"), place: destination?.name ?? "" };
  return {
    host: t("{secret} would have gone to {place}, a host that it is not known to belong to.", names),
    unknown_destination: t("{secret} would have gone to a place that is known only when the call runs.", names),
    committed_file: t("{secret} would have been written to {place}, which git would commit.", names),
    prose_file: t("{secret} would have been written to {place}, a document for people to read.", names),
    published: t("{secret} would have been published by {place}.", names),
    loosens_protection: t("The call would have changed what coatcheck protects, or revealed a value."),
    tool_policy: t("This tool is not given secrets. The `tools` settings say which are."),
    other_session: t("It holds a placeholder that was given to another session."),
    broken_placeholder: t("It holds a placeholder that is invented, mistyped or cut short."),
    one_way: t("Nothing is restored while `one_way` is set."),
    quoting: t("The value could not be quoted safely at that place in the call."),
    cut_off: t("The call was cut off before its end."),
  }[cause];
}
