// One project's secrets, the exposed ones first.

import { api, setup } from "../shell/api.js";
import { button, fill, h } from "../shell/dom.js";
import { counted, t } from "../shell/i18n.js";
import { filter, isWide, markCurrent, nameInAddress, PAGE_SIZE, projectName, row, rowsOf } from "../shell/listing.js";
import { currentRoute, here, href } from "../shell/route.js";
import { empty, notice, Slot } from "../shell/states.js";
import { askToHide } from "./changes.js";
import { secretDetail, stateBadge } from "./detail.js";
import { whyMasked } from "./words.js";

/** @param {AbortSignal} closed @returns {View} */
export function secretsPage(closed) {
  const projects = filter("project", t("Project"), projectName(setup.project), () =>
    setup.choices.projects.filter((path) => path !== setup.project).map((path) => [path, projectName(path)]),
  );
  const hide = button(t("Hide a value…"), () => askToHide(currentRoute().params.project ?? setup.project, ""));
  const list = new Slot(h("div", { class: "list" }), closed);
  const detail = new Slot(h("div", { class: "detail" }), closed);
  const elsewhere = h("div", { class: "elsewhere" });
  const side = h("aside", {}, h("div", { class: "filters" }, projects.node, hide), elsewhere, list.node);
  const node = h("div", { class: "split" }, side, detail.node);
  /** @type {Api.SecretView[]} */
  let listed = [];
  let shownParams = "";

  function select() {
    // In a narrow window, an address without a secret means the list.
    if (!currentRoute().id && isWide() && listed.length) nameInAddress(listed[0].audit.id);
    const { id, params } = currentRoute();
    node.classList.toggle("chosen", Boolean(id));
    markCurrent(list.node, id);
    detail.show([id, params.project], async (signal) => {
      if (!id) return null;
      /** @type {Api.SecretView} */
      const secret = await api(`/page/secrets/${encodeURIComponent(id)}`, {
        params: { project: params.project },
        signal,
      });
      return secretDetail(secret);
    });
  }

  /** @param {Route} route */
  async function show({ params }) {
    // The viewer's own project is what the menu shows with no choice.
    if (params.project === setup.project) history.replaceState(null, "", here({ project: null }));
    const { params: query } = currentRoute();
    projects.sync();
    if (shownParams === JSON.stringify(query)) return select();
    [shownParams, listed] = [JSON.stringify(query), []];
    select();
    await list.load(async (signal) => {
      /** @type {Paged<Api.SecretView>} */
      const page = await api("/page/secrets", { params: { ...query, limit: PAGE_SIZE }, signal });
      fill(elsewhere, exposedElsewhere(await api("/page/exposed", { signal }), query.project ?? setup.project));
      listed = page.items;
      return listed.length ? rowsOf(listed.map(secretRow), Number(query.offset ?? 0), page, true) : nothing();
    });
    if (!closed.aborted) select();
  }

  async function refresh() {
    projects.sync();
    await Promise.all([list.refresh(), detail.refresh()]);
    if (!closed.aborted) select();
  }

  return { node, show, refresh };
}

/** @param {Api.AuditedSecret[]} exposed @param {string} shown */
function exposedElsewhere(exposed, shown) {
  const others = [...new Set(exposed.map(({ project }) => project))].filter((project) => project !== shown);
  const links = others.map((project) => h("a", { href: href("secrets", "", { project }) }, projectName(project)));
  return others.length > 0 && notice("bad", t("Other projects have exposures too:"), links);
}

/** @param {Api.SecretView} secret */
function secretRow(secret) {
  const { id, label, type, sources, uses } = secret.audit;
  const calls = uses.reduce((total, { count }) => total + count, 0);
  const origin = sources[0] ?? (secret.detector && whyMasked(secret.detector, type));
  return row(
    id,
    here({}, id),
    "",
    h("div", { class: "line" }, h("strong", { class: "wide" }, label || t("A value")), stateBadge(secret)),
    h(
      "div",
      { class: "line minor" },
      h("span", { class: "wide" }, origin),
      calls > 0 && counted(calls, "1 use", "{n} uses"),
    ),
  );
}

function nothing() {
  return empty(
    t("This project knows no secret yet"),
    t("Secrets come from its .env files and its sessions. `coatcheck history import` covers earlier sessions."),
  );
}
