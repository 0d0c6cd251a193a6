// Labelled controls, each bound to one member of a draft. Their form redraws after any of them changes.
// The member's name is the control's `data-path`, by which a refusal finds it.

import { h } from "./dom.js";

/** @import {Attributes, Child} from "../types.js" */
/** @typedef {{value: string, label: string, hint?: string, refusal?: string | false}} Choice */

/** @param {Event} event */
const controlOf = (event) => /** @type {HTMLInputElement} */ (event.currentTarget);

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  control.setAttribute("aria-label", label);
  if (hint) control.setAttribute("aria-description", hint);
  return h("label", { class: "field", "data-key": label }, h("span", {}, label), control, hint && h("small", {}, hint));
}

/**
 * @template {string} Key
 * @param {Record<NoInfer<Key>, string>} draft
 * @param {Key} key
 * @param {Attributes} attributes With `rows`, it takes several lines.
 */
export function input(draft, key, attributes = {}) {
  /** @param {Event} event */
  const oninput = (event) => void (draft[key] = controlOf(event).value);
  const shared = { "data-path": key, autocomplete: "off", spellcheck: "false", oninput, ...attributes };
  return attributes.rows ? h("textarea", shared, draft[key]) : h("input", { value: draft[key], ...shared });
}

/**
 * @template {string} Key
 * @param {Record<NoInfer<Key>, string>} draft
 * @param {Key} key
 * @param {(Choice | string)[]} choices
 */
export function select(draft, key, choices) {
  const options = choices.map((choice) => (typeof choice === "string" ? { value: choice, label: choice } : choice));
  // A value that the config no longer has is shown as it is, not as the first choice.
  if (!options.some(({ value }) => value === draft[key])) options.push({ value: draft[key], label: draft[key] });
  /** @param {Event} event */
  const set = (event) => void (draft[key] = controlOf(event).value);
  return h(
    "select",
    { "data-path": key, oninput: set, onchange: set },
    options.map((/** @type {Choice} */ { value, label, refusal }) =>
      h(
        "option",
        { value, selected: value === draft[key], disabled: Boolean(refusal) },
        label,
        refusal && ` (${refusal})`,
      ),
    ),
  );
}

/**
 * @template {string} Key
 * @param {string} label
 * @param {Record<NoInfer<Key>, boolean>} draft
 * @param {Key} key
 */
export function checkbox(label, draft, key) {
  /** @param {Event} event */
  const oninput = (event) => void (draft[key] = controlOf(event).checked);
  const box = h("input", { type: "checkbox", checked: draft[key], oninput });
  return h("label", { class: "check", "data-key": label }, box, label);
}

/**
 * Radio buttons that explain themselves. A refused one is greyed out, and says why.
 * @template {string} Key
 * @param {string} legend
 * @param {Record<NoInfer<Key>, string>} draft
 * @param {Key} key
 * @param {Choice[]} choices
 */
export function radios(legend, draft, key, choices) {
  const options = choices.map(({ value, label, hint, refusal }) => {
    const oninput = () => void (draft[key] = value);
    return h(
      "label",
      { class: "choice" },
      h("input", { type: "radio", name: legend, checked: draft[key] === value, disabled: Boolean(refusal), oninput }),
      h("span", {}, h("strong", {}, label), h("small", {}, refusal || hint)),
    );
  });
  return h("fieldset", { "data-key": legend }, h("legend", {}, legend), h("div", { class: "choices" }, options));
}

/** @param {...Child} fields */
export const row = (...fields) => h("div", { class: "fields" }, fields);

/**
 * @param {string} id
 * @param {(string | null)[]} values
 */
export function suggestions(id, values) {
  const options = [...new Set(values)].map((value) => value && h("option", { value }));
  return h("datalist", { id, "data-key": id }, options);
}
