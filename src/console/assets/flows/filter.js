// Narrows the list of flows by words, health and source.

import { amended, go } from "../router.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { number } from "../ui/words.js";
import { HEALTHS } from "./health.js";

/** @import {Flow} from "../types.js" */

/**
 * @param {Flow[]} flows
 * @param {URLSearchParams} params
 */
export function filterFlows(flows, params) {
  const [text, health, source] = ["q", "health", "source"].map((name) => params.get(name) ?? "");
  const words = text.toLowerCase().split(/\s+/);
  const found = flows.filter((flow) => {
    const names = [flow.flow, flow.table, flow.source, flow.source_table, flow.mirror].join(" ").toLowerCase();
    return (!source || flow.source === source) && words.every((word) => names.includes(word));
  });
  /** @param {string} wanted */
  const having = (wanted) => found.filter((flow) => !wanted || (flow.configured && flow.health === wanted));

  /** @param {Event} event */
  const oninput = (event) => {
    const q = /** @type {HTMLInputElement} */ (event.target).value;
    // One search is one step back, not one for each key.
    go(amended({ q }), { replace: Boolean(text && q) });
  };
  const chips = ["", ...HEALTHS].map((each) => {
    const amount = having(each).length;
    const attributes = { href: amended({ health: each }), "aria-current": each === health && "true", "data-key": each };
    if (each && !amount && each !== health) return undefined;
    return h("a", { class: `chip ${each}`, ...attributes }, each || "all", " ", h("small", {}, number(amount)));
  });
  const controls = [
    h("input", { type: "search", "aria-label": "Search flows", placeholder: "Search flows", value: text, oninput }),
    h(
      "div",
      { class: "actions", role: "group", "aria-label": "Filter by health" },
      source &&
        h("a", { class: "chip", href: amended({ source: "" }), title: "Show every source" }, source, icon("close")),
      chips,
    ),
  ];
  return { shown: having(health), controls };
}
