// Under the editor: a query as it runs, and then its result with the choice of a chart.

import { query } from "../api.js";
import { action } from "../ui/action.js";
import { h } from "../ui/dom.js";
import { checkbox, field, select } from "../ui/fields.js";
import { icon } from "../ui/icons.js";
import { button, empty, failure, loading } from "../ui/widgets.js";
import { count, duration } from "../ui/words.js";
import { download } from "./download.js";
import { distinguished } from "./points.js";
import { KINDS, fitChart, resultView } from "./result.js";

/** @import {Chart, Result} from "../types.js" */

/**
 * @param {string} name Of the download.
 * @param {AbortSignal} signal
 * @param {() => void} redraw
 */
export function queryOutput(name, signal, redraw) {
  /** @type {{sql: string, result: Result} | {error: unknown} | undefined} */
  let answer;
  /** @type {AbortController | undefined} */
  let running;
  const output = {
    /** @type {unknown} */
    chart: null,
    isRunning: () => Boolean(running),
    cancel: () => running?.abort(),

    /**
     * Resolves with what went wrong, if anything.
     * @param {string} sql
     */
    async run(sql) {
      running?.abort();
      const own = (running = new AbortController());
      redraw();
      const got = await query(sql, AbortSignal.any([own.signal, signal])).then(
        (result) => ({ sql, result }),
        (error) => ({ error: own.signal.aborted ? new Error("The query was cancelled") : error }),
      );
      if (running !== own) return undefined;
      [answer, running] = [got, undefined];
      redraw();
      return "error" in got ? got.error : undefined;
    },

    render() {
      if (running) return loading("Running…");
      if (!answer) return empty("No result yet", "Write a query, or show the first rows of a table.");
      if ("error" in answer) return h("div", { class: "padded" }, failure(answer.error));
      const { sql, result } = answer;
      const chart = fitChart(output.chart, result.columns);
      output.chart = chart;
      const amount = `${count(result.rows.length, "row")}${result.truncated ? " and more" : ""}`;
      return [
        h(
          "header",
          {},
          kinds(chart, redraw),
          h("small", { role: "status" }, `${amount} in ${duration(result.seconds)}`),
          action([icon("download"), "Download CSV"], `download ${sql}`, () => download(sql, name)),
        ),
        chart.kind !== "table" && axes(chart, result, redraw),
        resultView(result, chart),
      ];
    },
  };
  return output;
}

/**
 * @param {Chart} chart
 * @param {() => void} redraw
 */
function kinds(chart, redraw) {
  const buttons = KINDS.map((kind) => {
    const choose = () => {
      chart.kind = kind;
      redraw();
    };
    return button(kind[0].toUpperCase() + kind.slice(1), choose, { "aria-pressed": `${chart.kind === kind}` });
  });
  return h("div", { class: "segments", role: "group", "aria-label": "Show as" }, buttons);
}

/**
 * @param {Chart} chart
 * @param {Result} result
 * @param {() => void} redraw
 */
function axes(chart, result, redraw) {
  const columns = distinguished(result.columns);
  const measures = columns.filter(({ name, numeric }) => numeric && name !== chart.x).map(({ name }) => name);
  const shown = Object.fromEntries(measures.map((name) => [name, chart.y.includes(name)]));
  const onchange = () => {
    chart.y = measures.filter((name) => shown[name]);
    redraw();
  };
  return h(
    "div",
    { class: "axes", onchange },
    field(
      "Across",
      select(
        chart,
        "x",
        columns.map(({ name }) => name),
      ),
    ),
    measures.map((name) => checkbox(name, shown, name)),
  );
}
