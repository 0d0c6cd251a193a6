// What the health of many flows adds up to.

import { badge, moment } from "../ui/widgets.js";
import { number } from "../ui/words.js";

/** @import {Flow, Health} from "../types.js" */

/** @type {Health[]} Worst first. */
export const HEALTHS = ["failing", "held", "partial", "stale", "new", "ok"];

/** @param {{health: Health}} judged */
export const needsAttention = ({ health }) => health !== "ok" && health !== "new";

/**
 * How many flows have each health that any has, worst first. Rows that a removed flow left have none.
 * @param {Flow[]} flows
 */
export function tally(flows) {
  const judged = flows.filter((flow) => flow.configured);
  const all = HEALTHS.map((health) => ({ health, amount: judged.filter((flow) => flow.health === health).length }));
  return all.filter(({ amount }) => amount > 0);
}

/** @param {Flow[]} flows */
export const tallyBadges = (flows) =>
  tally(flows).map(({ health, amount }) => [badge(health, `${number(amount)} ${health}`), " "]);

/**
 * Null while the warehouse cannot be asked.
 * @param {Flow[]} flows
 * @param {"live" | "deleted"} name
 */
export const total = (flows, name) =>
  flows.some((flow) => flow[name] === null) ? null : flows.reduce((sum, flow) => sum + (flow[name] ?? 0), 0);

/**
 * The flow that was last current longest ago.
 * @param {Flow[]} flows
 */
export function oldest(flows) {
  const dated = flows.flatMap(({ flow, current_at: at }) => (at ? { flow, at, time: Date.parse(at) } : []));
  return dated.length ? dated.reduce((a, b) => (b.time < a.time ? b : a)) : undefined;
}

/**
 * When all of these flows that hold rows were last current.
 * @param {Flow[]} flows
 */
export function currentAsOf(flows) {
  if (flows.some((flow) => flow.loaded_at && !flow.current_at)) return "unknown";
  const least = oldest(flows);
  return least ? moment(least.at) : "never";
}

/**
 * Lists in the order in which their keys first come.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 */
export function grouped(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups];
}
