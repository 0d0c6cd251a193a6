// Requests that a page shows as they stand, and does not wait for.

import { h } from "./dom.js";
import { button, failure, loading } from "./widgets.js";

/** @import {Child} from "../types.js" */

/**
 * @template T
 * @param {() => Promise<T>} ask
 * @param {() => void} redraw Called when it has ended.
 */
export function request(ask, redraw) {
  /** @type {unknown} */
  let error;
  const state = {
    /** @type {T | undefined} */
    value: undefined,
    /** @type {(waiting: string, render: (value: T) => Child) => Child} */
    show(waiting, render) {
      if (state.value) return render(state.value);
      if (!error) return loading(waiting);
      const again = button("Try again", () => (start(), redraw()));
      return h("div", { class: "stack padded" }, failure(error), h("div", { class: "actions" }, again));
    },
  };
  function start() {
    error = undefined;
    ask()
      .then(
        (value) => (state.value = value),
        (thrown) => (error = thrown),
      )
      .then(redraw);
  }
  start();
  return state;
}
