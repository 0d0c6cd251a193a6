// Recent runs as bars: rows written stand above the line, and rows deleted hang below it.

import { address } from "../router.js";
import { legend, rule } from "../ui/axis.js";
import { h, svg } from "../ui/dom.js";
import { count, number, outcome, relative, statusOf } from "../ui/words.js";

/** @import {Run} from "../types.js" */

const LEAST_SLOTS = 24;

/** @param {Run} run */
const tookEffect = (run) => !run.dry_run && (run.status === "success" || run.status === "partial");
/** @param {Run} run */
const written = (run) => (tookEffect(run) ? run.inserted + run.updated + run.restored : 0);
/** @param {Run} run */
const deleted = (run) => (tookEffect(run) ? run.deleted : 0);
/** @param {Run} run */
const caption = (run) => `Run ${run.run}, ${run.flow}, ${run.mode}, ${relative(run.started_at)}: ${outcome(run)}`;

/**
 * A card with the chart, unless there are no runs.
 * @param {Run[]} runs Newest first.
 * @param {...import("../types.js").Child} below
 */
export function runChart(runs, ...below) {
  if (runs.length === 0) return undefined;
  const key = legend([
    ["written", "Rows written"],
    ["deleted", "Rows deleted"],
    ["held", "Held or partial"],
    ["failed", "Failed"],
  ]);
  const header = h("header", {}, h("h2", {}, "Recent runs ", h("small", {}, "log scale")), key);
  return h("section", { class: "activity card" }, header, plot(runs), below);
}

/** @param {Run[]} runs */
function plot(runs) {
  // Logarithmic, or a first load would flatten every run after it.
  /** @param {(run: Run) => number} amount */
  const decades = (amount) => Math.ceil(Math.log10(Math.max(10, ...runs.map(amount))));
  const [above, below] = [decades(written), decades(deleted)];
  const waterline = (100 * (above + 0.5)) / (above + below + 1);
  const decade = 100 / (above + below + 1);
  /** @param {number} rows */
  const length = (rows) => (rows > 0 ? (Math.log10(rows) + 0.5) * decade : 0);
  const width = 100 / Math.max(LEAST_SLOTS, runs.length);

  const bars = runs.map((run, age) => {
    const left = 100 - (age + 1) * width;
    const across = { x: `${left + 0.18 * width}%`, width: `${0.64 * width}%`, rx: 2 };
    const [up, down] = [length(written(run)), length(deleted(run))];
    return svg(
      "a",
      { href: address("runs", run.run), tabindex: -1, class: "slot", "data-key": run.run },
      svg("title", {}, caption(run)),
      svg("rect", { class: "reach", x: `${left}%`, width: `${width}%`, height: "100%" }),
      up > 0 && svg("rect", { class: "written", ...across, y: `${waterline - up}%`, height: `${up}%` }),
      down > 0 && svg("rect", { class: "deleted", ...across, y: `${waterline}%`, height: `${down}%` }),
      (up + down === 0 || run.status !== "success") &&
        svg("circle", {
          class: `dot ${statusOf(run)}`,
          cx: `${left + width / 2}%`,
          cy: `${waterline}%`,
          r: run.status === "success" ? 2 : 4,
        }),
    );
  });

  /**
   * @param {number} most
   * @param {number} direction
   */
  const rules = (most, direction) => {
    const step = Math.ceil((above + below) / 5);
    return Array.from({ length: Math.ceil(most / step) }, (_, index) => {
      const rows = 10 ** (most - index * step);
      return rule(waterline + direction * length(rows), number(rows));
    });
  };
  const label = `${count(runs.length, "recent run")}. ${caption(runs[0])}`;
  return h(
    "div",
    { class: "plot", role: "img", "aria-label": label },
    svg(
      "svg",
      {},
      [rules(above, -1), rules(below, 1)],
      svg("rect", { class: "water", y: `${waterline}%`, width: "100%", height: `${100 - waterline}%` }),
      svg("line", { class: "baseline", x2: "100%", y1: `${waterline}%`, y2: `${waterline}%` }),
      bars,
    ),
  );
}
