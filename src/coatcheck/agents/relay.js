// Sends an agent's model requests to the gateway from inside the agent, after its login has chosen the URL.
// The agent goes on seeing the provider's own address, by which it decides what the provider supports.

// The routes on which the gateway restores tool calls, each with its place under an API's root.
const MODEL_ROUTES = [
  [/\/messages(\/count_tokens)?$/, "/v1"],
  [/\/responses(\/compact)?$/, "/v1"],
  [/\/chat\/completions$/, "/v1"],
  [/\/projects\/.+\/publishers\/anthropic\/.+:(streamR|r)awPredict$/, "/v1"],
  [/\/models\/[^/]+:((streamG|g)enerateContent|countTokens)$/, "/v1beta"],
];
const UPSTREAM_OF_PROVIDER = { "openai-codex": "openai", google: "gemini" };
const UPSTREAM_OF_HOST = {
  "api.anthropic.com": "anthropic",
  "api.openai.com": "openai",
  "generativelanguage.googleapis.com": "gemini",
};

export const urlOf = (input) => new URL(input instanceof Request ? input.url : input);

export const headersOf = (input, init) => new Headers(init?.headers ?? input.headers);

/** The request's path under an API's root, if it is in one of the APIs that the gateway knows. */
export function modelRoute(url) {
  for (const [pattern, version] of MODEL_ROUTES) {
    const match = pattern.exec(url.pathname);
    if (match) return version + match[0];
  }
}

/** For requests that nothing marks as the agent's own, such as those of another extension. */
export function looksLikeModelRequest(input, init) {
  if ((init?.method ?? input.method)?.toUpperCase() !== "POST" || !URL.canParse(input.url ?? input)) return false;
  const url = urlOf(input);
  if (!modelRoute(url)) return false;
  // Chat services and MCP servers have a /messages too.
  return !url.pathname.endsWith("/messages") || headersOf(input, init).has("anthropic-version");
}

export function isRelayed(routes, input) {
  return String(input.url ?? input).startsWith(`${new URL(routes.relay).origin}/`);
}

export function relay(routes, send, input, init, provider) {
  const url = urlOf(input);
  const name = provider ? (UPSTREAM_OF_PROVIDER[provider] ?? provider) : UPSTREAM_OF_HOST[url.host];
  const chosen = routes.chosen[provider] ?? routes.chosen[name];
  const target = chosen
    ? chosen + (modelRoute(url) ?? url.pathname)
    : `${routes.relay}/${Buffer.from(url.origin).toString("base64url")}${url.pathname}`;
  return send(input instanceof Request ? new Request(target + url.search, input) : target + url.search, init);
}

/** An answer that every provider's client shows to the user and does not retry. */
export function refusal(reason) {
  const error = { type: "invalid_request_error", code: 400, message: `coatcheck: ${reason}` };
  return Response.json({ type: "error", error, message: error.message }, { status: 400 });
}

export function interceptFetch(intercept) {
  const send = globalThis.fetch;
  // Bun keeps helpers on the function itself.
  globalThis.fetch = Object.assign(async (input, init) => intercept(send, input, init), send);
}
