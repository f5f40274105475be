// Routes Qwen Code through the gateway from inside. A base URL would not do: /auth and /model can add a provider in
// mid-session, they would save the gateway's address in the user's settings, and Qwen Code tells what a provider
// supports by its host.
const { subscribe } = require("node:diagnostics_channel");
const { readFileSync, realpathSync, writeSync } = require("node:fs");
const { registerHooks } = require("node:module");

// Every client but Gemini's gets its fetch from this function, since Qwen Code brings a fetch of its own.
const FACTORY = "buildSessionAwareFetch";
const WRAPPING = `
{
  const build = ${FACTORY};
  ${FACTORY} = (fetch, config, ...rest) =>
    build(globalThis[Symbol.for("coatcheck.qwen")](fetch ?? globalThis.fetch, config), config, ...rest);
}`;

function stop(reason) {
  writeSync(2, `coatcheck: ${reason}.\n`);
  process.exit(2);
}

function protect() {
  if (!registerHooks) stop("Qwen Code needs Node.js 22.15 or later behind the gateway");
  const { headersOf, interceptFetch, isRelayed, looksLikeModelRequest, modelRoute, relay, urlOf } = require("../relay.js");
  let routes;
  try {
    routes = JSON.parse(readFileSync(process.env.COATCHECK_QWEN_ROUTES, "utf8"));
  } catch {
    stop("the gateway of this launch has ended. Start Qwen Code again with `coatcheck run`");
  }

  const send = (fetch, input, init, session) => {
    const headers = headersOf(input, init);
    if (session) headers.set("x-coatcheck-qwen-session", session);
    const route = modelRoute(urlOf(input)) ?? "";
    const provider = route.includes("/messages") ? "anthropic" : route.includes(":") ? "gemini" : "openai";
    return relay(routes, fetch, input, { ...init, headers }, provider);
  };
  globalThis[Symbol.for("coatcheck.qwen")] = (fetch, config) => (input, init) =>
    send(fetch, input, init, config.getSessionId());
  interceptFetch((fetch, input, init) =>
    isRelayed(routes, input) || !looksLikeModelRequest(input, init)
      ? fetch(input, init)
      : send(fetch, input, init, process.env.QWEN_CODE_SESSION_ID),
  );
  registerHooks({
    load(url, context, next) {
      const loaded = next(url, context);
      const defines = loaded.format === "module" && loaded.source?.includes(`function ${FACTORY}(`);
      return defines ? { ...loaded, source: `${loaded.source}${WRAPPING}` } : loaded;
    },
  });

  // Should a release rename that function, this sees the request before any of it is sent.
  subscribe("undici:request:create", ({ request: { origin, path, method, headers } }) => {
    const url = new URL(path, origin).href;
    const isAnthropic = /anthropic-version/i.test(String(headers));
    const init = { method, headers: isAnthropic ? { "anthropic-version": "" } : {} };
    if (!isRelayed(routes, url) && looksLikeModelRequest(url, init)) {
      stop("this version of Qwen Code cannot be routed through the gateway. It is known to work with 0.24");
    }
  });
}

// NODE_OPTIONS reaches every Node.js program that a tool starts. It stays set for those that are Qwen Code again.
function isQwenCode() {
  try {
    return /qwen[^/]*\/(.+\/)?cli(-entry)?\.js$/i.test(realpathSync(process.argv[1]));
  } catch {
    return false;
  }
}

if (isQwenCode()) protect();
