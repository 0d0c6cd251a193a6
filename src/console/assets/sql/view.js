// The SQL page: an editor over the warehouse, for a new query or a saved one.

import { ApiError, call } from "../api.js";
import { runsSeen } from "../live.js";
import { address, go } from "../router.js";
import { isAdmin } from "../session.js";
import { h, patch, region } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";
import { button, missing, notice, pageHead } from "../ui/widgets.js";
import { catalog } from "./catalog.js";
import { keepDraft, keptDraft } from "./drafts.js";
import { sqlEditor } from "./editor.js";
import { askToRename, askToSave } from "./naming.js";
import { queryOutput } from "./output.js";

/** @import {Place, SavedQuery, Table, View} from "../types.js" */

/**
 * @param {Place} place
 * @returns {View}
 */
export function sqlView(place) {
  const { item, signal } = place;
  /** @type {SavedQuery[]} */
  let saved = [];
  /** @type {SavedQuery | undefined} As it was when the editing began, which another tab may have outdated. */
  let base;
  /** @type {string | undefined} */
  let seen;

  const output = queryOutput(item ?? "result", signal, redraw);
  const content = () => ({ sql: editor.text(), chart: output.chart });
  const editor = sqlEditor(run, () => {
    keepDraft(item, { ...content(), base });
    toolbar.redraw();
  });
  const tables = catalog(editor.insert, (sql) => open({ sql, chart: null }));

  async function run() {
    const sql = editor.text();
    if (!sql.trim()) return;
    const error = await output.run(sql);
    editor.mark(error instanceof ApiError && sql === editor.text() ? error.line : undefined);
  }

  /** @param {import("../types.js").QueryContent} query */
  function open({ sql, chart }) {
    output.chart = chart;
    editor.replace(sql);
    run();
  }

  const save = () =>
    askToSave(content(), base, (stored) => {
      toast(notice("success", `Saved ${stored.name}`, h("a", { href: address("dashboard") }, "Open the dashboard")));
      for (const name of [item, stored.name]) keepDraft(name);
      base = stored;
      toolbar.redraw();
      go(address("sql", stored.name));
    });

  /** @param {SavedQuery} own */
  const rename = (own) =>
    askToRename(own, ({ name }) => {
      keepDraft(item);
      keepDraft(name, { ...content(), base: { ...own, name } });
      go(address("sql", name), { replace: true });
    });

  const revert = () => {
    base = saved.find(({ name }) => name === item) ?? base;
    if (base) open(base);
  };
  const toolbar = region("toolbar", () => [
    button([icon("play"), "Run"], run, { class: "primary", "aria-keyshortcuts": "Control+Enter" }),
    output.isRunning() && button("Cancel", output.cancel, { "data-key": "cancel" }),
    h("small", {}, "Ctrl+Enter"),
    base && base.sql !== editor.text() && button("Discard changes", revert, { "data-key": "revert" }),
    isAdmin() && button("Save…", save),
  ]);
  const result = region("output card", output.render);
  const list = region("catalog", () => {
    const items = saved.map(({ name }) =>
      h("li", {}, h("a", { href: address("sql", name), "aria-current": name === item && "page" }, name)),
    );
    return saved.length ? h("ul", {}, items) : h("small", {}, "None yet. Saved queries make the dashboard.");
  });
  function redraw() {
    for (const part of [toolbar, result]) part.redraw();
  }

  const element = h("div", { class: "stack" });
  function begin() {
    const draft = keptDraft(item);
    base = draft?.base ?? saved.find(({ name }) => name === item);
    if (item && !base) return patch(element, missing("saved query", item, address("sql")));
    const actions = item && [
      h("a", { href: address("sql") }, "New query"),
      isAdmin() && button("Rename…", () => base && rename(base)),
    ];
    const workbench = h(
      "div",
      { class: "workbench" },
      h("div", { class: "stack" }, h("div", { class: "card" }, editor.element, toolbar.element), result.element),
      h("aside", { class: "card" }, h("h2", {}, "Saved queries"), list.element, h("h2", {}, "Tables"), tables.element),
    );
    patch(element, pageHead(item ?? "SQL", "Read-only DuckDB SQL. The views hold live rows only.", actions), workbench);
    output.chart = (draft ?? base)?.chart ?? null;
    editor.begin((draft ?? base)?.sql ?? "");
    return base && !draft ? void run() : redraw();
  }

  return {
    element,
    async refresh(status) {
      // The address that a saved query had in 0.1.0.
      const asked = place.params.get("saved");
      if (asked) return go(address("sql", asked), { replace: true });
      saved = await call("GET", "/saved-queries");
      list.redraw();
      if (!element.hasChildNodes() && !signal.aborted) begin();
      if (runsSeen(status) === seen) return undefined;
      /** @type {{tables: Table[]}} */
      const listing = await call("GET", "/tables");
      seen = runsSeen(status);
      return tables.show(listing.tables);
    },
  };
}
