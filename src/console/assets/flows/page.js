// One flow's page: its health and size, then the sections of one tab.

import { addedFlow } from "../catalog/added.js";
import { cancelledBadge, progressOfFlow } from "../progress.js";
import { address } from "../router.js";
import { columns, deletedRows, liveRows } from "../rows/grids.js";
import { rowHistory } from "../rows/history.js";
import { isAdmin } from "../session.js";
import { h, patch } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { badge, button, facts, missing, pageHead, tiles } from "../ui/widgets.js";
import { absolute, number } from "../ui/words.js";
import { currentAsOf, needsAttention } from "./health.js";
import { fateOf } from "./leftovers.js";
import { troubleList, troublesOf } from "./problems.js";
import { recentRuns } from "./recent-runs.js";
import { openRunForm } from "./run-form.js";

/** @import {Flow, FlowSection, Place, View} from "../types.js" */

/** @type {{tab: string, title: string, sections: ((place: Place) => FlowSection)[]}[]} */
const TABS = [
  { tab: "", title: "Overview", sections: [recentRuns, settings, addedFlow] },
  { tab: "columns", title: "Columns", sections: [columns] },
  { tab: "rows", title: "Rows", sections: [liveRows] },
  { tab: "deleted", title: "Deleted", sections: [deletedRows] },
  { tab: "history", title: "History", sections: [rowHistory] },
];

/**
 * @param {Place} place
 * @returns {View}
 */
export function flowView(place) {
  const tabs = TABS.map((each) => ({ ...each, sections: each.sections.map((section) => section(place)) }));
  const top = h("div", { class: "stack" });
  const rest = h("div", { class: "stack" });
  return {
    element: h("div", { class: "stack" }, top, rest),
    async refresh(status) {
      const flow = status.flows.find((each) => each.flow === place.item);
      rest.hidden = !flow;
      if (!flow) return patch(top, missing("flow", place.item, address("flows")));
      const { tab: open, sections } = tabs.find(({ tab }) => tab === place.params.get("tab")) ?? tabs[0];
      const links = tabs.map(({ tab, title }) =>
        h("a", { href: address("flows", flow.flow, { tab }), "aria-current": tab === open && "page" }, title),
      );
      const progress = progressOfFlow(status.jobs, flow.flow);
      const origin = flow.configured
        ? [badge(flow.health), cancelledBadge(status.jobs, flow), ` ${flow.source ?? "change files"} → ${flow.table}`]
        : ["It is not in the config. ", fateOf(flow)];
      patch(
        top,
        pageHead(
          flow.flow,
          origin,
          progress,
          isAdmin() && flow.configured && button([icon("play"), "Run…"], () => openRunForm(flow), { class: "primary" }),
        ),
        needsAttention(flow) && h("section", { class: "problems card" }, troubleList(allTroubles(flow))),
        tiles([
          ["Current as of", currentAsOf([flow]), flow.current_at && absolute(flow.current_at)],
          ["Live rows", number(flow.live)],
          ["Deleted rows", number(flow.deleted)],
          ["Rejected rows", number(flow.rejected)],
        ]),
        h("nav", { class: "tabs", "aria-label": "Parts of the flow" }, links),
      );
      await Promise.all(sections.map((section) => section.refresh(flow, status)));
      // Only now, so that the page does not collapse and lose its scroll while a tab loads.
      const elements = sections.map((section) => section.element);
      return rest.contains(elements[0]) ? undefined : rest.replaceChildren(...elements);
    },
  };
}

/**
 * A line for each problem. The next gets its action once the worst is settled.
 * @param {Flow} flow
 */
function allTroubles(flow) {
  const [worst, ...others] = flow.problems;
  const alone = others.map((problem) => {
    const health = /** @type {Flow["health"]} */ (problem.status.replace("failed", "failing"));
    return { ...flow, health, problems: [problem], remedy: null };
  });
  return [{ ...flow, problems: [worst] }, ...alone].flatMap((each) => troublesOf([each]));
}

/** @returns {FlowSection} */
function settings() {
  const element = h("div", { class: "stack" });
  return {
    element,
    refresh(flow) {
      const mirror = flow.mirror && h("a", { href: address("flows", undefined, { q: flow.mirror }) }, flow.mirror);
      const entries = facts([
        ["Mirror", mirror],
        ["Source table", flow.source_table],
        ["Load", flow.load],
        ["Key", flow.key.join(", ")],
        ["Cursor", flow.cursor],
        ["Watermark", flow.mark],
        ["Window column", flow.window_column],
      ]);
      patch(element, flow.configured && entries);
    },
  };
}
