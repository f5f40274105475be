import { ApiError, api, setup } from "../shell/api.js";
import { facts, h, refill } from "../shell/dom.js";
import { lastName, when } from "../shell/format.js";
import { t } from "../shell/i18n.js";
import { filter, markCurrent, PAGE_SIZE, row, rowsOf, searchBox } from "../shell/listing.js";
import { currentRoute, here } from "../shell/route.js";
import { action, empty, Slot } from "../shell/states.js";
import { taskDetail } from "./detail.js";
import { askForTask } from "./forms.js";
import { healthBadge, standing } from "./words.js";

const POLL_MILLISECONDS = 1000;

/** @param {AbortSignal} closed @returns {View} */
export function tasksPage(closed) {
  /** @type {string[]} */
  let projects = [];
  const others = () => projects.filter((path) => path !== setup.project).map((path) => [path, path]);
  const filters = [
    searchBox(t("Search tasks"), closed),
    filter("project", t("Project"), lastName(setup.project), others),
    filter("archived", t("Status"), t("Not archived"), () => [["true", t("Archived")]]),
  ];
  const list = new Slot(h("div", { class: "list" }), closed);
  const detail = new Slot(h("div", { class: "detail" }), closed);
  const menus = filters.map(({ node }) => node);
  const side = h(
    "aside",
    {},
    h("div", { class: "chats" }, action(t("New task"), askForTask)),
    h("div", { class: "filters" }, menus),
    list.node,
  );
  const node = h("div", { class: "split" }, side, detail.node);
  /** What opens when the address names nothing. @type {string | undefined} */
  let first;
  /** @type {Awaited<ReturnType<typeof taskDetail>> | undefined} */
  let opened;
  /** Reads the list that is shown again. @type {(() => Promise<void>) | undefined} */
  let pollList;
  let shownQuery = "";

  function select() {
    const { id, params } = currentRoute();
    const task = id || first;
    markCurrent(list.node, task ?? "");
    detail.show([task, params.project], async (signal) => {
      opened = undefined;
      if (!task) return null;
      opened = await taskDetail(task, { project: params.project }, signal);
      return opened.node;
    });
    opened?.draw();
  }

  /** @param {Route} route */
  async function show({ id, params: { project, archived, q, offset } }) {
    node.classList.toggle("chosen", Boolean(id));
    for (const each of filters) each.sync();
    const params = { project, archived, q, offset, limit: PAGE_SIZE };
    if (shownQuery === JSON.stringify(params)) return select();
    [shownQuery, first, pollList] = [JSON.stringify(params), undefined, undefined];
    select();
    await list.load(async (signal) => {
      let shown = "";
      /** Null if nothing has changed. */
      const read = async () => {
        /** @type {Paged<Api.ListedTask>} */
        const page = await api("/api/v1/tasks", { params, signal });
        first ??= page.items[0]?.id;
        const source = JSON.stringify([page, currentRoute().params]);
        if (shown === source) return null;
        shown = source;
        return page.items.length ? rowsOf(page.items.map(taskRow), Number(offset ?? 0), page) : nothing(archived, q);
      };
      pollList = async () => {
        const content = await read();
        if (content) refill(list.node, content);
        select();
      };
      return read();
    });
    if (!closed.aborted) select();
  }

  async function pollProjects() {
    projects = await api("/page/tasks/projects", { signal: closed });
    for (const each of filters) each.sync();
  }

  async function pollDetail() {
    const polled = opened;
    try {
      await polled?.poll();
    } catch (error) {
      if (polled === opened && error instanceof ApiError && error.status === 404) await detail.refresh();
    }
  }

  /** Health changes with time alone, so this does not wait for the store to change. The frame tells of a failure. */
  async function follow() {
    for (; !closed.aborted; await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS))) {
      if (!document.hidden) await Promise.allSettled([pollProjects(), pollList?.(), pollDetail()]);
    }
  }

  follow();
  return { node, show, refresh: async () => opened?.draw() };
}

/** @param {Api.ListedTask} task */
function taskRow(task) {
  return row(
    task.id,
    here({}, task.id),
    "",
    h("div", { class: "line" }, h("strong", { class: "wide" }, task.title), h("time", {}, when(task.updated_at))),
    h("div", { class: "line minor standing" }, facts(...standing(task)), healthBadge(task)),
  );
}

/** @param {string | undefined} archived @param {string | undefined} search */
function nothing(archived, search) {
  if (search)
    return empty(t("No task matches"), t("Each word must be in a task's title, goal, instructions or reports."));
  return archived
    ? empty(t("No archived tasks"), t("`coatcheck task archive` puts a task here."))
    : empty(t("No tasks yet"), t("Pair two agents on one job with New task, or with `coatcheck task create`."));
}
