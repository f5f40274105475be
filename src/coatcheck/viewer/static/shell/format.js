import { language } from "./i18n.js";

const locale = navigator.language.startsWith(language) ? navigator.language : language;
const DAY = /** @type {const} */ ({ month: "short", day: "numeric" });
const MINUTE = /** @type {const} */ ({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** @param {Intl.DateTimeFormatOptions} options @returns {(time: number) => string} */
function timeFormat(options) {
  const format = new Intl.DateTimeFormat(locale, options);
  return (time) => format.format(time * 1000);
}

export const day = timeFormat(DAY);
export const minute = timeFormat(MINUTE);
export const second = timeFormat({ ...MINUTE, second: "2-digit" });
export const dateAndMinute = timeFormat({ year: "numeric", ...DAY, ...MINUTE });
export const fullTime = timeFormat({ year: "numeric", ...DAY, ...MINUTE, second: "2-digit" });
export const number = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 }).format;
export const compact = new Intl.NumberFormat(locale, { notation: "compact", maximumFractionDigits: 1 }).format;

const inThisYear = timeFormat({ ...DAY, ...MINUTE });

/** With the year, unless it is this one. @param {number} time */
export function dayAndMinute(time) {
  return (new Date(time * 1000).getFullYear() === new Date().getFullYear() ? inThisYear : dateAndMinute)(time);
}

/** As short as tells it apart in a list. @param {number} time */
export function when(time) {
  return new Date(time * 1000).toDateString() === new Date().toDateString() ? second(time) : dayAndMinute(time);
}

/** @param {number} seconds */
export function duration(seconds) {
  return seconds < 1 ? `${number(seconds * 1000)} ms` : `${number(seconds)} s`;
}

/** @param {number} bytes */
export function size(bytes) {
  return bytes < 2 ** 20 ? `${number(Math.ceil(bytes / 2 ** 10))} KiB` : `${number(bytes / 2 ** 20)} MiB`;
}

/** @param {string} path */
export function lastName(path) {
  return path.split("/").at(-1) || path;
}
