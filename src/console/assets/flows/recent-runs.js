// The section of a flow's page with its latest runs.

import { listRuns } from "../api.js";
import { address } from "../router.js";
import { runTable } from "../runs/table.js";
import { h, patch } from "../ui/dom.js";
import { runChart } from "./run-chart.js";

const CHARTED = 60;
const LISTED = 5;

/** @returns {import("../types.js").FlowSection} */
export function recentRuns() {
  const element = h("div", { class: "stack" });
  return {
    element,
    async refresh({ flow }) {
      const runs = await listRuns({ flow, limit: CHARTED });
      const all = h("a", { href: address("runs", undefined, { flow }) }, `All runs of ${flow}`);
      const list = h("div", { class: "folding" }, runTable(runs.slice(0, LISTED), []));
      patch(element, runChart(runs, list, h("p", { class: "foot" }, all)));
    },
  };
}
