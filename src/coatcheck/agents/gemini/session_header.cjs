// Names the session in Gemini CLI's requests, which carry no id under an API key. The session is the one whose
// transcript was last written, so the name follows /clear and /resume. Masking does not depend on this file.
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

function nameSessions() {
  const gateway = `${new URL(process.env.GOOGLE_GEMINI_BASE_URL).origin}/`;
  const { appendFileSync } = fs;
  const { fetch } = globalThis;
  let transcript;

  fs.appendFileSync = (path, ...rest) => {
    if (TRANSCRIPT.test(path)) transcript = path;
    return appendFileSync(path, ...rest);
  };
  syncBuiltinESMExports();

  globalThis.fetch = (input, init) => {
    const session = transcript && String(input).startsWith(gateway) && sessionIn(transcript);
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
