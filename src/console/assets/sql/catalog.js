// The warehouse's tables and columns, beside the editor.

import { h, region } from "../ui/dom.js";
import { input } from "../ui/fields.js";
import { button, empty, iconButton } from "../ui/widgets.js";

/** @import {Table} from "../types.js" */

/** With more tables than this, they can be searched. */
const FEW = 10;

/** @param {Table} table */
const labelOf = ({ schema, name }) => (schema === "main" ? name : `${schema}.${name}`);

/**
 * @param {(text: string) => void} insert
 * @param {(sql: string) => void} preview
 */
export function catalog(insert, preview) {
  /** @type {Table[]} */
  let tables = [];
  const opened = new Set();
  const search = { text: "" };

  /** @param {Table} table */
  function entry(table) {
    const [{ sql, columns }, label] = [table, labelOf(table)];
    const isOpen = opened.has(sql);
    const toggle = () => {
      if (!opened.delete(sql)) opened.add(sql);
      redraw();
    };
    const items = columns.map((column) => {
      const type = h("small", {}, column.type.toLowerCase());
      const quoted = `"${column.name.replaceAll('"', '""')}"`;
      return h(
        "li",
        {},
        button([h("span", {}, column.name), type], () => insert(quoted), { class: "quiet", title: column.type }),
      );
    });
    return h(
      "li",
      { "data-key": sql },
      h(
        "div",
        {},
        button(h("span", {}, label), toggle, { class: "quiet", "aria-expanded": `${isOpen}` }),
        iconButton("play", `Show the first rows of ${label}`, () => preview(`SELECT *\nFROM ${sql}\nLIMIT 100`)),
      ),
      isOpen && h("ul", {}, items),
    );
  }

  const { element, redraw } = region("catalog", () => {
    if (tables.length === 0) return empty("No tables yet", "Run a flow to load one.");
    const found = tables.filter((table) => labelOf(table).toLowerCase().includes(search.text.trim().toLowerCase()));
    const look = { type: "search", "aria-label": "Search tables", placeholder: "Search tables" };
    return [
      (tables.length > FEW || search.text) && input(search, "text", look),
      found.length ? h("ul", {}, found.map(entry)) : h("small", {}, "No table matches."),
    ];
  });
  element.oninput = redraw;
  return {
    element,
    /** @param {Table[]} listed */
    show(listed) {
      tables = listed;
      redraw();
    },
  };
}
