import { t } from "./i18n.js";
import { query } from "./route.js";

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 if nothing answered. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * Never resolves once its `signal` is aborted.
 * @param {string} path
 * @param {{params?: Params, signal?: AbortSignal, method?: string, body?: unknown}} options
 * @returns {Promise<any>}
 */
export async function api(path, { params = {}, signal, method = "GET", body } = {}) {
  let response;
  let result;
  try {
    const headers = { "content-type": "application/json" };
    response = await fetch(path + query(params), { signal, method, headers, body: JSON.stringify(body) });
    result = await response.json();
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(t("coatcheck does not answer. If the agent has ended, run `coatcheck ui` to go on reading."), 0);
  }
  signal?.throwIfAborted();
  if (response.status === 401) {
    throw new ApiError(t("coatcheck was restarted. Open the new address that it printed."), response.status);
  }
  if (!response.ok) throw new ApiError(result.error, response.status);
  return result;
}

/** @param {string} id @param {string} rest */
export function sessionPath(id, rest = "") {
  return `/api/v1/sessions/${encodeURIComponent(id)}${rest}`;
}

/** Loaded before the first page, and again whenever the store changes. @type {Setup} */
export let setup;

let [asked, taken] = [0, 0];

/** A late reply does not replace a newer one. */
export async function loadSetup() {
  const number = ++asked;
  const loaded = await api("/page/setup");
  if (number > taken) [setup, taken] = [loaded, number];
}
