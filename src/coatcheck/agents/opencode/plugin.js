// Routes opencode through the gateway. It wraps fetch, because logins such as ChatGPT's ignore a configured base URL.
import { readFileSync } from "node:fs";
import { headersOf, interceptFetch, isRelayed, looksLikeModelRequest, modelRoute, refusal, relay, urlOf } from "../relay.js";
import { followStatus } from "../status.js";

const PROVIDER_HEADER = "x-coatcheck-provider";
// These sign their requests, or speak an API in which the gateway could not restore a tool call.
const UNROUTABLE = /^@ai-sdk\/(amazon-bedrock|cohere|gateway)/;
// Any other package may reach its model without fetch.
const USES_FETCH = /^(@ai-sdk\/|@openrouter\/ai-sdk-provider$|venice-ai-sdk-provider$)/;
const ALERT_MS = 20_000;

function endStartUp() {
  for (const name of process.env.COATCHECK_OPENCODE_STARTUP_ONLY?.split(" ") ?? []) delete process.env[name];
}

function start() {
  const routes = JSON.parse(readFileSync(process.env.COATCHECK_OPENCODE_ROUTES, "utf8"));
  // Over ACP opencode starts up a second time, for the session.
  if (!process.argv.includes("acp")) endStartUp();

  interceptFetch((send, input, init) => {
    const headers = headersOf(input, init);
    const isOwn = headers.has(PROVIDER_HEADER) || headers.has("x-opencode-session-id");
    if (isRelayed(routes, input) || !(isOwn || looksLikeModelRequest(input, init))) return send(input, init);
    if (!modelRoute(urlOf(input))) return refusal(`${urlOf(input).host} speaks an API that the gateway does not know`);
    const provider = headers.get(PROVIDER_HEADER);
    headers.delete(PROVIDER_HEADER);
    return relay(routes, send, input, { ...init, headers }, provider);
  });
  return routes.status;
}

/** opencode has no status line for plugins, so a toast shows the count when it changes, and each new alert. */
function showStatus(client) {
  let shown;
  followStatus(statusFile, (count, _alerts, fresh) => {
    const alert = { message: fresh.join("\n"), variant: "warning", duration: ALERT_MS };
    // A toast replaces the one before it, and a count must not displace an alert.
    const isQuiet = count === shown?.count || Date.now() < shown?.until;
    const toast = fresh.length ? alert : isQuiet ? undefined : { message: count, variant: "info" };
    shown = { count, until: fresh.length ? Date.now() + ALERT_MS : shown?.until };
    if (toast) client.tui.showToast({ body: toast }).catch(() => {});
  });
}

let failure;
let statusFile;
let isShowingStatus = false;
try {
  statusFile = start();
} catch {
  // opencode carries on without a plugin that throws.
  failure = "the gateway of this launch has ended. Start opencode again with `coatcheck run`";
}

export default async ({ client }) => ({
  "chat.message": async () => {
    endStartUp();
    // Not sooner: a toast is lost until the screen is up.
    if (statusFile && !isShowingStatus) showStatus(client);
    isShowingStatus = true;
  },
  "chat.headers": async ({ model }, { headers }) => {
    if (failure) throw new Error(`coatcheck: ${failure}.`);
    if (UNROUTABLE.test(model.api.npm) || !USES_FETCH.test(model.api.npm)) {
      throw new Error(`coatcheck: ${model.providerID} is disabled, as its requests would bypass the gateway.`);
    }
    headers[PROVIDER_HEADER] = model.providerID;
    // opencode's own way of keeping a request off its WebSocket. It drops the header before sending.
    if (model.providerID === "openai") headers["x-opencode-title"] = "true";
  },
});
