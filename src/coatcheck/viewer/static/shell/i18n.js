// English text is its own key. The type check fails for a text that zh.js lacks.

import { preference } from "./preferences.js";
import { zh } from "./zh.js";

/** @typedef {keyof typeof zh} Text */

/** @type {"en" | "zh-CN"} */
export const language = (preference("language") ?? navigator.language).startsWith("zh") ? "zh-CN" : "en";

/** @param {Text} text @param {Record<string, string | number>} values For each `{name}`. */
export function t(text, values = {}) {
  return (language === "en" ? text : zh[text]).replace(/\{(\w+)\}/g, (_, name) =>
    values[name].toLocaleString(language),
  );
}

/** @param {number} n @param {string} one English for exactly one. @param {Text} many */
export function counted(n, one, many) {
  return n === 1 && language === "en" ? one : t(many, { n });
}
