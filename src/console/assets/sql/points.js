// A result's rows as the points of a chart.

/** @import {Chart, Column, Result} from "../types.js" */
/** @typedef {{label: string, at: number, texts: (string | null)[], values: number[]}} Point `at` is in percent. */

/**
 * A chart names its columns, so the second `total` becomes `total (2)`.
 * @param {Column[]} columns
 */
export function distinguished(columns) {
  const [given, used] = [new Set(columns.map(({ name }) => name)), new Set()];
  return columns.map((column) => {
    let name = column.name;
    for (let copy = 2; used.has(name) || (copy > 2 && given.has(name)); copy++) name = `${column.name} (${copy})`;
    used.add(name);
    return { ...column, name };
  });
}

/** @param {Column} column */
const hasScale = ({ numeric, type }) => numeric || /^(DATE|TIMESTAMP)[\w ]*$/.test(type);

/**
 * Where a value lies on an axis of numbers or times. Not finite if it has no place there.
 * @param {string | null} text
 * @param {Column} column
 */
function magnitude(text, { numeric }) {
  if (text === null || numeric) return Number(text ?? NaN);
  const [, day, time = "00:00:00", hours = "+00", minutes = ":00"] =
    /^(\d{4}-\d\d-\d\d)(?: ([\d:.]+)(?:([+-]\d\d)(:\d\d)?)?)?$/.exec(text) ?? [];
  return day ? Date.parse(`${day}T${time}${hours}${minutes}`) : NaN;
}

/**
 * `isScale` says that the labels are numbers or times.
 * @param {Result} result
 * @param {Chart} chart
 * @returns {{points: Point[], isScale: boolean}}
 */
export function pointsOf(result, { kind, x, y }) {
  const columns = distinguished(result.columns);
  const [across, ...measures] = [x, ...y].map((name) => columns.findIndex((column) => column.name === name));
  const isScale = hasScale(columns[across]);
  // A line over numbers or times is drawn to scale, so that a gap looks like one.
  const toScale = isScale && kind === "line";
  const placed = result.rows
    .map((row, index) => ({ row, place: toScale ? magnitude(row[across], columns[across]) : index }))
    .filter(({ place }) => Number.isFinite(place))
    .sort((a, b) => a.place - b.place);
  const first = placed.at(0)?.place ?? 0;
  const span = (placed.at(-1)?.place ?? 0) - first;
  const points = placed.map(({ row, place }, index) => {
    const texts = measures.map((column) => row[column]);
    const at = toScale && span > 0 ? 2 + (96 * (place - first)) / span : (100 * (index + 0.5)) / placed.length;
    return { label: row[across] ?? "NULL", at, texts, values: texts.map((text) => Number(text ?? NaN)) };
  });
  return { points, isScale };
}
