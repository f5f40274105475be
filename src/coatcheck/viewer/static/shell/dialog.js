import { button, fill, h } from "./dom.js";
import { t } from "./i18n.js";

/** A modal dialog, which is removed when it closes. `step` fills it. @param {string} label @param {() => unknown} [onClose] */
export function openDialog(label, onClose) {
  const dialog = h("dialog", { "aria-label": label, onclose: (event) => event.target.remove() });
  if (onClose) dialog.addEventListener("close", onClose);
  document.body.append(dialog);
  dialog.showModal();
  return {
    close: () => dialog.close(),
    /** @param {string} title @param {Child} text @param {Child} choices */
    step(title, text, choices) {
      const cancel = button(t("Cancel"), () => dialog.close());
      fill(dialog, h("h2", {}, title), text, h("div", { class: "choices" }, cancel, choices));
      (dialog.querySelector("textarea") ?? cancel).focus();
    },
  };
}
