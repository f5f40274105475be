// What can be done with text that is selected, or a hit that is clicked, in a record or a session.

import { setup } from "../shell/api.js";
import { button, fill, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { askToAllow, askToHide } from "./changes.js";

const SHOWN_CHARACTERS = 80;

export function selectionBar() {
  // Pressing a button must not end the selection before the click.
  const onpointerdown = (/** @type {Event} */ event) => event.preventDefault();
  const bar = h("div", {
    class: "selected card",
    role: "toolbar",
    "aria-label": t("Selection"),
    hidden: true,
    onpointerdown,
  });
  document.addEventListener("selectionchange", () => {
    const chosen = selected();
    if (!chosen && bar.contains(document.activeElement)) return;
    bar.hidden = !chosen;
    fill(bar, chosen && choices(chosen, bar));
  });
  addEventListener("click", ({ target }) => {
    const mark = /** @type {Element} */ (target).closest("[data-project] mark:is(.placeholder, .value)");
    if (mark && getSelection()?.isCollapsed && !mark.closest("summary, a")) getSelection()?.selectAllChildren(mark);
  });
  // It may hold a revealed value.
  addEventListener("hashchange", () => close(bar));
  return bar;
}

/** @param {HTMLElement} bar */
function close(bar) {
  bar.hidden = true;
  bar.replaceChildren();
}

/** @typedef {{project: string, text: string, placeholder: string | undefined}} Chosen */

/** @returns {Chosen | null} */
function selected() {
  const selection = getSelection();
  const shown = selection?.toString().trim();
  if (!selection?.rangeCount || !shown) return null;
  const holder = selection.getRangeAt(0).commonAncestorContainer;
  const element = holder instanceof Element ? holder : holder.parentElement;
  const project = element?.closest("[data-project]")?.getAttribute("data-project");
  if (!element || !project) return null;
  const mark = element.closest("mark");
  const whole = mark?.dataset.placeholder ?? mark?.textContent ?? shown;
  const placeholder = new RegExp(`^(?:${setup.placeholder_pattern})$`).test(whole) ? whole : undefined;
  return { project, text: element.closest(".pane") ? unescaped(shown) : shown, placeholder };
}

/** A record's panes show JSON, in which a value's quotes and backslashes are escaped. @param {string} text */
function unescaped(text) {
  try {
    return JSON.parse(`"${text}"`);
  } catch {
    return text;
  }
}

/** @param {Chosen} chosen @param {HTMLElement} bar */
function choices({ project, text, placeholder }, bar) {
  /** @param {string} label @param {() => void} ask */
  const choice = (label, ask) =>
    button(label, () => {
      close(bar);
      ask();
    });
  const name = placeholder ?? text.slice(0, SHOWN_CHARACTERS);
  return [
    h("code", {}, name),
    !placeholder && choice(t("Hide this"), () => askToHide(project, text)),
    choice(t("Not a secret"), () => askToAllow(project, placeholder ? { secret: placeholder } : { text }, name)),
  ];
}
