// Short reports in a corner.

import { byQuery, h } from "./dom.js";
import { failure, iconButton } from "./widgets.js";

const SHOWN_MS = 8000;
const MOST = 3;

/**
 * @param {HTMLElement} content
 * @param {boolean} stays Bad news waits to be dismissed.
 */
export function toast(content, stays = false) {
  const toasts = byQuery("#toasts");
  /** @type {HTMLElement} */
  const element = h(
    "div",
    { class: "toast" },
    content,
    iconButton("close", "Dismiss", () => element.remove()),
  );
  toasts.append(element);
  const all = toasts.querySelectorAll(".toast:not(.pinned)");
  if (all.length > MOST) all[0].remove();
  const expire = () => (element.matches(":hover, :focus-within") ? setTimeout(expire, SHOWN_MS) : element.remove());
  if (!stays) setTimeout(expire, SHOWN_MS);
}

/** An empty one, which stays until its owner removes it. */
export const pinnedToast = () => byQuery("#toasts").appendChild(h("div", { class: "toast pinned" }));

/** @param {unknown} error */
export const toastFailure = (error) => toast(failure(error), true);
