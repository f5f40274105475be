// One session: its heading, and its transcript, which follows the end while the reader is there.

import { composer } from "../chat/composer.js";
import { comingReply } from "../chat/reply.js";
import { api, download, sessionPath, setup } from "../shell/api.js";
import { badge, facts, h, refill } from "../shell/dom.js";
import { compact, dateAndMinute, lastName, when } from "../shell/format.js";
import { counted, t } from "../shell/i18n.js";
import { backToList, switcher } from "../shell/listing.js";
import { here, href } from "../shell/route.js";
import { action, notice } from "../shell/states.js";
import { keepPosition } from "./following.js";
import { Transcript } from "./transcript.js";

const FORMATS = { markdown: "Markdown", html: "HTML", jsonl: "JSONL" };

/** @param {string} id @param {Route["params"]} params @param {import("./places.js").Places} places @param {AbortSignal} signal */
export async function sessionDetail(id, params, places, signal) {
  const view = params.view === "terminal" ? "terminal" : "chat";
  const transcript = new Transcript(await api(sessionPath(id), { signal }), { view, places, signal });
  await transcript.open(Math.max(Number.parseInt(params.entry, 10) || 0, 0), params.q);
  const head = h("header", { class: "title" });
  const scroller = h(
    "div",
    { class: "scrolling", tabindex: 0, role: "region", "aria-label": t("Transcript"), "data-content": true },
    transcript.node,
  );
  const position = keepPosition(scroller, transcript, view);
  const jumps = jumpButtons(position, scroller);
  const foot = composer(transcript, position.toEnd);
  if (foot) {
    const reply = comingReply(transcript, signal);
    transcript.node.append(reply.node);
    transcript.onDraw = reply.draw;
  }
  const loadExposed = () => api(sessionPath(id, "/exposed", "/page"), { signal });
  /** @type {Api.ExposedSecret[]} */
  let exposed = await loadExposed();
  const drawHead = () => refill(head, heading(transcript, jumps), exposureNotice(transcript.session, exposed));
  drawHead();
  const mark = () => markExposed(scroller, exposed);
  // Rows, payloads and rendered Markdown come at any time.
  new MutationObserver(mark).observe(scroller, { childList: true, subtree: true });
  mark();

  async function refresh() {
    // An approval must not wait for a long transcript.
    foot?.draw();
    await transcript.refresh();
    foot?.draw();
    exposed = await loadExposed();
    drawHead();
    mark();
  }
  return {
    node: h("article", { class: "session", "data-project": transcript.session.project }, head, scroller, foot?.node),
    refresh,
  };
}

/** Home and End press them, since the browser's own jumps would stop at what is loaded. @param {ReturnType<typeof keepPosition>} position @param {HTMLElement} scroller */
function jumpButtons({ toStart, toEnd }, scroller) {
  const jump = (/** @type {string} */ sign, /** @type {string} */ label, /** @type {() => Promise<void>} */ go) =>
    action(sign, go, { class: "quiet", title: label, "aria-label": label, "data-key": sign });
  const buttons = { Home: jump("↑", t("Go to the start"), toStart), End: jump("↓", t("Go to the end"), toEnd) };
  scroller.addEventListener("keydown", (event) => {
    if ((event.key !== "Home" && event.key !== "End") || event.shiftKey || event.target instanceof HTMLPreElement)
      return;
    event.preventDefault();
    buttons[event.key].click();
  });
  return h("div", { class: "jumps" }, Object.values(buttons));
}

/** @param {HTMLElement} transcript @param {Api.ExposedSecret[]} exposed */
function markExposed(transcript, exposed) {
  const byId = new Map(exposed.flatMap((secret) => secret.placeholder_ids.map((id) => [id, secret])));
  for (const mark of transcript.querySelectorAll(exposed.length ? "mark.placeholder" : "mark.unmasked")) {
    const secret = byId.get(mark.textContent?.split("_").at(-1) ?? "");
    if (mark.classList.toggle("unmasked", Boolean(secret)))
      mark.setAttribute("data-note", secret?.certain ? t("exposed") : t("may be exposed"));
  }
}

/** History shows a placeholder for these too, which must not pass for their having been masked. @param {Api.Session} session @param {Api.ExposedSecret[]} exposed */
function exposureNotice({ project }, exposed) {
  const links = exposed.map(({ id, label }) =>
    h("a", { href: href("secrets", id, { project }), "data-key": id }, label),
  );
  const text = exposed.every(({ certain }) => certain)
    ? t("These show as placeholders below, but went to the provider in clear:")
    : t("These show as placeholders below, but may have gone to the provider in clear:");
  return links.length > 0 && notice("bad", text, links);
}

/** @param {Api.Session} session */
export function titleOf(session) {
  return session.title || t("Untitled session");
}

/** @param {Api.Session} session */
export function bindingBadge({ binding: { state } }) {
  return (
    (state === "missing" && badge(t("Binding missing"), "warn")) ||
    (state === "error" && badge(t("Binding error"), "warn"))
  );
}

/** @param {Api.Session} session */
function activityBadge({ id, updated_at }) {
  const activity = setup.activity[id];
  if (activity === "silent") return badge(t("Silent since {time}", { time: when(updated_at) }));
  return activity === "running" && badge(t("Running"), "good live");
}

/** @param {Transcript} transcript @param {HTMLElement} jumps */
function heading({ session, hasRecords }, jumps) {
  const { id, usage, binding } = session;
  const exports = Object.entries(FORMATS).map(([format, name]) =>
    action(name, () => download(sessionPath(id, `/export?format=${format}`)), { "data-key": format }),
  );
  const views = switcher("view", t("View"), [
    ["chat", t("Chat")],
    ["terminal", t("Terminal")],
  ]);
  const tokens = { input: compact(usage.input_tokens), output: compact(usage.output_tokens) };
  return [
    backToList(),
    h("div", { class: "heading" }, h("h2", { title: titleOf(session) }, titleOf(session)), jumps, views),
    h(
      "div",
      { class: "heading" },
      facts(
        activityBadge(session),
        bindingBadge(session),
        setup.choices.users.length + setup.choices.machines.length > 2 && `${session.user}@${session.machine}`,
        session.adapter,
        session.model,
        h("span", { title: session.project }, lastName(session.project)),
        dateAndMinute(session.started_at),
        counted(session.counts.turns, "1 turn", "{n} turns"),
        usage.input_tokens > 0 && t("{input} tokens in, {output} out", tokens),
        session.parent_id &&
          h("a", { href: here({ entry: null }, session.parent_id), "data-key": "parent" }, t("Parent session")),
        hasRecords && h("a", { href: href("records", "", { session: id }), "data-key": "records" }, t("Its records")),
      ),
      h("div", { class: "exports", role: "group", "aria-label": t("Export") }, t("Export"), exports),
    ),
    binding.state === "missing" &&
      notice("warn", t("The agent's own transcript of this session is gone. What coatcheck recorded is still here.")),
    binding.state === "error" &&
      notice(
        "warn",
        t("The agent's own transcript of this session cannot be read. What coatcheck recorded is still here."),
      ),
  ];
}
