// How secrets, their exposures and their places are named.

import { setup } from "../shell/api.js";
import { t } from "../shell/i18n.js";

/** @type {Record<string, string>} */
const BY_DETECTOR = {
  "env-file": t("It is in a .env file"),
  "secret-file": t("It is in a file of credentials"),
  environment: t("It is in the environment"),
  listed: t("You listed it"),
  "redact-values": t("Your configuration lists it"),
  "project-file": t("The project's settings list it"),
  credential: t("It is the agent's own credential"),
  "own-token": t("It is one of coatcheck's own tokens"),
  literal: t("It looks like a placeholder"),
  ner: t("The name model took it for a name"),
};

/** @param {string} detector @param {string} type */
export function whyMasked(detector, type) {
  if (Object.hasOwn(BY_DETECTOR, detector)) return BY_DETECTOR[detector];
  if (detector.startsWith("context-")) return t("It stands where a secret would");
  if (detector === "deny-pattern" || setup.own_patterns.includes(detector)) return t("It matches one of your patterns");
  return setup.personal_types.includes(type)
    ? t("It has the form of personal data")
    : t("It has the form of a key or token");
}

/** @param {Api.AuditedSecret} secret */
export function isExposed({ exposures }) {
  return exposures.some((each) => !each.dealt_with);
}

/** @param {Api.AuditedSecret} secret */
export function isCertain({ exposures }) {
  return exposures.some((each) => !each.dealt_with && each.certain);
}

/** @param {Api.Exposure} exposure */
export function exposureText({ host, certain }) {
  const provider = { provider: host || t("the agent's provider") };
  return certain ? t("Sent to {provider}", provider) : t("May have been sent to {provider}", provider);
}

/** @param {string} kind @param {string} name */
export function placeText(kind, name) {
  if (!name) return t("a place known only when the call ran");
  /** @type {Record<string, string>} */
  const places = {
    host: t("the host {name}", { name }),
    file: t("the file {name}", { name }),
    program: t("the program {name}", { name }),
    published: t("text published by {name}", { name }),
  };
  return places[kind] ?? t("the tool {name}", { name });
}
