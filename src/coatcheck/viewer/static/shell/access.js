// The cookie reaches every port of this host, so requests also carry a key from this origin's own storage.

/** Takes the token out of the address, where it would be copied along with a link. Only its digest is kept. */
export async function exchangeToken() {
  const token = new URLSearchParams(location.search).get("token");
  history.replaceState(history.state, "", `/${location.hash}`);
  if (!token) return;
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(token)));
  localStorage.pageKey = [...digest].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Read each time, so that an open tab goes on once another has had a restarted viewer's token. */
export function keyHeader() {
  return { "x-coatcheck-key": localStorage.pageKey ?? "" };
}
