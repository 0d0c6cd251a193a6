// The Runs page: the log, newest first.

import { listRuns } from "../api.js";
import { address, amended, go } from "../router.js";
import { h, patch } from "../ui/dom.js";
import { select } from "../ui/fields.js";
import { empty, pageHead } from "../ui/widgets.js";
import { loggedName } from "../ui/words.js";
import { runTable } from "./table.js";

/** @import {Place, View} from "../types.js" */

const PAGE = 50;

/**
 * @param {Place} place
 * @returns {View}
 */
export function runsView(place) {
  const filter = { flow: "" };
  const element = h("div", { class: "stack", onchange: () => go(address("runs", undefined, filter)) });
  return {
    element,
    async refresh({ flows, jobs, lakes = [] }) {
      const [flow, before] = [place.params.get("flow") ?? "", Number(place.params.get("before"))];
      const found = await listRuns({ flow, limit: PAGE + 1, before });
      const runs = found.slice(0, PAGE);
      filter.flow = flow;
      const choice = select(filter, "flow", [
        { value: "", label: "All flows" },
        ...new Set(flows.map((each) => each.flow)),
        ...lakes.map(({ lake }) => loggedName(lake)),
      ]);
      choice.ariaLabel = "Flow";
      const advice = h("p", {}, "Start one on the ", h("a", { href: address("flows") }, "Flows"), " page.");
      patch(
        element,
        pageHead("Runs", "What ran, why, and what it changed.", choice),
        h("div", { class: "card folding" }, runs.length ? runTable(runs, jobs) : empty("No runs yet", advice)),
        h(
          "div",
          { class: "actions" },
          before > 0 && h("a", { href: amended({ before: "" }), "data-key": "newest" }, "Newest"),
          found.length > PAGE &&
            h("a", { href: amended({ before: runs[PAGE - 1].run }), onclick: () => scrollTo(0, 0) }, "Older"),
        ),
      );
    },
  };
}
