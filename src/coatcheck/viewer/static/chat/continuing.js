// Continuing a stored session, or the reason why that cannot be done.

import { api } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { t } from "../shell/i18n.js";
import { action, advice } from "../shell/states.js";
import { approvalMenu, Launch } from "./launching.js";

/** Where it is null, nobody expects to go on, so nothing is said. @type {Record<Api.Obstacle["kind"], import("../shell/i18n.js").Text | null>} */
const OBSTACLES = {
  "not-an-agents": null,
  "history-off": "A session can be continued only while `history.enabled` is true.",
  "other-project": "To continue this session, run `coatcheck ui` in its project.",
  "other-folder": "This session's folder is gone, or is in another working tree. It can be continued only there.",
  open: "Another process or a task has this session open. End it there to continue here.",
  "in-terminal": "This session is open in a terminal. Leave it there to continue here.",
  "no-transcript": "{agent} has no transcript of this session, so it cannot be continued. Start a new one.",
  "no-agent": "{agent} is not on coatcheck's PATH. Install it to continue this session.",
  other: "This session cannot be continued: {reason}",
};
const RETRY_MILLISECONDS = 2000;

/** @param {Api.Session} session @param {() => void} onContinued */
export function continuing({ id, adapter }, onContinued) {
  const agent = adapter ?? "";
  const [approval, launch] = [approvalMenu(), new Launch()];
  const resume = async () => {
    cancel.hidden = false;
    try {
      if (await launch.start(agent, { session: id, approval: approval.value })) onContinued();
    } finally {
      cancel.hidden = true;
    }
  };
  const cancel = action(t("Cancel"), () => launch.cancel(), { hidden: true });
  const offer = h(
    "div",
    { class: "choices" },
    launch.node,
    approval,
    cancel,
    action(t("Continue this session"), resume),
  );
  const node = h("div", { class: "continuing" });
  let [asked, checked] = [0, ""];

  async function check() {
    const number = ++asked;
    /** @type {Api.Obstacle | null} */
    const obstacle = await api(`/page/chats/${id}/obstacle`).catch(({ message }) => ({ kind: "other", message }));
    if (number !== asked || !cancel.hidden) return;
    const text = obstacle && OBSTACLES[obstacle.kind];
    if (obstacle) fill(node, text && h("p", { class: "aside" }, advice(t(text, { agent, reason: obstacle.message }))));
    else if (!offer.isConnected) fill(node, offer);
    // Another process lets go of it without a change to the store.
    if (obstacle?.kind === "open")
      setTimeout(() => node.isConnected && number === asked && check(), RETRY_MILLISECONDS);
  }

  /** Asks the server again when `facts` have changed. With null, nothing is offered. @param {unknown} facts */
  function sync(facts) {
    if (checked === JSON.stringify(facts)) return;
    checked = JSON.stringify(facts);
    if (facts) return void check();
    asked++;
    fill(node);
  }
  return { node, sync };
}
