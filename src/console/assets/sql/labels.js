// The labels under a chart. A date or a number is shown whole, or left out.

import { svg } from "../ui/dom.js";

/** @import {Point} from "./points.js" */

/** In pixels: a character's width, what lies beside a chart on a phone, and the narrowest chart on a desk. */
const [CHARACTER, MARGINS, DESK] = [6.8, 110, 380];
const SLANTED_LENGTH = 14;
const LONGEST_TEXT = 24;
/** How far a label may reach past either end of the chart, in percent. */
const OVERHANG = 4;

/** @type {(text: string, most: number) => string} */
const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/**
 * Where they do not all fit, bars get theirs at a slant, and else a few are kept.
 * @param {Point[]} points
 * @param {boolean} areBars
 * @param {boolean} isScale
 */
export function labels(points, areBars, isScale) {
  const room = Math.min(innerWidth - MARGINS, DESK) / CHARACTER;
  const areDays = isScale && points.every(({ label }) => / 00:00:00$|^NULL$/.test(label));
  const marks = points.map(({ at, label }) => ({ at, label: areDays ? label.split(" ")[0] : label }));
  const longest = Math.max(...marks.map(({ label }) => label.length));
  const isCrowded = (longest + 1) * points.length > room;
  if (areBars && isCrowded && points.length <= room / 2 && (!isScale || longest <= SLANTED_LENGTH)) {
    return marks.map(({ at, label }) =>
      svg("text", { class: "slanted", x: `${at}%`, y: "100%", dy: 14 }, cut(label, SLANTED_LENGTH)),
    );
  }
  let free = -Infinity;
  return marks.map(({ at, label }) => {
    // A time stands under its day.
    const lines = isScale ? label.split(" ") : [cut(label, LONGEST_TEXT)];
    const reach = (50 * (Math.max(...lines.map((line) => line.length)) + (isCrowded ? 2 : 1))) / room;
    const anchor = at - reach < -OVERHANG ? "start" : at + reach > 100 + OVERHANG ? "end" : "middle";
    const left = at - reach * { start: 0, middle: 1, end: 2 }[anchor];
    if (left < free - 0.001) return undefined;
    free = left + 2 * reach;
    const foot = { x: `${at}%`, y: "100%" };
    const tick = svg("rect", { class: "tick", ...foot, width: 1, height: 5 });
    const look = { class: "label", ...foot, "text-anchor": anchor };
    return [tick, lines.map((line, index) => svg("text", { ...look, dy: 18 + 13 * index }, line))];
  });
}
