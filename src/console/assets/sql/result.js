// A query's result as a grid or a chart.

import { h } from "../ui/dom.js";
import { table } from "../ui/table.js";
import { empty, tiles } from "../ui/widgets.js";
import { count } from "../ui/words.js";
import { plot } from "./chart.js";
import { distinguished } from "./points.js";

/** @import {Chart, Result} from "../types.js" */

const LONGEST_CELL = 2000;
/** @type {Chart["kind"][]} */
export const KINDS = ["table", "bar", "line"];

/**
 * Fits a chart to a result. What `wish` leaves out, or names in vain, is guessed.
 * @param {unknown} wish The API keeps any JSON as a saved query's chart.
 * @param {Result["columns"]} given
 * @returns {Chart}
 */
export function fitChart(wish, given) {
  const columns = distinguished(given);
  const { kind, x, y } = /** @type {Partial<Chart>} */ (Object(wish));
  const across = columns.find(({ name }) => name === x) ?? columns.find(({ numeric }) => !numeric) ?? columns.at(0);
  const measures = columns.filter((column) => column.numeric && column !== across).map(({ name }) => name);
  const chosen = measures.filter((name) => Array.isArray(y) && y.includes(name));
  return {
    kind: KINDS.find((known) => known === kind) ?? "table",
    x: across?.name ?? "",
    y: chosen.length ? chosen : measures.slice(-1),
  };
}

/** @param {string | null} value */
export function cell(value) {
  if (value === null) return h("span", { class: "null" }, "NULL");
  return value.length > LONGEST_CELL ? [value.slice(0, LONGEST_CELL), h("span", { class: "null" }, "… (cut)")] : value;
}

/** @param {Result["columns"]} columns */
export const gridColumns = (columns) =>
  columns.map(({ name, numeric }, index) => ({
    title: name,
    class: numeric ? "numeric" : undefined,
    cell: (/** @type {Result["rows"][0]} */ row) => cell(row[index]),
  }));

/**
 * @param {Result} result
 * @param {Chart} chart
 */
export function resultView(result, chart = { kind: "table", x: "", y: [] }) {
  const { columns, rows, truncated } = result;
  if (chart.kind !== "table" && rows.length === 0) return empty("No rows");
  const cells = gridColumns(columns);
  return [
    chart.kind === "table" ? h("div", { class: "grid" }, table("Result", cells, rows)) : plot(result, chart),
    rows.length === 0 && empty("No rows"),
    truncated &&
      h("p", { class: "cut" }, `Only the first ${count(rows.length, "row")} are shown. The CSV download has them all.`),
  ];
}

/**
 * One row of a few numbers as large figures. Undefined for any other result.
 * @param {Result} result
 */
export function figures({ columns, rows }) {
  if (rows.length !== 1 || columns.length > 6 || !columns.every(({ numeric }) => numeric)) return undefined;
  // Grouped as text, since a JavaScript number would round a long one.
  /** @param {string} digits */
  const grouped = (digits) => digits.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en"));
  return tiles(columns.map(({ name }, index) => [name, grouped(rows[0][index] ?? "NULL")]));
}
