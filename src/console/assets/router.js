// Addresses: `#/page/item?params`. All that a reload or the back button must bring back is kept in one.

/** @typedef {Record<string, string | string[] | number | null | undefined>} Params An empty one is left out. */

/**
 * @param {URLSearchParams} params
 * @param {Params} changes
 */
function search(params, changes) {
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const each of [value].flat()) if (each) params.append(name, `${each}`);
  }
  return params.size > 0 ? `?${params}` : "";
}

/**
 * @param {string} page
 * @param {string | number} [item]
 * @param {Params} params
 */
export function address(page, item, params = {}) {
  return `#/${page}${item ? `/${encodeURIComponent(item)}` : ""}${search(new URLSearchParams(), params)}`;
}

/** What the address bar names. */
export function here() {
  const [, page, item, query] = /^(?:#\/)?([^/?]*)\/?([^?]*)(.*)$/.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this takes a stray percent sign as it is.
  const name = new URLSearchParams(`item=${item.replace(/[+&]/g, encodeURIComponent)}`).get("item");
  return { page, item: name || undefined, params: new URLSearchParams(query) };
}

/**
 * The present address with some of its params changed.
 * @param {Params} changes
 */
export function amended(changes) {
  const { page, item, params } = here();
  return address(page || "flows", item) + search(params, changes);
}

/**
 * Does what following a link does.
 * @param {string} href
 * @param {{replace?: boolean}} options With `replace`, the back button passes over the present address.
 */
export function go(href, { replace = false } = {}) {
  if (href === location.hash) return;
  history[replace ? "replaceState" : "pushState"](null, "", href);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
