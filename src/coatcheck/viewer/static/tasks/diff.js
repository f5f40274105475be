// What has changed in the task's folder. The list comes first, and each file when it is opened.

import { withPlaceholders } from "../sessions/markup.js";
import { api } from "../shell/api.js";
import { badge, button, fold, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { action, advice, empty, Slot } from "../shell/states.js";

const OPEN_FILES = 5;
const LINES_AT_ONCE = 2000;
const CHANGES = { added: [t("Added"), "good"], changed: [t("Changed"), ""], deleted: [t("Deleted"), "bad"] };
const OMISSIONS = {
  binary: t("A binary file is not shown."),
  large: t("A file of over 2 MiB is not shown. `git diff` shows it, unmasked."),
  unreadable: t("This could not be read as a file."),
};
const PROPERTIES = { mode: t("Mode"), encoding: t("Encoding"), "line-ends": t("Line ends") };
/** @type {Record<string, string>} */
const VALUES = {
  100644: t("not executable"),
  100755: t("executable"),
  120000: t("a link"),
  "8-bit": t("8-bit, not UTF-8"),
};
/** @type {Record<string, string>} */
const LINES = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

/** It is read on request, never by polling. @param {string} id @param {Params} params @param {AbortSignal} closed */
export function treeDiff(id, params, closed) {
  const path = `/page/tasks/${id}/changes`;
  const slot = new Slot(h("div", { class: "changes" }), closed);
  slot.load(async (signal) => {
    /** @type {(offset: number) => Promise<Api.ChangedFiles>} */
    const read = (offset) => api(path, { params: { ...params, offset }, signal });
    /** @param {Api.ChangedFiles} page @param {number} opened @returns {Child} */
    const listed = ({ files, count, next_offset }, opened) => [
      files.map((file, at) =>
        changedFile(file, at < opened, (signal) => api(`${path}/${file.id}`, { params, signal }), signal),
      ),
      next_offset &&
        more(t("More files: {n}", { n: count - next_offset }), async () => listed(await read(next_offset), 0)),
    ];
    const first = await read(0);
    const again = button(t("Refresh"), () => slot.refresh(), { "data-key": "refresh" });
    if (!first.count) {
      const same = first.is_whole_work
        ? t("The task's worktree is as it began.")
        : t("The working tree is the same as its last commit.");
      return empty(t("No changes"), same, again);
    }
    const about = first.is_whole_work
      ? t("The task's whole work, committed or not, with secrets masked.")
      : t("The working tree against its last commit, with secrets masked.");
    return [h("div", { class: "heading" }, h("p", { class: "aside" }, about), again), listed(first, OPEN_FILES)];
  });
  return slot.node;
}

/** A button that gives way to what it loads. @param {string} label @param {() => Promise<Child>} load */
function more(label, load) {
  const show = async () => {
    const loaded = h("div", { tabindex: -1 }, await load());
    node.replaceWith(loaded);
    loaded.focus({ preventScroll: true });
  };
  /** @type {HTMLElement} */
  const node = action(label, show, { class: "more" });
  return node;
}

/** @param {Api.ChangedFile} file @param {boolean} open @param {(signal: AbortSignal) => Promise<Api.FileDiff>} read @param {AbortSignal} closed */
function changedFile({ path, change }, open, read, closed) {
  const [name, tone] = CHANGES[change];
  return fold(
    { class: "card", open },
    [h("span", { class: "path" }, withPlaceholders(path)), badge(name, tone)],
    () => {
      const slot = new Slot(h("div"), closed);
      slot.load(async (signal) => fileDiff(await read(signal), change));
      return slot.node;
    },
  );
}

/** @param {Api.FileDiff} diff @param {Api.ChangedFile["change"]} change */
function fileDiff({ properties, patch, omitted }, change) {
  const notes = properties.map(
    (each) => `${PROPERTIES[each.name]}: ${VALUES[each.old] ?? each.old} → ${VALUES[each.new] ?? each.new}`,
  );
  if (omitted) notes.push(OMISSIONS[omitted]);
  if (!notes.length && !patch)
    notes.push(change === "changed" ? t("It was changed, and is now as it was.") : t("The file is empty."));
  return [notes.map((note) => h("p", { class: "aside" }, advice(note))), patch && hunks(patch.split(/(?<=\n)/))];
}

/** @param {string[]} lines @returns {Child} */
function hunks(lines) {
  const rest = lines.slice(LINES_AT_ONCE);
  // One element for each run of lines of a kind.
  const runs =
    lines
      .slice(0, LINES_AT_ONCE)
      .join("")
      .match(/([^\n])[^\n]*\n(?:\1[^\n]*\n)*/g) ?? [];
  return [
    h(
      "pre",
      { class: "diff" },
      runs.map((run) => h("span", { class: `line ${LINES[run[0]] ?? ""}` }, withPlaceholders(run))),
    ),
    rest.length && more(t("More lines: {n}", { n: rest.length }), async () => hunks(rest)),
  ];
}
