// The reply that is on its way, after the transcript, until history has it.

import { Texts } from "../sessions/markup.js";
import { api, setup } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { chatOf } from "./live.js";

const POLL_MILLISECONDS = 200;

/** @param {import("../sessions/transcript.js").Transcript} transcript @param {AbortSignal} signal */
export function comingReply(transcript, signal) {
  const { id } = transcript.session;
  const texts = new Texts(signal);
  const node = h("div", { class: "coming", hidden: true });
  const state = () => chatOf(id)?.state;
  let shown = { since: 0, text: "" };

  function draw() {
    node.hidden = !state() || !shown.text || !transcript.lacksReply(shown.since);
  }

  async function read() {
    /** @type {typeof shown} */
    const reply = await api(`/page/chats/${id}/reply`, { signal });
    if (reply.text === shown.text && reply.since === shown.since) return;
    const content = texts.rich({ kind: "markdown", text: reply.text });
    await texts.settled();
    shown = reply;
    fill(node, content);
    draw();
  }

  /** Each new `setup` is read once more, for the end of a reply, or a turn that was over between two polls. */
  async function follow() {
    for (let seen; !signal.aborted; await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS))) {
      if (document.hidden || !state() || (state() !== "working" && seen === setup)) continue;
      seen = setup;
      // The frame tells of a failure.
      await read().catch(() => {});
    }
  }

  follow();
  return { node, draw };
}
