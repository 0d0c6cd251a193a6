// The fields of an added flow, and a preview of its rows.

import { ApiError, call } from "../api.js";
import { resultView } from "../sql/result.js";
import { h } from "../ui/dom.js";
import { checkbox, field, input, row, select, suggestions } from "../ui/fields.js";
import { listOf, listText, pairsOf, pairsText } from "../ui/lists.js";
import { markMistake } from "../ui/mistakes.js";
import { request } from "../ui/request.js";
import { button, notice } from "../ui/widgets.js";

/** @import {Child, FlowDefinition, Preview} from "../types.js" */

const LOADS = [
  { value: "full", label: "Full", hint: "Reads every row, each time" },
  { value: "incremental", label: "Incremental", hint: "Reads the rows that are newer" },
  { value: "diff", label: "Diff", hint: "Reads the rows that differ" },
  { value: "window", label: "Window", hint: "Reads a period again" },
];
const BAD_ROWS = [
  { value: "", label: "Fail the run" },
  { value: "reject", label: "Reject the row, and load the rest" },
];
const MORE = ["window_column", "fresh_within", "where", "deleted_when", "exclude", "on_bad_row", "types"];
const CHECK_MS = 5000;

let made = 0;

/**
 * A key that has no field here is kept as it was written.
 * @param {FlowDefinition} old
 * @param {string[]} columns To suggest.
 */
export function settingsEditor(old, columns) {
  const list = `columns-${++made}`;
  const draft = {
    key: listText(old.key),
    load: old.load?.toLowerCase() ?? "full",
    cursor: listText(old.cursor),
    window_column: old.window_column ?? "",
    where: old.where ?? "",
    deleted_when: old.deleted_when ?? "",
    fresh_within: old.fresh_within ?? "",
    history: Boolean(old.history),
    on_bad_row: old.on_bad_row?.toLowerCase() === "reject" ? "reject" : "",
    exclude: listText(old.exclude),
    types: pairsText(old.types),
  };
  let showsAll = MORE.some((key) => key in old);
  /** @type {{of: string, rows: ReturnType<typeof request<Preview>>} | undefined} It stands only for what it tried. */
  let preview;

  /** @returns {FlowDefinition} */
  function value() {
    const { key, cursor, load, exclude, types } = draft;
    const given = Object.entries({
      ...old,
      ...draft,
      key: key && listOf(key, old.key),
      cursor: cursor && listOf(cursor, old.cursor),
      load: load !== "full" && load,
      exclude: exclude && listOf(exclude, old.exclude),
      types: types.trim() && pairsOf(types, old.types),
    });
    return Object.fromEntries(given.filter(([name, setting]) => setting || !(name in draft)));
  }

  const untouched = JSON.stringify(value());

  /** Throws if the source refuses what was typed. One that is slow or down does not stop a save. */
  async function check() {
    const definition = value();
    if (JSON.stringify(definition) === untouched) return;
    await call("POST", "/previews", { definition, limit: 1 }, AbortSignal.timeout(CHECK_MS)).catch((error) => {
      if (error instanceof ApiError && error.status === 400 && error.field) throw error;
    });
  }

  /**
   * @param {Event} event
   * @param {() => void} redraw
   */
  function ask({ target }, redraw) {
    const [definition, form] = [value(), /** @type {HTMLElement} */ (target).closest(".stack")];
    const ended = () => {
      redraw();
      const shown = form?.querySelector(".preview");
      if (preview?.rows !== rows || !form || !shown || !markMistake(form, rows.error)) return;
      preview = undefined;
      shown.remove();
    };
    /** @type {NonNullable<typeof preview>["rows"]} */
    const rows = request(() => call("POST", "/previews", { definition }), ended);
    preview = { of: JSON.stringify(definition), rows };
    redraw();
  }

  /**
   * @param {() => void} redraw
   * @param {Child} [first] A field to go before the others.
   */
  function render(redraw, first) {
    const { key, load } = draft;
    const needsKey = load === "diff" || draft.history;
    const keyHint = key ? "What identifies a row" : "Without one, deleted rows are not kept";
    const rows = preview?.of === JSON.stringify(value()) && preview.rows.show("Reading the source…", previewOf);
    const toggle = () => ((showsAll = !showsAll), redraw());
    const isIncremental = load === "incremental";
    return [
      row(
        first,
        field("Key", input(draft, "key", { list, required: needsKey }), keyHint),
        field("Load", select(draft, "load", LOADS), LOADS.find((each) => each.value === load)?.hint),
        (isIncremental || showsAll) &&
          field("Cursor", input(draft, "cursor", { list, required: isIncremental }), "Rises when a row changes"),
      ),
      h(
        "div",
        { class: "spread" },
        checkbox("Keep every version of each row", draft, "history"),
        h(
          "div",
          { class: "actions" },
          button("More settings", toggle, { class: "quiet", "aria-expanded": `${showsAll}` }),
          button("Preview rows", (event) => ask(event, redraw)),
        ),
      ),
      (showsAll || load === "window") && [
        row(
          field("Window column", input(draft, "window_column", { list, required: load === "window" }), "A row's date"),
          field("Stale after", input(draft, "fresh_within"), "Such as 2h or 1d"),
        ),
        row(
          old.table && field("Only rows where", input(draft, "where"), "A condition in the source's SQL"),
          field("Deleted when", input(draft, "deleted_when"), "The source's delete flag, in DuckDB's SQL"),
        ),
        row(
          !old.columns && field("Columns to leave out", input(draft, "exclude", { list }), "With commas between"),
          field("On a bad row", select(draft, "on_bad_row", BAD_ROWS), "One with a value that cannot be carried"),
        ),
        field("Types", input(draft, "types", { rows: 2 }), "One on each line, such as price: DECIMAL(12,2)"),
      ],
      suggestions(list, columns),
      rows && h("div", { class: "preview card" }, rows),
    ];
  }

  return { value, check, render };
}

/** @param {Preview} preview */
function previewOf({ columns, rows, problems }) {
  const headings = columns.map((name) => ({ name, type: "VARCHAR", numeric: false }));
  return [
    problems.length > 0 && notice("partial", "Some values cannot be carried", problems.join("\n")),
    resultView({ columns: headings, rows, truncated: false, seconds: 0 }),
  ];
}
