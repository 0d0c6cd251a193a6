// The probe of a schedule's form: it asks what to watch, writes the query, and tests it.

import { call, sourcePath } from "../api.js";
import { h } from "../ui/dom.js";
import { field, input, radios, row, select, suggestions } from "../ui/fields.js";
import { button, failure, notice } from "../ui/widgets.js";
import { duration } from "../ui/words.js";
import { FILES_RULE, RULES, refusalOf } from "./rules.js";

/** @import {Child, Flow, Probe, ProbeReport, Source} from "../types.js" */

/** @param {ProbeReport} report */
export function probeReport({ sql, value, seconds, warnings }) {
  return notice(warnings.length ? "partial" : "success", `The probe answered in ${duration(seconds)}`, [
    h("pre", {}, sql),
    h("div", {}, value),
    warnings.map((warning) => h("div", {}, `Warning: ${warning}`)),
  ]);
}

/**
 * @param {Probe | undefined} old
 * @param {Source[]} sources
 * @param {Flow[]} flows
 */
export function probeEditor(old, sources, flows) {
  const askable = sources.filter(({ kind }) => kind !== "http");
  const candidates = flows.filter((flow) => askable.some(({ name }) => name === flow.source));
  const likely = old ? undefined : (candidates.find((flow) => flow.cursor) ?? candidates.at(0));
  const draft = {
    source: old?.source ?? likely?.source ?? askable.at(0)?.name ?? "",
    rule: old?.rule ?? (old?.query ? "query" : "count_max"),
    table: [old?.table ?? old?.tables ?? likely?.source_table ?? []].flat().join(", "),
    column: old?.column ?? likely?.cursor?.split(", ").at(0) ?? "",
    query: old?.query ?? "",
    every: old?.every ?? "10s",
  };
  const isFolder = () => sources.some(({ name, kind }) => name === draft.source && kind === "files");
  const rules = () => (isFolder() ? [FILES_RULE] : RULES);
  const ruleOf = () => rules().find((rule) => rule.value === draft.rule) ?? rules()[0];
  /** The sources that were asked which database they are. */
  const asked = new Set();
  /** The last test, which stands only for the probe that it tried. */
  let trial = { of: "", show: /** @returns {Child} */ () => undefined };

  /** @returns {Probe} */
  function value() {
    const { source, rule, every } = draft;
    const given = Object.fromEntries(ruleOf().takes.map((key) => [key, draft[key].trim()]));
    const tables = rule === "pg_counters" ? { table: draft.table.split(",").map((name) => name.trim()) } : {};
    return { source, rule, ...given, ...tables, every };
  }

  /** @param {() => void} redraw */
  async function test(redraw) {
    /** @type {HTMLInputElement | null} */
    const unfilled = document.querySelector(".panel :is(input, textarea):invalid");
    if (unfilled?.reportValidity() === false) return;
    /** @type {typeof trial} */
    const own = { of: JSON.stringify(value()), show: () => notice("running", "Asking the source…") };
    trial = own;
    redraw();
    try {
      /** @type {ProbeReport} */
      const report = await call("POST", "/probes/test", { probe: value() });
      own.show = () => probeReport(report);
    } catch (error) {
      own.show = () => failure(error);
    }
    redraw();
    document.querySelector(".trial")?.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {Source} source
   * @param {() => void} redraw
   */
  async function detect(source, redraw) {
    asked.add(source);
    // A source that is down stays unknown, and Test probe then says why.
    Object.assign(source, await call("GET", sourcePath(source.name)).catch(() => ({})));
    redraw();
  }

  /** @param {() => void} redraw */
  function render(redraw) {
    if (askable.length === 0) return notice("paused", "A probe runs SQL, and the config has no database to ask");
    const source = askable.find(({ name }) => name === draft.source);
    if (source?.kind === "odbc" && !source.dialect && !asked.has(source)) detect(source, redraw);
    const { takes, sql, value: chosen } = ruleOf();
    draft.rule = chosen;
    const own = flows.filter((flow) => flow.source === draft.source);
    const choices = sources.map(({ name, kind }) => ({
      value: name,
      label: name,
      refusal: kind === "http" && "has no SQL",
    }));
    const tableHint = draft.rule === "pg_counters" ? "One or more, with commas between" : undefined;
    const written = sql?.(draft.table || "…", draft.column || "…");
    return h(
      "div",
      { class: "panel stack", "data-path": "probe" },
      row(
        field("Source", select(draft, "source", choices)),
        field("Ask every", input(draft, "every", { required: true })),
      ),
      radios(
        "What to watch",
        draft,
        "rule",
        rules().map((rule) => ({ ...rule, refusal: refusalOf(rule, source) })),
      ),
      takes.includes("table") &&
        row(
          field("Table", input(draft, "table", { required: true, list: "tables" }), tableHint),
          takes.includes("column") &&
            field(
              "Column",
              input(draft, "column", { required: true, list: "columns" }),
              "One that grows with each change",
            ),
        ),
      takes.includes("query") && field("Query", input(draft, "query", { required: true, rows: 3 })),
      suggestions(
        "tables",
        own.map((flow) => flow.source_table),
      ),
      suggestions(
        "columns",
        own.flatMap((flow) => flow.cursor?.split(", ") ?? []),
      ),
      h(
        "div",
        { class: "probe-sql" },
        written && h("output", { "aria-label": "The probe's query" }, h("code", {}, written)),
        // Which files it watches is known only once its steps are saved.
        !isFolder() && button("Test probe", () => test(redraw)),
      ),
      h("div", { class: "trial stack", role: "status" }, trial.of === JSON.stringify(value()) && trial.show()),
    );
  }

  return { value, render };
}
