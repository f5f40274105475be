// Names the session in Gemini CLI's requests, which carry no id under an API key. The session is the one whose
// transcript was last written, so the name follows /clear and /resume, or else the one that an editor has prompted since.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

const TRANSCRIPT = /\/chats\/session-[^/]*\.jsonl$/;
const HEADER_BYTES = 4096;

function sessionIn(path) {
  try {
    const start = Buffer.alloc(HEADER_BYTES);
    const descriptor = fs.openSync(path);
    fs.readSync(descriptor, start);
    fs.closeSync(descriptor);
    return /"sessionId":"([\w-]+)"/.exec(start.toString())?.[1];
  } catch {
    return undefined;
  }
}

/** A prompt's first request, which chooses the model, comes before anything is written to its transcript. */
function followPrompts(onPrompt) {
  const { push } = process.stdin;
  let line = "";
  process.stdin.push = function (chunk, ...rest) {
    const lines = String(chunk ?? "").split("\n");
    lines[0] = line + lines[0];
    line = lines.pop();
    for (const each of lines) {
      try {
        const { method, params } = JSON.parse(each);
        if (method === "session/prompt" && /^[\w-]+$/.test(params.sessionId ?? "")) onPrompt(params.sessionId);
      } catch {
        // Gemini CLI answers what is malformed.
      }
    }
    return push.call(this, chunk, ...rest);
  };
}

function nameSessions() {
  const gateway = `${new URL(process.env.GOOGLE_GEMINI_BASE_URL).origin}/`;
  const { appendFileSync } = fs;
  const { fetch } = globalThis;
  let transcript, prompted;

  if (process.argv.some((word) => /^--(experimental-)?acp$/.test(word))) followPrompts((id) => (prompted = id));
  fs.appendFileSync = (path, ...rest) => {
    if (TRANSCRIPT.test(path)) [transcript, prompted] = [path, undefined];
    return appendFileSync(path, ...rest);
  };
  syncBuiltinESMExports();

  globalThis.fetch = (input, init) => {
    const session = String(input).startsWith(gateway) && (prompted ?? (transcript && sessionIn(transcript)));
    if (!session) return fetch(input, init);
    const headers = new Headers(init?.headers);
    headers.set("x-coatcheck-gemini-session", session);
    return fetch(input, { ...init, headers });
  };
}

// Gemini CLI's launcher starts a second process to do the work. The tools of that one must not load this file.
if (process.env.GEMINI_CLI_NO_RELAUNCH || process.env.SANDBOX) {
  process.env.NODE_OPTIONS = process.env.COATCHECK_GEMINI_NODE_OPTIONS;
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  nameSessions();
}
