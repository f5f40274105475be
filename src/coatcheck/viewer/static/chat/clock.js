// Text that changes with time alone.

import { h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";

const TICK_MILLISECONDS = 1000;

/** @param {number} seconds */
export function span(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  if (whole < 120) return t("{n} s", { n: whole });
  return whole < 7200 ? t("{n} min", { n: Math.round(whole / 60) }) : t("{n} h", { n: Math.round(whole / 3600) });
}

/** It is written anew each second while it is in the page, and not read out each time. @param {(now: number) => string} text */
export function ticking(text) {
  const node = h("span", { "aria-live": "off" }, text(Date.now() / 1000));
  const timer = setInterval(() => {
    if (node.isConnected) node.textContent = text(Date.now() / 1000);
    else clearInterval(timer);
  }, TICK_MILLISECONDS);
  return node;
}
