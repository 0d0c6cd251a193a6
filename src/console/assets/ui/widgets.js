// The small parts that every page uses.

import { ApiError } from "../api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { absolute, plain, relative } from "./words.js";

/** @import {Attributes, Child} from "../types.js" */
/** @import {Icon} from "./icons.js" */

/**
 * @param {Child} label
 * @param {(event: Event) => unknown} onclick
 * @param {Attributes} attributes
 */
export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/**
 * One that is `idle` does nothing, but keeps the focus, as a disabled one would not.
 * @param {Icon} name
 * @param {string} label
 * @param {() => unknown} onclick
 */
export function iconButton(name, label, onclick, idle = false) {
  const attributes = { class: "quiet", "aria-label": label, title: label, "aria-disabled": idle && "true" };
  return button(icon(name), idle ? () => {} : onclick, attributes);
}

/**
 * A status light with its word, so that colour is never the only sign.
 * @param {string} status
 */
export const badge = (status, label = status) => h("span", { class: `badge ${status}` }, label);

/** @param {string} time */
export const moment = (time) => h("time", { datetime: time, title: absolute(time) }, relative(time));

/** @param {Element} part Its moments are told anew, though nothing else of it is redrawn. */
export function retell(part) {
  for (const { dateTime, firstChild: text } of part.querySelectorAll("time")) {
    const words = relative(dateTime);
    if (text && text.nodeValue !== words) text.nodeValue = words;
  }
}

/**
 * @param {string} status Gives the colour.
 * @param {string} title
 * @param {Child} [text]
 * @param {Child} [actions]
 */
export function notice(status, title, text, actions) {
  return h(
    "div",
    { class: `notice ${status}` },
    h("div", {}, h("strong", {}, title), text && h("div", { class: "lines" }, text)),
    actions && h("div", { class: "actions" }, actions),
  );
}

/** @param {unknown} error */
export function failure(error) {
  const [first, ...rest] = (error instanceof Error ? error.message : `${error}`).split("\n");
  const { hints = [], line = 0 } = error instanceof ApiError ? error : {};
  const title = (line ? `Line ${line}: ` : "") + plain(first);
  // DuckDB points at the mistake with a caret, which needs a fixed width.
  const text = [rest.length > 0 && h("pre", {}, rest.join("\n").replace(/^\n+/, "")), hints.join("\n")];
  return h("div", { role: "alert", "data-key": "failure" }, notice("failed", title, text));
}

/**
 * @param {string} title
 * @param {...Child} advice
 */
export function empty(title, ...advice) {
  return h("div", { class: "empty" }, h("strong", {}, title), advice);
}

export const loading = (text = "Loading…") => h("p", { class: "empty loading" }, text);

/**
 * @param {string} title
 * @param {Child} subtitle
 * @param {...Child} actions
 */
export function pageHead(title, subtitle, ...actions) {
  return h(
    "div",
    { class: "page-head" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, subtitle)),
    h("div", { class: "actions" }, actions),
  );
}

/** @param {[label: string, value: Child, note?: Child][]} figures */
export function tiles(figures) {
  return h(
    "dl",
    { class: "tiles" },
    figures.map(([label, value, note]) =>
      h("div", {}, h("dt", {}, label), h("dd", { class: "figure" }, value), note && h("dd", { class: "muted" }, note)),
    ),
  );
}

/** @param {[label: string, value: Child][]} entries Those without a value are left out. */
export function facts(entries) {
  const given = entries.map(([label, value]) => value && [h("dt", {}, label), h("dd", {}, value)]);
  return h("dl", { class: "facts card padded" }, given);
}

/**
 * For an address whose item is not there.
 * @param {string} noun
 * @param {string | undefined} name
 * @param {string} back
 */
export function missing(noun, name, back) {
  const advice = h("p", {}, "It may have been renamed or removed. ", h("a", { href: back }, "See what there is"));
  return h("div", { class: "card" }, empty(`There is no ${noun} named ${name}`, advice));
}
