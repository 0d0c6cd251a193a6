// Bar and line charts of a result.

import { legend, roundTicks, rule } from "../ui/axis.js";
import { h, svg } from "../ui/dom.js";
import { empty } from "../ui/widgets.js";
import { count } from "../ui/words.js";
import { labels } from "./labels.js";
import { pointsOf } from "./points.js";

/** @import {Chart, Result} from "../types.js" */
/** @import {Point} from "./points.js" */

const COLOURS = 5;
const MOST_DOTS = 40;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** @param {number} series */
const colour = (series) => `series-${series % COLOURS}`;

/**
 * @param {Result} result
 * @param {Chart} chart
 */
export function plot(result, chart) {
  if (chart.y.length === 0)
    return empty("Nothing to chart", "A chart needs a column of numbers beside that of its labels.");
  const { points, isScale } = pointsOf(result, chart);
  const placeless = result.rows.length - points.length;
  const finite = points.flatMap(({ values }) => values).filter(Number.isFinite);
  const [least, most] = [finite.reduce((a, b) => Math.min(a, b), 0), finite.reduce((a, b) => Math.max(a, b), 0)];
  const ticks = roundTicks(least, most > least ? most : 1);
  const [low, high] = [ticks[0], ticks[ticks.length - 1]];
  /** @param {number} value */
  const depth = (value) => (100 * (high - value)) / (high - low);
  const description = `${chart.kind} chart of ${chart.y.join(", ")} by ${chart.x}`;
  return h(
    "figure",
    {},
    legend(chart.y.map((name, series) => [colour(series), name])),
    h(
      "div",
      { class: "plot labelled", role: "img", "aria-label": description },
      svg(
        "svg",
        {},
        ticks.map((tick) => rule(depth(tick), compact.format(tick))),
        chart.y.map((_, series) => (chart.kind === "bar" ? bars : line)(points, series, depth)),
        svg("line", { class: "baseline", x2: "100%", y1: `${depth(0)}%`, y2: `${depth(0)}%` }),
        labels(points, chart.kind === "bar", isScale),
        readouts(points, chart.y),
      ),
    ),
    placeless > 0 && h("figcaption", { class: "cut" }, `Not drawn: ${count(placeless, "row")} with no ${chart.x}`),
  );
}

/** @typedef {(points: Point[], series: number, depth: (value: number) => number) => SVGElement} Marks */

/** @type {Marks} */
const bars = (points, series, depth) => {
  const group = Math.min(72 / points.length, 14);
  const marks = points.map(({ at, values }) => {
    const [value, width] = [values[series], group / values.length];
    if (!Number.isFinite(value)) return undefined;
    const [top, height] = [depth(Math.max(value, 0)), Math.abs(depth(value) - depth(0))];
    const left = at - group / 2 + series * width;
    return svg("rect", { x: `${left}%`, width: `${width}%`, y: `${top}%`, height: `${height}%`, rx: 2 });
  });
  return svg("g", { class: `bars ${colour(series)}` }, marks);
};

/** @type {Marks} */
const line = (points, series, depth) => {
  /** @param {number} index */
  const has = (index) => Number.isFinite(points[index]?.values[series]);
  let [stroke, area] = ["", ""];
  const dots = points.map(({ at, values }, index) => {
    // A NULL breaks the line.
    if (!has(index)) return undefined;
    const [y, starts, ends] = [depth(values[series]), !has(index - 1), !has(index + 1)];
    stroke += `${starts ? "M" : "L"}${at} ${y}`;
    area += `${starts ? `M${at} ${depth(0)}` : ""}L${at} ${y}${ends ? `V${depth(0)}Z` : ""}`;
    return (points.length <= MOST_DOTS || (starts && ends)) && svg("circle", { cx: `${at}%`, cy: `${y}%`, r: 2.5 });
  });
  const paths = [svg("path", { class: "area", d: area }), svg("path", { class: "stroke", d: stroke })];
  const stretched = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, paths);
  return svg("g", { class: `line ${colour(series)}` }, stretched, dots);
};

/**
 * The exact values of the point under the pointer.
 * @param {Point[]} points
 * @param {string[]} names
 */
function readouts(points, names) {
  return points.map(({ at, label, texts }, index) => {
    const left = index === 0 ? 0 : (at + points[index - 1].at) / 2;
    const right = index === points.length - 1 ? 100 : (at + points[index + 1].at) / 2;
    const values = texts.map((text, series) => `${names[series]} ${text ?? "NULL"}`).join(", ");
    return svg(
      "g",
      { class: "slot" },
      svg("rect", { class: "reach", x: `${left}%`, width: `${right - left}%`, height: "100%" }),
      svg("text", { class: "readout", x: "100%", y: -10 }, `${label}: ${values}`),
    );
  });
}
