// Tables that scroll by themselves, also from the keyboard.

import { h } from "./dom.js";

/** @import {Child} from "../types.js" */

/**
 * @template Row
 * @typedef {{title: string, cell: (row: Row) => Child, class?: string}} TableColumn
 */

/**
 * @template Row
 * @param {string} label
 * @param {TableColumn<Row>[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} [keyOf]
 */
export function table(label, columns, rows, keyOf) {
  const body = rows.map((row) => tableRow(columns, row, { "data-key": keyOf?.(row) }));
  return tableOf(label, columns, h("tbody", {}, body));
}

/**
 * @param {string} label
 * @param {TableColumn<never>[]} columns
 * @param {Child} bodies
 */
export function tableOf(label, columns, bodies) {
  const head = columns.map((column) => h("th", { scope: "col", class: column.class }, column.title));
  return h(
    "div",
    { class: "scroll", role: "region", "aria-label": label, tabindex: 0 },
    h("table", {}, h("thead", {}, h("tr", {}, head)), bodies),
  );
}

/**
 * @template Row
 * @param {TableColumn<Row>[]} columns
 * @param {Row} row
 * @param {import("../types.js").Attributes} attributes
 */
export const tableRow = (columns, row, attributes) => h("tr", attributes, tableCells(columns, row));

/**
 * @template Row
 * @param {TableColumn<Row>[]} columns
 * @param {Row} row
 */
export function tableCells(columns, row) {
  return columns.map((column) => h("td", { class: column.class, "data-title": column.title }, column.cell(row)));
}
