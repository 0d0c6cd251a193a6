// Line icons on a grid of 16.

import { svg } from "./dom.js";

const PATHS = {
  flows: "M2 5h11M10.5 2.5 13 5l-2.5 2.5M2 11h11M10.5 8.5 13 11l-2.5 2.5",
  schedules: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 1.5",
  runs: "M6 4h8M6 8h8M6 12h8M2.5 4h.1M2.5 8h.1M2.5 12h.1",
  sql: "M2.5 4.5 6 8l-3.5 3.5M8 12h5.5",
  dashboard: "M3 13V8M8 13V3M13 13V6",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  add: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
  up: "M8 13V3M4 7l4-4 4 4",
  down: "M8 3v10M4 9l4 4 4-4",
  left: "M13 8H3M7 4 3 8l4 4",
  right: "M3 8h10M9 4l4 4-4 4",
  edit: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  download: "M8 2.5v7.5M5 7l3 3 3-3M3 13.5h10",
  check: "M3.5 8.5l3 3 6-7",
  alert: "M8 3.5v5.5M8 12.2v.1",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H6",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
