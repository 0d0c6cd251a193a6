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
  const state = {
    /** @type {T | undefined} */
    value: undefined,
    /** @type {unknown} */
    error: undefined,
    /** @type {(waiting: string, render: (value: T) => Child) => Child} */
    show(waiting, render) {
      if (state.value) return render(state.value);
      if (!state.error) return loading(waiting);
      const again = button("Try again", () => (start(), redraw()));
      return h("div", { class: "stack padded" }, failure(state.error), h("div", { class: "actions" }, again));
    },
  };
  function start() {
    state.error = undefined;
    ask()
      .then(
        (value) => (state.value = value),
        (thrown) => (state.error = thrown),
      )
      .then(redraw);
  }
  start();
  return state;
}
