// All that is selected or filtered stands in the address, so that every view has a link.

/** @returns {Route} */
export function currentRoute() {
  const [path, ...search] = location.hash.slice(1).split("?");
  const [, page = "", id = ""] = path.split("/");
  return { page, id, params: Object.fromEntries(new URLSearchParams(search.join("?"))) };
}

/** @param {Params} params Those that are empty are left out. */
export function query(params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** @param {string} page @param {string} id @param {Params} params */
export function href(page, id = "", params = {}) {
  return `#/${page}${id && `/${id}`}${query(params)}`;
}

/** The current address with some parameters changed. @param {Params} changes @param {string} [id] */
export function here(changes, id) {
  const route = currentRoute();
  return href(route.page || "overview", id ?? route.id, { ...route.params, ...changes });
}
