// The frame around the pages: navigation, theme, language, and following the store.

import { followWaiting, namePage } from "./chat/title.js";
import { overviewPage } from "./overview/page.js";
import { recordsPage } from "./records/page.js";
import { changeLog } from "./secrets/changes.js";
import { secretsPage } from "./secrets/page.js";
import { selectionBar } from "./secrets/selection.js";
import { sessionsPage } from "./sessions/page.js";
import { exchangeToken } from "./shell/access.js";
import { api, loadSetup } from "./shell/api.js";
import { button, fill, h } from "./shell/dom.js";
import { focusContent, keepFocus } from "./shell/focus.js";
import { language, t } from "./shell/i18n.js";
import { listenForKeys } from "./shell/keys.js";
import { prefer, preference } from "./shell/preferences.js";
import { currentRoute, href } from "./shell/route.js";
import { advice, failure, loading } from "./shell/states.js";
import { tasksPage } from "./tasks/page.js";

/** @type {Record<string, {title: string, open: (closed: AbortSignal) => View}>} */
const PAGES = {
  overview: { title: t("Overview"), open: overviewPage },
  secrets: { title: t("Secrets"), open: secretsPage },
  records: { title: t("Records"), open: recordsPage },
  sessions: { title: t("Sessions"), open: sessionsPage },
  tasks: { title: t("Tasks"), open: tasksPage },
};
const POLL_MILLISECONDS = 1000;

const main = h("main", { tabindex: -1 }, loading());
const alert = h("div", { class: "offline", role: "alert", hidden: true });
const links = Object.entries(PAGES).map(([page, { title }]) => h("a", { href: href(page), "data-page": page }, title));

/** @type {{name: string, view: View, closing: AbortController} | null} */
let shown = null;

function navigate() {
  const route = currentRoute();
  const name = Object.hasOwn(PAGES, route.page) ? route.page : "overview";
  if (shown?.name !== name) {
    shown?.closing.abort();
    const closing = new AbortController();
    shown = { name, view: PAGES[name].open(closing.signal), closing };
    main.replaceChildren(shown.view.node);
    namePage(PAGES[name].title);
    for (const link of links) link.ariaCurrent = link.dataset.page === name ? "page" : null;
  }
  shown.view.show(route);
}

/** Asks whether the store has changed. Polling also sees what other processes wrote. */
async function follow() {
  for (let seen = ""; ; await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS))) {
    if (shown && document.hidden) continue;
    try {
      const pulse = JSON.stringify(await api("/page/pulse"));
      alert.hidden = true;
      if (pulse === seen) continue;
      await loadSetup();
      if (shown) await shown.view.refresh();
      else navigate();
      seen = pulse;
    } catch (error) {
      const message = /** @type {Error} */ (error).message;
      if (alert.textContent !== message.replaceAll("`", "")) fill(alert, advice(message));
      alert.hidden = !shown;
      if (!shown) main.replaceChildren(failure(error));
    }
  }
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (document.documentElement.dataset.theme || system) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme === system ? "" : theme;
  prefer("theme", document.documentElement.dataset.theme);
}

function switchLanguage() {
  prefer("language", language === "en" ? "zh-CN" : "en");
  location.reload();
}

await exchangeToken();
document.documentElement.lang = language;
document.documentElement.dataset.theme = preference("theme") ?? "";
document.body.append(
  button(t("Skip to content"), focusContent, { class: "skip" }),
  h(
    "header",
    { class: "top" },
    h(
      "a",
      { class: "brand", href: href("overview"), "aria-label": "coatcheck" },
      h("img", { src: "/static/icon.svg", alt: "" }),
      h("span", {}, "coatcheck"),
    ),
    h("nav", {}, links),
    button(language === "en" ? "中文" : "EN", switchLanguage, { class: "quiet", title: t("Change the language") }),
    button("", switchTheme, { class: "quiet theme", title: t("Light or dark"), "aria-label": t("Light or dark") }),
  ),
  alert,
  changeLog,
  main,
  selectionBar(),
);
addEventListener("hashchange", () => shown && navigate());
listenForKeys();
keepFocus();
follow();
followWaiting();
