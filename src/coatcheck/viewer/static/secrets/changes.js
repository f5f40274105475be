// Changing what a project protects. Each change names its project, and can be undone afterwards.

import { api } from "../shell/api.js";
import { openDialog } from "../shell/dialog.js";
import { button, fill, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { projectName } from "../shell/listing.js";
import { action } from "../shell/states.js";
import { placeText } from "./words.js";

/** @typedef {{secret: string} | {text: string}} Which An id or a placeholder; or a value. */

/** The latest change, with its Undo. It stays while the pages change. */
export const changeLog = h("div", { class: "changed", role: "status", hidden: true });

/** @param {string} text @param {Child} [undo] */
function log(text, undo) {
  const dismiss = button("×", () => changeLog.toggleAttribute("hidden", true), {
    class: "quiet",
    "aria-label": t("Dismiss"),
  });
  fill(changeLog, h("span", {}, text), undo, dismiss);
  changeLog.hidden = false;
  changeLog.querySelector("button")?.focus();
}

/** @param {string} name @param {{project: string} & Record<string, unknown>} body @param {string} done @param {() => void} [close] */
export async function change(name, body, done, close) {
  const id = await api(`/page/changes/${name}`, { method: "POST", body });
  close?.();
  const undo = async () => {
    await api(`/page/changes/${id}`, { method: "DELETE" });
    log(t("Undone, in {project}.", { project: projectName(body.project) }));
  };
  log(`${done} ${t("This changes only {project}.", { project: projectName(body.project) })}`, action(t("Undo"), undo));
}

/** @param {string} project */
function scope(project) {
  return h("p", {}, t("This changes the project {project}, from the next request on.", { project }));
}

/** @param {string} project @param {Which} which @param {string} name */
export function askToAllow(project, which, name) {
  const dialog = openDialog(t("Not a secret"));
  const allow = () => change("allow", { project, ...which }, t("It is no longer masked."), dialog.close);
  const warning = h("p", {}, t("Providers will receive this value in clear."));
  const text = [h("p", { class: "named" }, name), warning, scope(project)];
  dialog.step(t("Stop masking this value?"), text, action(t("Stop masking it"), allow, { class: "danger" }));
}

/** @param {string} project @param {Which} which @param {string} name @param {string} key */
export function allowButton(project, which, name, key) {
  return button(t("Not a secret"), () => askToAllow(project, which, name), { class: "allow", "data-key": key });
}

/** @param {string} project @param {string} selected */
export function askToHide(project, selected) {
  const dialog = openDialog(t("Hide this"));
  const plain = { autocomplete: "off", spellcheck: "false" };
  const [value, label] = [h("textarea", { rows: 2, ...plain }, selected), h("input", { value: "SECRET", ...plain })];
  const hide = () =>
    change("hide", { project, text: value.value, label: label.value }, t("It is now masked."), dialog.close);
  const text = [
    h("label", {}, t("Value"), value),
    h("label", {}, t("Name in its placeholder"), label),
    h("p", {}, t("Stored history is masked too, and stays masked if you undo this.")),
    scope(project),
  ];
  dialog.step(t("Hide this value everywhere?"), text, action(t("Hide it"), hide, { class: "primary" }));
}

/** @param {string} project @param {string} secret @param {string} label @param {Api.Permit} permit */
export function permitButton(project, secret, label, permit) {
  const names = { secret: label, place: placeText(permit.kind, permit.pattern) };
  const ask = () => {
    const dialog = openDialog(t("Permit"));
    const done = t("{secret} may now go to {place}.", names);
    const grant = () => change("permit", { project, secret, permit }, done, dialog.close);
    const text = [h("p", {}, t("The call is not run again. Ask the agent to repeat it.")), scope(project)];
    dialog.step(t("Let {secret} go to {place}?", names), text, action(t("Permit it"), grant, { class: "danger" }));
  };
  return button(t("Permit"), ask, { "data-key": `permit ${permit.kind} ${permit.pattern}` });
}
