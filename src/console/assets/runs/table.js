// Runs as the rows of a table.

import { progressOfRun } from "../progress.js";
import { address } from "../router.js";
import { h } from "../ui/dom.js";
import { periodWords } from "../ui/period.js";
import { table } from "../ui/table.js";
import { badge, moment } from "../ui/widgets.js";
import { count, duration, number, outcome, statusOf } from "../ui/words.js";

/** @import {ActiveJob, Run} from "../types.js" */

/**
 * @param {Run[]} runs
 * @param {ActiveJob[]} jobs
 */
export function runTable(runs, jobs) {
  /** @type {import("../ui/table.js").TableColumn<Run>[]} */
  const columns = [
    {
      title: "Run",
      class: "lead",
      cell: ({ run, flow, mode, job }) => [
        h("a", { class: "name", href: address("runs", run) }, flow),
        h("small", {}, [`run ${run}`, mode, job.period && periodWords(job.period)].filter(Boolean).join(" · ")),
      ],
    },
    { title: "Status", cell: (run) => badge(statusOf(run)) },
    { title: "Read", class: "numeric", cell: (run) => number(run.read) },
    {
      title: "Outcome",
      class: "prose",
      cell: (run) =>
        progressOfRun(jobs, run) ?? [
          outcome(run),
          run.warnings.length > 0 && h("small", {}, count(run.warnings.length, "warning")),
        ],
    },
    {
      title: "Reason",
      class: "prose",
      cell: ({ schedule, reason }) =>
        schedule ? [h("a", { href: address("schedules", schedule) }, schedule), h("small", {}, reason)] : reason,
    },
    {
      title: "Started",
      class: "age",
      cell: (run) => [moment(run.started_at), run.started_by && h("small", {}, `by ${run.started_by}`)],
    },
    { title: "Took", class: "numeric", cell: (run) => run.status !== "running" && duration(run.seconds) },
  ];
  return table("Runs", columns, runs, ({ run }) => run);
}
