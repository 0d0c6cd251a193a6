// Shows the server's refusal of a form at the field that it is about.

import { ApiError } from "../api.js";
import { h } from "./dom.js";
import { sentence } from "./words.js";

/**
 * Such as `steps[2].month`, from the `data-path` of the element and of those around it.
 * @param {Element} element
 * @returns {string}
 */
function pathOf(element) {
  const outer = element.parentElement?.closest("[data-path]");
  return `${outer ? pathOf(outer) : ""}.${element.getAttribute("data-path")}`;
}

/**
 * The mark lasts until the form is next redrawn.
 * @param {Element} form
 * @param {unknown} error
 * @returns {boolean} Whether the error had a place in the form.
 */
export function markMistake(form, error) {
  if (!(error instanceof ApiError && error.field)) return false;
  // The server's path starts at the config's root, and may go deeper than the form's.
  const wrong = `.${error.field}.`;
  const matches = [...form.querySelectorAll("[data-path]")].flatMap((element) => {
    const path = pathOf(element);
    const start = Math.max(wrong.lastIndexOf(`${path}.`), wrong.lastIndexOf(`${path}[`));
    return start < 0 ? [] : [{ element, start, end: start + path.length }];
  });
  const place = matches.sort((a, b) => b.end - a.end || a.start - b.start).at(0)?.element;
  if (!(place instanceof HTMLElement)) return false;
  const text = [error.message.replace(`${error.field}: `, ""), ...error.hints].map(sentence).join(" ");
  const message = h("small", { class: "mistake", role: "alert" }, text);
  (place.closest(".field") ?? place).append(message);
  const control = /** @type {HTMLElement} */ (place.querySelector("input, select, textarea") ?? place);
  control.ariaInvalid = "true";
  control.ariaDescription = text;
  control.focus();
  message.scrollIntoView({ block: "nearest" });
  return true;
}
