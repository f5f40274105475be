// Keeping the keyboard's focus when the control that has it is removed or hidden, as a button often is by its own work.

/** @type {{element: Element, around: HTMLElement[]} | null} */
let held = null;
/** What has the focus in place of the held element. @type {HTMLElement | null} */
let standIn = null;

/** The focus goes to what now has the control's `data-key`. Until there is one, it goes to what was around it. */
export function keepFocus() {
  addEventListener("focusin", remember);
  addEventListener("click", remember, true);
  const attributeFilter = ["hidden", "class", "disabled"];
  new MutationObserver(mend).observe(document.body, { subtree: true, childList: true, attributeFilter });
}

/** To the text that the page is about, or else to the page. */
export function focusContent() {
  const content = [...document.querySelectorAll("[data-content]")].find(isUsable) ?? document.querySelector("main");
  if (content instanceof HTMLElement) content.focus();
}

function remember() {
  const element = document.activeElement;
  if (element === standIn) return;
  const around = [];
  for (let parent = element?.parentElement; parent; parent = parent.parentElement) around.push(parent);
  [held, standIn] = [element && element !== document.body ? { element, around } : null, null];
}

/** @param {Element} element */
function isUsable(element) {
  return element.checkVisibility() && !element.matches(":disabled");
}

function mend() {
  if (!held || (document.activeElement === held.element && isUsable(held.element))) return;
  const around = held.around.find(isUsable);
  const key = held.element.getAttribute("data-key");
  const twins = key && around ? around.querySelectorAll(`[data-key="${CSS.escape(key)}"]`) : [];
  const again = [held.element, ...twins].find(isUsable);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
  else if (around && around !== standIn) standInWith(around);
}

/** @param {HTMLElement} element */
function standInWith(element) {
  standIn = element;
  if (!element.hasAttribute("tabindex")) {
    element.tabIndex = -1;
    element.addEventListener("blur", () => element.removeAttribute("tabindex"), { once: true });
  }
  element.focus({ preventScroll: true });
}
