// A flow's columns, its live rows, and its soft-deleted ones.

import { address } from "../router.js";
import { gridColumns } from "../sql/result.js";
import { h } from "../ui/dom.js";
import { table } from "../ui/table.js";
import { empty } from "../ui/widgets.js";
import { number } from "../ui/words.js";
import { offsetOf, pager, tableSection, timeAndRun } from "./section.js";

/** @import {Column, Flow, Layout, Result} from "../types.js" */
/** @typedef {import("../ui/table.js").TableColumn<Result["rows"][0]>} GridColumn */

const PAGE = 50;

/** @type {Record<string, string | undefined>} */
const REASONS = {
  absent: "Gone from the source",
  logical: "Matched deleted_when",
  predicate: "Matched delete_where",
  event: "Deleted in the change feed",
};

export const columns = tableSection((layout, flow) => {
  const roles = { key: layout.key, cursor: flow.cursor?.split(", "), "window column": [flow.window_column] };
  /** @param {Column} column */
  const roleOf = ({ name }) =>
    Object.entries(roles).flatMap(([role, names]) =>
      names?.some((each) => each?.toLowerCase() === name.toLowerCase()) ? h("span", { class: "chip" }, role) : [],
    );
  return table(
    "Columns",
    [
      { title: "Column", cell: ({ name }) => h("b", {}, name) },
      { title: "Type", cell: ({ type }) => h("code", {}, type) },
      { title: "Role", cell: roleOf },
    ],
    layout.columns,
  );
});

export const liveRows = tableSection(async (layout, flow, params, ask) => {
  const offset = offsetOf(params);
  const page = await ask("rows", { limit: `${PAGE}`, offset: `${offset}` });
  if (!offset && page.rows.length === 0) return empty("No live rows");
  return grid("Rows", [...historyLink(layout, flow), ...gridColumns(page.columns)], page, offset, flow.live);
});

export const deletedRows = tableSection(async (layout, flow, params, ask) => {
  if (layout.key.length === 0) return empty("Deleted rows are not kept", "That takes a flow with a key.");
  const offset = offsetOf(params);
  const page = await ask("deleted", { limit: `${PAGE}`, offset: `${offset}` });
  if (!offset && page.rows.length === 0) return empty("No deleted rows", "A row that the source deletes is kept here.");
  const own = page.columns.slice(0, -3);
  const [at, why, run] = [own.length, own.length + 1, own.length + 2];
  /** @type {GridColumn[]} */
  const deletion = [
    { title: "Why", class: "about", cell: (row) => REASONS[row[why] ?? ""] ?? row[why] },
    { title: "Deleted", class: "about", cell: (row) => timeAndRun(row[at], row[run]) },
  ];
  // The key first, so that a narrow window shows which row it is.
  const cells = gridColumns(own);
  const key = cells.filter(({ title }) => layout.key.includes(title));
  const all = [...historyLink(layout, flow), ...key, ...deletion, ...cells.filter((each) => !key.includes(each))];
  return grid("Deleted rows", all, page, offset, flow.deleted);
});

/**
 * @param {Layout} layout
 * @param {Flow} flow
 * @returns {GridColumn[]}
 */
function historyLink(layout, { flow }) {
  const places = layout.key.map((key) => layout.columns.findIndex(({ name }) => name === key));
  /** @type {GridColumn["cell"]} */
  const cell = (row) => {
    const key = places.map((place) => row[place]);
    const href = address("flows", flow, { tab: "history", key: JSON.stringify(key) });
    return h("a", { href, "aria-label": `History of ${key.join(", ")}` }, "History");
  };
  return layout.history && places.length > 0 ? [{ title: "", class: "about", cell }] : [];
}

/**
 * @param {string} label
 * @param {GridColumn[]} cells
 * @param {Result} page
 * @param {number} offset
 * @param {number | null} total
 */
function grid(label, cells, { rows, truncated }, offset, total) {
  const end = offset + rows.length;
  const words = rows.length ? `${number(offset + 1)} to ${number(end)} of ${number(total)}` : "No more rows";
  return [
    h("div", { class: "grid", "data-key": offset }, table(label, cells, rows)),
    pager(words, offset, PAGE, truncated && end),
  ];
}
