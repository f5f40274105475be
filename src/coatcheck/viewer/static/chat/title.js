// The tab's title, which tells that an agent waits for a person, also while the tab is in the background.

import { api } from "../shell/api.js";
import { t } from "../shell/i18n.js";

const POLL_MILLISECONDS = 1000;

let [page, waiting] = ["", 0];

function draw() {
  document.title = [waiting && `(${waiting}) ${t("Waiting for you")}`, page, "coatcheck"].filter(Boolean).join(" · ");
}

/** @param {string} name */
export function namePage(name) {
  page = name;
  draw();
}

export async function followWaiting() {
  for (; ; await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS))) {
    // The frame tells of a failure.
    waiting = await api("/page/chats/waiting").catch(() => 0);
    draw();
  }
}
