// The progress of jobs under way, and cancelling them.

import { send } from "./api.js";
import { refreshNow } from "./live.js";
import { isAdmin } from "./session.js";
import { action } from "./ui/action.js";
import { h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";
import { badge } from "./ui/widgets.js";
import { count, number } from "./ui/words.js";

/** @import {ActiveJob, Child, Progress, Run} from "./types.js" */

/**
 * @param {ActiveJob} job
 * @param {string} [flow] Without one, it cancels the whole job.
 * @param {Child} [label] Without one, it is an icon.
 */
export function cancelButton({ job }, flow, label) {
  const path = `/jobs/${job}${flow ? `?${new URLSearchParams({ flow })}` : ""}`;
  const name = `Cancel ${flow ?? "the job"}`;
  const look = label ? {} : { class: "quiet", "aria-label": name, title: name };
  return isAdmin() && action(label ?? icon("close"), path, () => send("DELETE", path).then(refreshNow), look);
}

/**
 * @param {Child} cancel
 * @param {Progress} [progress] None while the job waits for its turn.
 */
export function progressBar(cancel, progress) {
  const { phase = "waiting", rows = 0, expected = null } = progress ?? {};
  const amount =
    expected && rows <= expected ? `${number(rows)} of about ${count(expected, "row")}` : count(rows, "row");
  // The expected rows are a guess, so past them the bar stops claiming a share.
  const share = expected && rows && rows <= expected ? { value: rows, max: expected } : {};
  return h(
    "div",
    { class: "progress" },
    h(
      "div",
      {},
      h("small", {}, rows ? `${phase}: ${amount}` : phase),
      h("progress", { "aria-label": phase, ...(progress ? share : { value: 0 }) }),
    ),
    cancel,
  );
}

/**
 * The progress of whatever runs, or waits to run, on a flow.
 * @param {ActiveJob[]} jobs
 * @param {string} flow
 */
export function progressOfFlow(jobs, flow) {
  for (const job of jobs) {
    const progress = job.runs.find((run) => run.flow === flow);
    if (progress) return progressBar(cancelButton(job, flow), progress);
  }
  const waiting = jobs.find((job) => job.waiting.includes(flow));
  return waiting && progressBar(cancelButton(waiting, flow));
}

/**
 * A flow that is cancelled while it waits gets no run, so only its job tells of that.
 * @param {ActiveJob[]} jobs
 * @param {Pick<import("./types.js").Flow, "flow" | "last_run">} flow
 */
export function cancelledBadge(jobs, { flow, last_run: last }) {
  const isCancelled = last?.cancelled || jobs.some((job) => job.cancelled.includes(flow));
  return isCancelled && [" ", badge("cancelled")];
}

/**
 * @param {ActiveJob[]} jobs
 * @param {Run} run
 */
export function progressOfRun(jobs, run) {
  const job = jobs.find(({ runs }) => run.status === "running" && runs.some((active) => active.run === run.run));
  return job && progressOfFlow([job], run.flow);
}
