// Routes Pi through the gateway. Pi's events miss compaction, and a provider's base URL loses to a login's own,
// so this wraps the one method that every model request passes.
import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import * as host from "@earendil-works/pi-coding-agent";
import { headersOf, interceptFetch, isRelayed, looksLikeModelRequest, refusal, relay } from "../relay.js";
import { followStatus } from "../status.js";
import { Gateway } from "./gateway.js";

const ROUTABLE_APIS = new Set([
  "anthropic-messages",
  "azure-openai-responses",
  "google-generative-ai",
  "google-vertex",
  "mistral-conversations",
  "openai-codex-responses",
  "openai-completions",
  "openai-responses",
]);
// One per process: /reload loads this file again, and so does an installed copy under `coatcheck run`.
const SHARED = Symbol.for("coatcheck.pi");

function wrapRequests(state) {
  const runtime = host.ModelRuntime?.prototype;
  const prepare = runtime?.prepareRequest;
  if (!prepare) {
    console.error("coatcheck: this version of Pi cannot be routed through the gateway. It is known to work with 1.10.");
    process.exit(2);
  }

  const send = (fetch, routes, input, init, provider, session) => {
    const headers = headersOf(input, init);
    // Compaction makes up an id of its own.
    const id = state.sessions.has(session) ? session : state.session;
    if (id) headers.set("x-coatcheck-pi-session", id);
    state.routes = routes;
    return relay(routes, fetch, input, { ...init, headers }, provider);
  };

  runtime.prepareRequest = async function (model, options) {
    if ((model.type ?? "chat") === "chat" && !ROUTABLE_APIS.has(model.api)) {
      throw new Error(`coatcheck: ${model.provider} is disabled, as the gateway does not speak its API (${model.api}).`);
    }
    const routes = await state.gateway.routes();
    if (routes.status !== state.statusFile) showStatus(state, routes.status); // The gateway has started again.
    const prepared = await prepare.call(this, model, options);
    const fetch = (input, init) =>
      send(options?.fetch ?? globalThis.fetch, routes, input, init, model.provider, options?.sessionId);
    // In a thread the provider keeps the conversation, and the gateway would see only each newest message.
    const compat = { ...prepared.model.compat, supportsMessageThreads: false };
    return {
      ...prepared,
      model: model.api === "anthropic-messages" ? { ...prepared.model, compat } : prepared.model,
      options: { ...prepared.options, transport: "sse", fetch },
    };
  };

  // Other extensions can call a provider's client directly.
  interceptFetch((fetch, input, init) => {
    if ((state.routes && isRelayed(state.routes, input)) || !looksLikeModelRequest(input, init)) return fetch(input, init);
    return state.gateway.routes().then(
      (routes) => send(fetch, routes, input, init),
      (error) => refusal(error.cause),
    );
  });
}

/** Sub-agent extensions start a second Pi, which does not inherit this one's arguments. */
function extendChildren(gateway) {
  const spawn = childProcess.spawn;
  const entry = fileURLToPath(new URL(gateway.command ? "../index.js" : "extension.js", import.meta.url));
  childProcess.spawn = (...given) => {
    const [command, args, options] = given;
    const start = args?.[0] === process.argv[1] ? 1 : 0;
    // Pi's own commands, such as `pi list`, take no extension and ask no model.
    const startsSession = (start || basename(command) === "pi") && args?.[start]?.startsWith("-");
    if (!startsSession) return spawn(...given);
    const env = gateway.withKey(options?.env ?? process.env);
    return spawn(command, args.toSpliced(start, 0, "--extension", entry), { ...options, env });
  };
  syncBuiltinESMExports();
}

/** In Pi's footer, beside the other extensions' statuses. With no `file`, it stops. */
function showStatus(state, file) {
  state.stopStatus?.();
  state.statusFile = file;
  const { ui } = state;
  if (!file || !ui) return;
  state.stopStatus = followStatus(file, (count, alerts, fresh) => {
    ui.setStatus("coatcheck", alerts.length ? `${count}, ${alerts.length} to check` : count);
    for (const alert of fresh) ui.notify(alert, "warning");
  });
}

/** `command` starts a gateway, for when `coatcheck run` has not provided one. */
export default function protect(pi, command) {
  // A launcher replaces the user's 1 by its own process id, so that the bypass does not reach what Pi starts.
  const isBypassed = ["1", process.pid].map(String).includes(process.env.COATCHECK_BYPASS);
  if (command && isBypassed) return;
  if (!globalThis[SHARED]) {
    globalThis[SHARED] = { gateway: new Gateway(command), sessions: new Set() };
    wrapRequests(globalThis[SHARED]);
    extendChildren(globalThis[SHARED].gateway);
  }
  const state = globalThis[SHARED];
  state.gateway.command ??= command;

  pi.on("session_start", (_event, context) => {
    state.session = context.sessionManager.getSessionId();
    state.sessions.add(state.session);
    const notify = context.hasUI ? context.ui.notify : undefined;
    state.ui = context.hasUI ? context.ui : undefined;
    state.gateway.routes().then(
      (routes) => showStatus(state, routes.status),
      (error) => notify?.(error.message, "error"),
    );
  });
  pi.on("tool_call", () =>
    state.gateway.routes().then(
      () => undefined,
      (error) => ({ block: true, reason: error.message }),
    ),
  );
  pi.on("session_shutdown", (event) => {
    showStatus(state, undefined);
    return event.reason === "quit" ? state.gateway.stop() : undefined;
  });
}
