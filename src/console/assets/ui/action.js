// Buttons that make something happen on the server.

import { toastFailure } from "./toast.js";
import { button } from "./widgets.js";

/** @import {Attributes, Child} from "../types.js" */

/** @type {Set<string>} */
const underWay = new Set();

/**
 * Acts once, however often it is clicked meanwhile, and shows a failure.
 * @param {Child} label
 * @param {string} key Tells this action from all others, across redraws.
 * @param {() => unknown} act
 * @param {Attributes} attributes
 */
export function action(label, key, act, attributes = {}) {
  /** @param {Event} event */
  const onclick = async (event) => {
    if (underWay.has(key) || /** @type {MouseEvent} */ (event).detail > 1) return;
    const clicked = /** @type {HTMLElement} */ (event.currentTarget);
    underWay.add(key);
    clicked.ariaDisabled = "true";
    await Promise.resolve().then(act).catch(toastFailure);
    underWay.delete(key);
    clicked.ariaDisabled = null;
  };
  return button(label, onclick, { "data-key": key, "aria-disabled": underWay.has(key) && "true", ...attributes });
}
