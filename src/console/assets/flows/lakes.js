// The lakes that the tables are published to: their problems, and their list.

import { startJob } from "../jobs.js";
import { progressOfFlow } from "../progress.js";
import { address } from "../router.js";
import { askToForce } from "../runs/force.js";
import { isAdmin } from "../session.js";
import { action } from "../ui/action.js";
import { h } from "../ui/dom.js";
import { table } from "../ui/table.js";
import { moment } from "../ui/widgets.js";
import { ending, loggedName } from "../ui/words.js";
import { needsAttention } from "./health.js";
import { stateOf } from "./list.js";

/** @import {ActiveJob, Child, Job, Lake, Trouble} from "../types.js" */

/** @type {(lake: string) => Job} */
const publishTo = (lake) => ({ command: "publish", lakes: [lake] });

/** @param {string} lake */
const runsOf = (lake) => address("runs", undefined, { flow: loggedName(lake) });

/** @type {(label: string, name: string, act: () => unknown) => Child} */
const named = (label, name, act) => isAdmin() && action(label, name, act, { "aria-label": name });

/**
 * @param {Lake[]} lakes
 * @returns {Trouble[]}
 */
export function lakeTroubles(lakes = []) {
  return lakes.filter(needsAttention).map(({ lake, health, problems: [worst], remedy }) => {
    const [job, run] = [publishTo(lake), h("a", { href: address("runs", worst.run) }, `run ${worst.run}`)];
    return {
      key: `lake ${lake}`,
      health,
      title: ["The publish to ", h("a", { class: "name", href: runsOf(lake) }, lake), ` ${ending(worst.status)} in `, run],
      cause: worst.message,
      actions: [
        named("Try again", `Try again: lake ${lake}`, () => startJob(job)),
        remedy?.forceable && named("Go ahead…", `Go ahead: lake ${lake}`, () => askToForce({ ...worst, job })),
      ],
    };
  });
}

/**
 * @param {Lake[]} lakes
 * @param {ActiveJob[]} jobs
 */
export function lakeList(lakes, jobs) {
  /** @type {import("../ui/table.js").TableColumn<Lake>[]} */
  const columns = [
    {
      title: "Lake",
      class: "lead",
      cell: ({ lake, delta, site }) => [
        h("a", { class: "name", href: runsOf(lake) }, lake),
        h("small", {}, `${delta} · as the site ${site}`),
      ],
    },
    { title: "Published", class: "age", cell: ({ current_at: at }) => (at ? moment(at) : "never") },
    {
      title: "Health",
      class: "last",
      cell(each) {
        const flow = loggedName(each.lake);
        return progressOfFlow(jobs, flow) ?? stateOf({ ...each, flow }, jobs, runsOf(each.lake));
      },
    },
    {
      title: "",
      class: "end",
      cell: ({ lake }) => named("Publish", `Publish to ${lake}`, () => startJob(publishTo(lake))),
    },
  ];
  const list = table("Lakes", columns, lakes, ({ lake }) => `lake ${lake}`);
  return h("section", { class: "flows lakes card folding", "data-key": "lakes" }, list);
}
