// The page that adds flows from a source's catalog.

import { call, sourcePath } from "../api.js";
import { address, amended, go } from "../router.js";
import { isAdmin } from "../session.js";
import { h, patch } from "../ui/dom.js";
import { field, select } from "../ui/fields.js";
import { request } from "../ui/request.js";
import { empty, missing, pageHead } from "../ui/widgets.js";
import { number } from "../ui/words.js";
import { pickedTables } from "./picks.js";

/** @import {Child, Place, Source, SourceTable, View} from "../types.js" */

const MOST_LISTED = 200;

/**
 * @param {Place} place Its item is a source.
 * @returns {View}
 */
export function catalogView(place) {
  const element = h("div", { class: "stack" });
  /** @param {Child} body */
  const show = (body) => patch(element, pageHead("Add tables", "From a source's catalog, with no YAML."), body);
  /** @type {(() => void) | undefined} */
  let redraw;
  return {
    element,
    async refresh(status) {
      if (!isAdmin()) return show(h("div", { class: "card" }, empty("Only an admin can add tables")));
      if (redraw) return redraw();
      /** @type {Source[]} */
      const sources = await call("GET", "/sources");
      const names = sources.filter(({ kind }) => kind === "odbc" || kind === "sqlite").map(({ name }) => name);
      if (place.signal.aborted) return undefined;
      if (names.length === 0) {
        const advice = `Add one under "sources" in ${status.config.path}.`;
        return show(h("div", { class: "card" }, empty("The config has no database", advice)));
      }
      const source = place.item;
      if (!source) return go(address("catalog", names[0]), { replace: true });
      if (!names.includes(source)) return show(missing("database", source, address("catalog")));
      const [list, picks] = [tableList(source, names, place), pickedTables(source, status, place.signal)];
      show(h("div", { class: "picking" }, list.element, picks.element));
      redraw = () => {
        list.redraw();
        picks.show(place.params.getAll("table"));
      };
      return redraw();
    },
  };
}

/**
 * @param {string} source
 * @param {string[]} sources
 * @param {Place} place
 */
function tableList(source, sources, place) {
  const element = h("section", { class: "shelf card", "aria-label": "Catalog" });
  /** @type {() => Promise<SourceTable[]>} */
  const ask = () => call("GET", `${sourcePath(source)}/tables`, undefined, place.signal);
  const tables = request(ask, redraw);

  function redraw() {
    const choice = { source };
    const picker = field("Source", select(choice, "source", sources));
    const q = place.params.get("q") ?? "";
    /** @param {Event} event */
    const oninput = (event) =>
      go(amended({ q: /** @type {HTMLInputElement} */ (event.target).value }), { replace: true });
    patch(
      element,
      h("div", { onchange: () => go(address("catalog", choice.source)) }, picker),
      h("input", { type: "search", "aria-label": "Search tables", placeholder: "Search tables", value: q, oninput }),
      tables.show("Reading the catalog…", (all) => {
        const found = all.filter(({ table }) => table.toLowerCase().includes(q.trim().toLowerCase()));
        if (found.length === 0) return empty(all.length ? "No table matches" : "The login sees no tables");
        const rest = found.length - MOST_LISTED;
        return [
          h("ul", {}, found.slice(0, MOST_LISTED).map(entry)),
          rest > 0 && h("small", {}, `Search to find the other ${number(rest)}.`),
        ];
      }),
    );
  }

  /** @param {SourceTable} listed */
  function entry({ table, is_view, flows }) {
    const picked = place.params.getAll("table");
    const checked = picked.includes(table);
    const toggled = checked ? picked.filter((other) => other !== table) : [...picked, table];
    const onchange = () => go(amended({ table: toggled }), { replace: true });
    return h(
      "li",
      { "data-key": table },
      h("label", { class: "check" }, h("input", { type: "checkbox", checked, onchange }), table),
      flows.length > 0
        ? h("a", { href: address("flows", flows[0]), "aria-label": `${table} has the flow ${flows[0]}` }, "has a flow")
        : is_view && h("small", {}, "view"),
    );
  }

  return { element, redraw };
}
