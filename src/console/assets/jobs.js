// Starting jobs, and reporting how they ended.

import { call, listRuns, send } from "./api.js";
import { listen, refreshNow } from "./live.js";
import { address } from "./router.js";
import { h } from "./ui/dom.js";
import { toast, toastFailure } from "./ui/toast.js";
import { notice } from "./ui/widgets.js";
import { count, loggedName, outcome, statusOf } from "./ui/words.js";

/** @import {Flow, Job, Run, Schedule} from "./types.js" */

const WORST_FIRST = ["failed", "held", "partial", "cancelled", "success"];

/**
 * Resolves once the job is accepted. It is detached, so that closing the page does not cancel it.
 * @param {Job} job
 */
export async function startJob(job) {
  const [before] = await listRuns({ limit: 1 });
  const response = await send("POST", "/jobs?detach=true&once=true", job);
  if (response.status !== 202) {
    toast(notice("running", "That is under way already"));
    return;
  }
  /** @type {{job: number}} */
  const started = await response.json();
  let stale = true;
  const stop = listen((status) => {
    // The first status may have been asked for before the job began.
    if (stale) {
      stale = !status;
      if (status) refreshNow();
    } else if (status && !status.jobs.some((active) => active.job === started.job)) {
      stop();
      report(job, before?.run ?? 0, status.flows).catch(toastFailure);
    }
  });
  refreshNow();
}

/**
 * @param {Job} job
 * @param {number} after The last run before it.
 * @param {Flow[]} flows
 */
async function report(job, after, flows) {
  const names = new Set(job.lakes?.map(loggedName) ?? job.flows);
  // A mirror's source stands under such a name until the job has found its tables.
  const found = flows.filter(({ mirror, source }) => mirror && (names.has(mirror) || names.has(`${mirror}@${source}`)));
  for (const { flow } of found) names.add(flow);
  /** @param {Run} run */
  const isOwn = (run) =>
    run.run > after &&
    run.status !== "running" &&
    run.schedule === (job.name ?? null) &&
    (names.size === 0 || names.has(run.flow));
  const [newest] = await listRuns({ limit: 1 });
  const runs = (await listRuns({ limit: Math.max(1, (newest?.run ?? 0) - after) })).filter(isOwn);
  runs.sort((a, b) => WORST_FIRST.indexOf(statusOf(a)) - WORST_FIRST.indexOf(statusOf(b)));
  /** @type {Schedule[]} */
  const schedules = job.name ? await call("GET", "/schedules") : [];
  const ofSchedule = schedules.find(({ name }) => name === job.name)?.last_run;
  const worst = ofSchedule ?? runs.at(0);
  if (!worst) return toast(notice("paused", "The job ended without running a flow"));
  const status = statusOf(worst);
  const counted = WORST_FIRST.map((word) => ({ word, alike: runs.filter((run) => statusOf(run) === word).length }));
  const mix = counted.flatMap(({ word, alike }) => (alike ? `${alike} ${word}` : []));
  const subject = job.name ?? (runs.length > 1 ? count(runs.length, "run") : `${runs[0].flow}, ${runs[0].mode}`);
  const lines = runs
    .slice(0, 3)
    .map((run) =>
      h("div", {}, h("a", { href: address("runs", run.run) }, `Run ${run.run}`), ` ${run.flow}: ${outcome(run)}`),
    );
  const title = `${subject}: ${!job.name && mix.length > 1 ? mix.join(", ") : status}`;
  const skipped = ofSchedule?.skipped.length ? h("div", {}, `Skipped: ${ofSchedule.skipped.join(", ")}`) : undefined;
  const text = runs.length ? [lines, skipped] : ofSchedule?.message;
  return toast(notice(status, title, text), status !== "success" && status !== "cancelled");
}
