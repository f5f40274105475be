// Charts as plain elements, so that they take any width and their text stays text.

import { h } from "../shell/dom.js";
import { compact, number } from "../shell/format.js";
import { t } from "../shell/i18n.js";

/** @typedef {{name: string, tone: string, values: number[], legend?: string}} Series */

/** @param {string} tone @param {"width" | "height"} dimension @param {number} share */
function bar(tone, dimension, share) {
  const node = h("i", { class: `tone-${tone}` });
  node.style[dimension] = `${share * 100}%`;
  return node;
}

/** @param {{name: string, tone: string, legend?: string}[]} series */
function legend(series) {
  const items = series.map((each) =>
    h("li", {}, h("i", { class: `tone-${each.tone}` }), each.name, each.legend && h("b", {}, each.legend)),
  );
  return h("ul", { class: "legend" }, items);
}

/** The least round number that is not below `value`, and has a whole half. @param {number} value */
function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return (
    unit *
    ((unit > 1 ? [1, 1.2, 1.6, 2, 2.4, 3, 4, 5, 6, 8] : [2, 4, 6, 8]).find(
      (factor) => factor * unit >= Math.max(value, 2),
    ) ?? 10)
  );
}

/**
 * One column a period. Its series are stacked or, if `overlaid`, stand in front of one another.
 * @param {Series[]} series
 * @param {{label: string, tick: string}[]} periods The ticks that are not empty are evenly spaced.
 * @param {{overlaid?: boolean, unit?: string}} options
 */
export function columns(series, periods, { overlaid = false, unit = "" } = {}) {
  const heights = periods.map((_, at) =>
    series.reduce((height, { values }) => (overlaid ? Math.max(height, values[at]) : height + values[at]), 0),
  );
  if (!heights.some(Boolean)) return nothingToDraw();
  const top = roundUp(Math.max(...heights));
  const plotted = periods.map(({ label }, at) => {
    const present = series.filter(({ values }) => values[at]);
    const told = [label, ...present.map(({ name, values }) => `${name}: ${number(values[at])}${unit}`)].join("\n");
    const bars = present.map(({ tone, values }) => bar(tone, "height", values[at] / top));
    return h("div", { title: told, role: present.length > 0 && "img" }, bars);
  });
  const ticks = periods.map(({ tick }) => tick).filter(Boolean);
  return [
    h(
      "div",
      { class: "chart" },
      h(
        "div",
        { class: "scale", "aria-hidden": "true" },
        [top, top / 2, 0].map((value) => h("span", {}, compact(value) + unit)),
      ),
      h("div", { class: overlaid ? "plot overlaid" : "plot" }, plotted),
      h(
        "div",
        { class: "ticks", "aria-hidden": "true" },
        ticks.map((tick) => h("span", {}, tick)),
      ),
    ),
    legend(series),
  ];
}

/** @param {Api.Overview["models"]} models */
export function tokenBars(models) {
  const totals = models.map(({ usage }) => usage.input_tokens + usage.output_tokens);
  if (!totals.some(Boolean)) return nothingToDraw();
  const kinds = [
    { name: t("Cached input"), tone: "pale" },
    { name: t("Input"), tone: "1" },
    { name: t("Output"), tone: "2" },
  ];
  const rows = models.map(({ key, usage }, at) => {
    const amounts = [usage.cache_read_tokens, usage.input_tokens - usage.cache_read_tokens, usage.output_tokens];
    const told = kinds.map(({ name }, kind) => `${name}: ${number(amounts[kind])}`).join("\n");
    const bars = kinds.map(({ tone }, kind) => bar(tone, "width", amounts[kind] / Math.max(...totals)));
    return h(
      "li",
      {},
      h("span", {}, key ?? t("Unknown model")),
      h("b", {}, compact(totals[at])),
      h("div", { title: told, role: "img" }, bars),
    );
  });
  return [h("ul", { class: "bars" }, rows), legend(kinds)];
}

function nothingToDraw() {
  return h("p", { class: "undrawn" }, t("None in this period"));
}
