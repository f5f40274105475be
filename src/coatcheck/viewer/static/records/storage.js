// The status area under the list, and clearing.

import { api } from "../shell/api.js";
import { openDialog } from "../shell/dialog.js";
import { button, h } from "../shell/dom.js";
import { size } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { action } from "../shell/states.js";
import { sessionName } from "./words.js";

/** @param {Api.RecordStatus} status @param {() => unknown} clear */
export function storageStatus(status, clear) {
  const used = t("{used} of {most}", { used: size(status.disk_bytes), most: size(status.keep_bytes) });
  return [
    h(
      "div",
      {},
      h("div", {}, counted(status.records, "1 record", "{n} records"), " · ", used),
      h(
        "div",
        { class: status.failed_to_persist > 0 && "problem" },
        t("{n} failed to persist", { n: status.failed_to_persist }),
      ),
    ),
    button(t("Clear…"), clear, { disabled: !status.records, "data-key": "clear" }),
  ];
}

/** First what to clear, then whether to. @param {string | undefined} session @param {() => unknown} cleared */
export function askToClear(session, cleared) {
  const dialog = openDialog(t("Clear records"));
  /** @param {Params} params @param {string} question @param {Child} [name] */
  const confirm = (params, question, name) => {
    const clear = async () => {
      await api("/page/records", { method: "DELETE", params });
      dialog.close();
      cleared();
    };
    const danger = action(t("Delete for good"), clear, { class: "danger" });
    // The second click of a double click is no second confirmation.
    danger.addEventListener("click", (event) => event.detail > 1 && event.stopImmediatePropagation(), true);
    dialog.step(question, [name, h("p", {}, t("This cannot be undone."))], danger);
  };
  const name = () => session && h("p", { class: "named" }, sessionName(session));
  dialog.step(
    t("Clear records"),
    [h("p", {}, t("Only records are deleted. Sessions and the vault stay.")), name()],
    [
      session && button(t("This session's"), () => confirm({ session }, t("Delete this session's records?"), name())),
      button(t("All records"), () => confirm({ all: true }, t("Delete all records?"))),
    ],
  );
}
