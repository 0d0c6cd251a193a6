// One row's versions, the latest first, with what changed in each.

import { amended, go } from "../router.js";
import { cell } from "../sql/result.js";
import { h } from "../ui/dom.js";
import { field } from "../ui/fields.js";
import { empty } from "../ui/widgets.js";
import { count, number } from "../ui/words.js";
import { offsetOf, pager, tableSection, timeAndRun, toSecond } from "./section.js";

/** @import {Child, Result} from "../types.js" */
/** @typedef {{values: (string | null)[], from: string | null, to: string | null, run: string | null}} Version */

const PAGE = 25;

export const rowHistory = tableSection(async (layout, _flow, params, ask) => {
  if (!layout.history) return empty("No history is kept", 'That takes a flow with a key and "history: true".');
  const [key, offset] = [params.get("key"), offsetOf(params)];
  if (!key) return [finder(layout.key, []), empty("Which row?", "Give its key, or follow History beside a row.")];
  // One more, to compare the page's last with.
  const { columns, rows, truncated } = await ask("history", { key, limit: `${PAGE + 1}`, offset: `${offset}` });
  const form = finder(layout.key, JSON.parse(key));
  if (!offset && rows.length === 0) return [form, empty("No version has this key")];
  const versions = rows.map((row) => {
    const [from, to, run] = row.slice(-3);
    return { values: row.slice(0, -3), from, to, run };
  });
  const hasMore = truncated || versions.length > PAGE;
  const shown = hasMore ? versions.slice(0, Math.max(1, versions.length - 1)) : versions;
  const items = shown.flatMap((version, index) => {
    const before = versions.at(index + 1);
    const isLatest = !offset && !index;
    const isRevival = before && before.to !== version.from;
    return [
      isLatest && version.to && ending(version),
      entry(columns, version, before, isLatest),
      isRevival && ending(before),
    ];
  });
  const end = offset + shown.length;
  const words =
    offset || hasMore ? `Versions ${number(offset + 1)} to ${number(end)}, the latest first` : count(end, "version");
  const list = h("ol", { class: "versions", "aria-label": "Versions" }, items);
  return [form, list, pager(words, offset, PAGE, hasMore && end)];
});

/**
 * @param {string[]} names Of the key.
 * @param {(string | null)[]} values
 */
function finder(names, values) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = new FormData(/** @type {HTMLFormElement} */ (event.target)).getAll("key");
    go(amended({ key: JSON.stringify(typed), offset: 0 }));
  };
  const fields = names.map((name, index) =>
    field(name, h("input", { name: "key", value: values[index], autocomplete: "off" })),
  );
  return h("form", { class: "finder", onsubmit }, fields, h("button", {}, "Show its history"));
}

/**
 * The latest version and the first show whole, and the others only what changed.
 * @param {Result["columns"]} columns
 * @param {Version} version
 * @param {Version | undefined} before
 * @param {boolean} isLatest
 */
function entry(columns, { values, from, to, run }, before, isLatest) {
  const cells = values.map((value, index) => {
    const isChanged = before && before.values[index] !== value;
    if (before && !isChanged && !isLatest) return undefined;
    const change = isChanged && [h("del", {}, cell(before.values[index])), " → ", h("ins", {}, cell(value))];
    return h("div", {}, h("dt", {}, columns[index].name), h("dd", {}, change || cell(value)));
  });
  const title = !before ? "First seen" : before.to === from ? "Changed" : "Came back";
  const about = [timeAndRun(from, run), !to && " · current"];
  return item(to ? "paused" : "ok", title, about, h("dl", {}, cells));
}

/** @param {Version} version */
const ending = ({ to }) =>
  item("failed", "Ended", `${toSecond(to)}: the row was deleted, or its history was turned off`);

/** @type {(tone: string, title: string, about: Child, body?: Child) => Child} */
const item = (tone, title, about, body) =>
  h("li", { class: tone }, h("strong", {}, title), " ", h("small", {}, about), body);
