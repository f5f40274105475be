import { keyHeader } from "./access.js";
import { t } from "./i18n.js";
import { query } from "./route.js";

const SAVING_MILLISECONDS = 60_000;

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 if nothing answered. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @typedef {{params?: Params, signal?: AbortSignal, method?: string, body?: unknown}} Options */

/**
 * Never resolves once its `signal` is aborted.
 * @param {string} path @param {Options} options @returns {Promise<any>}
 */
export function api(path, options = {}) {
  return request(path, options, (response) => response.json());
}

/** An `img` could not send the key. @param {string} path @param {AbortSignal} signal */
export async function bitmap(path, signal) {
  return createImageBitmap(await request(path, { signal }, (response) => response.blob()));
}

/** Saves a file under the name that the server gives it. A plain link could not send the key. @param {string} path */
export async function download(path) {
  const [name, content] = await request(path, {}, async (response) => [
    response.headers.get("content-disposition")?.split('"')[1],
    await response.blob(),
  ]);
  const address = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), SAVING_MILLISECONDS);
}

/** @param {string} path @param {Options} options @param {(response: Response) => Promise<any>} read */
async function request(path, { params = {}, signal, method = "GET", body }, read) {
  let response;
  let result;
  try {
    const headers = { "content-type": "application/json", ...keyHeader() };
    response = await fetch(path + query(params), { signal, method, headers, body: JSON.stringify(body) });
    result = await (response.ok ? read(response) : response.json());
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(t("coatcheck does not answer. If the agent has ended, run `coatcheck ui` to go on reading."), 0);
  }
  signal?.throwIfAborted();
  if (response.status === 401) {
    throw new ApiError(t("This page has lost its access. Open the latest address that coatcheck printed."), 401);
  }
  if (!response.ok) throw new ApiError(result.error, response.status);
  return result;
}

/** @param {string} id @param {string} rest @param {"/api/v1" | "/page"} root */
export function sessionPath(id, rest = "", root = "/api/v1") {
  return `${root}/sessions/${encodeURIComponent(id)}${rest}`;
}

/** Loaded before the first page, and again whenever the store changes. @type {Api.PageContext} */
export let setup;

let [asked, taken] = [0, 0];

/** A late reply does not replace a newer one. */
export async function loadSetup() {
  const number = ++asked;
  const loaded = await api("/page/setup");
  if (number > taken) [setup, taken] = [loaded, number];
}
