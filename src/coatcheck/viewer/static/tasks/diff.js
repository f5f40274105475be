// What the task's working tree has changed since its last commit.

import { withPlaceholders } from "../sessions/markup.js";
import { api } from "../shell/api.js";
import { badge, button, fold, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { empty, notice, Slot } from "../shell/states.js";

const OPEN_FILES = 10;
const OPEN_CHARACTERS = 20_000;
const CHANGES = { added: [t("Added"), "good"], changed: [t("Changed"), ""], deleted: [t("Deleted"), "bad"] };
const OMISSIONS = {
  binary: t("A binary file is not shown."),
  large: t("This is too large to show."),
  unreadable: t("This could not be read as a file."),
};
/** @type {Record<string, string>} */
const LINES = { "+": "added", "-": "removed", "@": "hunk", "\\": "hunk" };

/** It is read on request, never by polling. @param {string} id @param {Params} params @param {AbortSignal} closed */
export function treeDiff(id, params, closed) {
  const slot = new Slot(h("div", { class: "changes" }), closed);
  slot.load(async (signal) => {
    /** @type {Api.TreeDiff} */
    const { files, has_more } = await api(`/page/diffs/${id}`, { params, signal });
    const again = button(t("Refresh"), () => slot.refresh(), { "data-key": "refresh" });
    if (!files.length) return empty(t("No changes"), t("The working tree is the same as its last commit."), again);
    const about = h("p", { class: "aside" }, t("The working tree against its last commit, with secrets masked."));
    return [
      h("div", { class: "heading" }, about, again),
      files.map(changedFile),
      has_more && notice("warn", t("More files have changed. `git status` lists them all.")),
    ];
  });
  return slot.node;
}

/** @param {Api.ChangedFile} file @param {number} number */
function changedFile({ path, change, omitted, patch }, number) {
  const [name, tone] = CHANGES[change];
  const open = number < OPEN_FILES && patch.length < OPEN_CHARACTERS;
  return fold(
    { class: "card", open },
    [h("span", { class: "path" }, withPlaceholders(path)), badge(name, tone)],
    () => {
      if (!patch) return h("p", { class: "aside" }, omitted ? OMISSIONS[omitted] : t("No line has changed."));
      // One element for each run of lines of a kind.
      const runs = patch.match(/([^\n])[^\n]*\n(?:\1[^\n]*\n)*/g) ?? [];
      const lines = runs.map((run) => h("span", { class: `line ${LINES[run[0]] ?? ""}` }, withPlaceholders(run)));
      return h("pre", { class: "diff" }, lines);
    },
  );
}
