// The first page: whether the numbers can be trusted, what is wrong, and every flow.

import { listRuns } from "../api.js";
import { checkTroubles } from "../checks/problems.js";
import { startJob } from "../jobs.js";
import { runsSeen } from "../live.js";
import { cancelButton } from "../progress.js";
import { address, amended, go } from "../router.js";
import { scheduleTroubles } from "../schedules/problems.js";
import { isAdmin } from "../session.js";
import { action } from "../ui/action.js";
import { h, patch } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toastFailure } from "../ui/toast.js";
import { button, empty, pageHead, retell } from "../ui/widgets.js";
import { count, number } from "../ui/words.js";
import { filterFlows } from "./filter.js";
import { HEALTHS } from "./health.js";
import { lakeList, lakeTroubles } from "./lakes.js";
import { flowList } from "./list.js";
import { troubleList, troublesOf } from "./problems.js";
import { runChart } from "./run-chart.js";
import { verdict } from "./verdict.js";

/** @import {Place, Status, Trouble, View} from "../types.js" */

const RECENT_RUNS = 60;
const FIRST_PROBLEMS = 5;

/**
 * @param {Place} place
 * @returns {View}
 */
export function flowsView(place) {
  const activity = h("div", { class: "stack", "data-key": "activity" });
  const element = h("div", { class: "stack" });
  let seen = "";
  return {
    element,
    refresh(status) {
      const { params } = place;
      const troubles = [
        ...troublesOf(status.flows),
        ...checkTroubles(status.checks),
        ...lakeTroubles(status.lakes),
        ...scheduleTroubles(status),
      ];
      troubles.sort((a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health));
      const hasFlows = status.flows.some((flow) => flow.configured);
      const advice =
        isAdmin() && h("p", {}, `Start with Add tables, or write one under "flows" in ${status.config.path}.`);
      patch(
        element,
        head(status, hasFlows),
        hasFlows ? verdict(status, troubles.length) : h("div", { class: "card" }, empty("No flows yet", advice)),
        troubles.length > 0 && problems(troubles, params.has("problems")),
        status.lakes && lakeList(status.lakes, status.jobs),
        status.flows.length > 0 && list(status, params),
        activity,
      );
      retell(element);
      // Not awaited, so that typing a search never waits for the server.
      const published = status.lakes?.map(({ last_run: last }) => last?.run);
      const now = [runsSeen(status), published, status.jobs.flatMap((job) => job.runs.map(({ run }) => run))].join(";");
      if (now === seen) return;
      seen = now;
      listRuns({ limit: RECENT_RUNS }).then((runs) => seen === now && patch(activity, runChart(runs)), toastFailure);
    },
  };
}

/**
 * @param {Status} status
 * @param {boolean} hasFlows
 */
function head({ jobs }, hasFlows) {
  // A schedule's job is cancelled on its own page, and a single flow in its row.
  const large = jobs.filter((job) => !job.schedule && job.runs.length + job.waiting.length > 1);
  return pageHead(
    "Flows",
    "Each one keeps a table true to its source.",
    large.map((job) => [
      h("small", {}, `${count(job.runs.length + job.waiting.length, "flow")} to go`),
      cancelButton(job, undefined, "Cancel the job"),
    ]),
    isAdmin() && [
      button([icon("add"), "Add tables"], () => go(address("catalog")), { class: !hasFlows && "primary" }),
      hasFlows &&
        action([icon("play"), "Run all"], "run all", () => startJob({ command: "run" }), { class: "primary" }),
    ],
  );
}

/**
 * @param {Trouble[]} troubles
 * @param {boolean} all
 */
function problems(troubles, all) {
  const more = troubles.length > FIRST_PROBLEMS;
  const label = all ? "Show fewer" : `Show all ${number(troubles.length)}`;
  return h(
    "section",
    { class: "problems card" },
    h("header", {}, h("h2", {}, "Problems"), more && h("a", { href: amended({ problems: all ? "" : "all" }) }, label)),
    troubleList(all ? troubles : troubles.slice(0, FIRST_PROBLEMS)),
  );
}

/**
 * @param {Status} status
 * @param {URLSearchParams} params
 */
function list({ flows, jobs }, params) {
  const { shown, controls } = filterFlows(flows, params);
  return h(
    "section",
    { class: "flows card folding" },
    h("header", {}, controls),
    shown.length
      ? flowList(shown, jobs, params)
      : empty("No flow matches", h("a", { href: address("flows") }, "Show every flow")),
  );
}
