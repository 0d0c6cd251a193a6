// Forms in a modal dialog. Live updates never reach into one.

import { h, patch } from "./dom.js";
import { markMistake } from "./mistakes.js";
import { button, failure } from "./widgets.js";

/** @import {Child} from "../types.js" */

/**
 * @typedef {object} Form
 * @property {string} title
 * @property {string | (() => string)} action The label of the button that submits.
 * @property {string} [tone] The class of that button.
 * @property {(redraw: () => void) => Child} render
 * @property {() => Promise<unknown>} submit If it throws, the form stays open and shows why.
 */

/** What `submit` gives when the form has a further question. */
export const KEEP_OPEN = Symbol("keep open");

/** @param {Form} form */
export function openForm({ title, action, tone = "primary", render, submit }) {
  const body = h("div", { class: "dialog-body stack" });
  const problem = h("div", { class: "stack" });
  // The second click of a double click must not answer a further question.
  const go = h("button", { class: tone, onclick: (event) => /** @type {MouseEvent} */ (event).detail < 2 });
  const redraw = () => {
    patch(body, render(redraw));
    patch(go, typeof action === "string" ? action : action());
  };
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (go.ariaDisabled) return;
    go.ariaDisabled = "true";
    patch(problem);
    try {
      if ((await submit()) === KEEP_OPEN) redraw();
      else dialog.close();
    } catch (error) {
      redraw();
      if (!markMistake(body, error)) patch(problem, failure(error));
    }
    go.ariaDisabled = null;
  };
  const actions = h(
    "div",
    { class: "actions" },
    button("Cancel", () => dialog.close()),
    go,
  );
  const foot = h("div", { class: "dialog-foot stack" }, problem, actions);
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("form", { onsubmit, oninput: redraw, onchange: redraw }, h("h2", {}, title), body, foot),
  );
  redraw();
  document.body.append(dialog);
  dialog.showModal();
  // Left alone, the browser would focus the body whenever it scrolls.
  /** @type {HTMLElement | null} */
  const first = dialog.querySelector("input, select, button");
  first?.focus();
  return dialog;
}

/**
 * Asks before doing something that is hard to take back.
 * @param {Omit<Form, "render"> & {text: Child}} question
 */
export function confirm({ text, ...form }) {
  openForm({ tone: "danger", ...form, render: () => text });
}
