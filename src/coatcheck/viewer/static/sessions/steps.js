// A session's entries as the steps that both views show: a call is joined with its result.

import { withoutEscapes } from "./markup.js";

/**
 * @typedef {{text: string, payload?: Api.Payload}} Body
 * @typedef {{key: string, entry: Api.StoredEntry, seqs: number[]}} Placed
 * @typedef {Placed & {kind: "prompt" | "answer" | "reasoning" | "instructions" | "injected" | "summary", body: Body}} Said
 * @typedef {Placed & {kind: "call", name: string, status: Api.ToolCallPart["status"] | Api.ShownEntry["endings"][string], arguments?: unknown, large?: Api.Payload, outputs: Body[]}} Call
 * @typedef {Placed & {kind: "error" | "stopped", body: Body}} Failed
 * @typedef {Placed & {kind: "agent", session: Api.Session}} SubAgent
 * @typedef {Said | Call | Failed | SubAgent} Step
 */

/** @param {Api.StoredEntry} entry @param {Api.TextPart | Api.ReasoningPart} part @returns {Said["kind"]} */
function kindOf(entry, part) {
  if (part.type === "reasoning") return "reasoning";
  if (entry.compaction) return "summary";
  if (entry.role === "system") return "instructions";
  if (part.injected || entry.role === "tool") return "injected";
  return entry.role === "user" ? "prompt" : "answer";
}

/** The turns from `first` to just before `next`. @param {Map<number, Api.Turn>} turns @param {number} first @param {number} next */
function* turnsFrom(turns, first, next) {
  for (let number = first; number < next && turns.has(number); number++)
    yield/** @type {Api.Turn} */ (turns.get(number));
}

/**
 * @param {import("./loaded.js").Entry[]} entries In order.
 * @param {Map<number, Api.Turn>} turns
 * @param {Api.Session[]} children Those that began among these entries.
 * @param {boolean} isEnd Whether the session has no later entry.
 */
export function stepsOf(entries, turns, children, isEnd) {
  /** @type {Step[]} */
  const steps = [];
  /** @type {Map<string, Call>} */
  const unanswered = new Map();
  const told = new Set();
  const waiting = [...children];
  for (const [at, entry] of entries.entries()) {
    const place = (/** @type {string | number} */ name) => ({ key: `${entry.seq}.${name}`, entry, seqs: [entry.seq] });
    for (const [position, part] of entry.parts.entries()) {
      const payload = (/** @type {string} */ field) =>
        entry.payloads?.find((each) => each.position === position && each.field === field);
      if (part.type !== "tool_call") {
        const body = { text: withoutEscapes(part.text), payload: payload("text") };
        if (part.text.trim()) steps.push({ ...place(position), kind: kindOf(entry, part), body });
        continue;
      }
      const outputs = /** @type {const} */ (["result", "error"]).flatMap((field) =>
        part[field] ? [{ text: withoutEscapes(part[field]), payload: payload(field) }] : [],
      );
      const status = entry.endings?.[position] ?? part.status;
      const call = entry.role === "tool" && unanswered.get(part.id);
      if (call) {
        Object.assign(call, {
          status: call.status === "refused" ? call.status : status,
          outputs,
          seqs: [...call.seqs, entry.seq],
        });
        unanswered.delete(part.id);
        continue;
      }
      /** @type {Call} */
      const step = {
        ...place(position),
        kind: "call",
        name: part.name,
        status,
        arguments: part.arguments,
        large: payload("arguments"),
        outputs,
      };
      steps.push(step);
      if (entry.role !== "tool") unanswered.set(part.id, step);
    }
    const next = entries[at + 1];
    while (waiting.length && (!next || waiting[0].started_at < (next.time ?? 0))) {
      const session = /** @type {Api.Session} */ (waiting.shift());
      steps.push({ key: session.id, entry, seqs: [], kind: "agent", session });
    }
    const ended = turnsFrom(turns, entry.turn, next?.turn ?? (isEnd ? Infinity : 0));
    // That a reply was cut off is no failure, and its turn tells why.
    const own = { id: "", number: entry.turn, error: entry.is_stopped ? null : entry.error, stopped: false };
    for (const { id, number, error, stopped } of [own, ...ended]) {
      // A reply and its turn often have the same one.
      if (!error || told.has(`${number} ${error}`)) continue;
      told.add(`${number} ${error}`);
      steps.push({ ...place(`end${id}`), kind: stopped ? "stopped" : "error", body: { text: withoutEscapes(error) } });
    }
  }
  return steps;
}
