// The language and the theme. Cookies keep them, since the viewer's port, and with it its storage, is new at each start.

const YEAR_SECONDS = 366 * 86_400;

/** @param {"language" | "theme"} name */
export function preference(name) {
  return document.cookie.match(new RegExp(`(?:^|; )coatcheck_${name}=([\\w-]+)`))?.[1];
}

/** @param {"language" | "theme"} name @param {string} value */
export function prefer(name, value) {
  // biome-ignore lint/suspicious/noDocumentCookie: it must be written before the page reloads.
  document.cookie = `coatcheck_${name}=${value}; Max-Age=${YEAR_SECONDS}; Path=/; SameSite=Lax`;
}
