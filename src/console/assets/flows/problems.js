// What is wrong, why, and the action that settles it. Flows with one cause share a line.

import { startJob } from "../jobs.js";
import { address } from "../router.js";
import { askToForce } from "../runs/force.js";
import { isAdmin } from "../session.js";
import { action } from "../ui/action.js";
import { h } from "../ui/dom.js";
import { badge } from "../ui/widgets.js";
import { count, ending, plain, relative } from "../ui/words.js";
import { HEALTHS, grouped, needsAttention, oldest } from "./health.js";

/** @import {Child, Flow, Job, Trouble} from "../types.js" */

const QUOTING = /^(rolled back|not read), since /;

/**
 * Worst first.
 * @param {Flow[]} flows
 * @returns {Trouble[]}
 */
export function troublesOf(flows) {
  const troubles = grouped(flows.filter(needsAttention), causeOf).map(([key, alike]) => {
    const describe = key.startsWith("stale") ? staleness : ownProblem;
    return { key, health: alike[0].health, ...(key.startsWith("down") ? outage(alike, flows) : describe(alike)) };
  });
  /** @param {Trouble} trouble */
  const rank = ({ key, health }) => (key.startsWith("down") ? -1 : HEALTHS.indexOf(health));
  return troubles.sort((a, b) => rank(a) - rank(b));
}

/** @param {Flow} flow */
function causeOf({ remedy, health, source, flow }) {
  if (remedy?.source_down) return `down ${source}`;
  if (health === "stale") return `stale ${source}`;
  // A partial flow has not stopped its group.
  return remedy?.job.together && health !== "partial" ? `group ${health} ${remedy.job.flows}` : `flow ${flow}`;
}

/** @param {Flow} flow */
const flowLink = ({ flow }) => h("a", { class: "name", href: address("flows", flow) }, flow);

/** @param {Flow[]} flows Of one source and health. */
function flowsLink(flows) {
  const href = address("flows", undefined, { source: flows[0].source, health: flows[0].health });
  return flows.length === 1 ? flowLink(flows[0]) : h("a", { href }, count(flows.length, "flow"));
}

/**
 * @param {string} label
 * @param {string} subject
 * @param {Job[]} jobs Those that differ only in their flow start as one, and each group by itself.
 */
function settling(label, subject, jobs) {
  const start = async () => {
    for (const [, alike] of grouped(jobs, (job) => JSON.stringify(job.together ? job : { ...job, flows: [] }))) {
      await startJob({ ...alike[0], flows: [...new Set(alike.flatMap((job) => job.flows ?? []))] });
    }
  };
  return isAdmin() && action(label, `${label}: ${subject}`, start, { "aria-label": `${label}: ${subject}` });
}

/**
 * @param {Flow[]} flows Those that it stopped.
 * @param {Flow[]} all
 */
function outage(flows, all) {
  const source = flows[0].source ?? "";
  // The first run met the error itself, and the others only quote it.
  const [first] = flows.map((flow) => flow.problems[0]).sort((a, b) => a.run - b.run);
  const jobs = flows.flatMap((flow) => flow.remedy?.job ?? []);
  const latest = Math.max(...flows.map((flow) => flow.problems[0].run));
  const isBack = all.some(
    ({ source: own, last_run: run }) => own === source && run?.status === "success" && run.read > 0 && run.run > latest,
  );
  const [is, stops] = isBack ? ["was", "stopped"] : ["is", "stops"];
  return {
    title: [h("strong", {}, `The source ${source} ${is} down`), `, which ${stops} `, flowsLink(flows)],
    cause: first.message,
    actions: settling("Try again", source, jobs),
  };
}

/** @param {Flow[]} flows */
function staleness(flows) {
  const [{ source, flow }, least] = [flows[0], oldest(flows)];
  const age = least ? `${least.flow} was last current ${relative(least.at)}` : "no load has made it current";
  const advice =
    source === "warehouse" ? "a transform is as current as its oldest input" : "see that a schedule loads it in time";
  const job = /** @type {Job} */ ({ command: "run", flows: flows.map((each) => each.flow) });
  return {
    title: [flowsLink(flows), flows.length === 1 ? " is stale" : ` of ${source} are stale`],
    cause: `${age}, longer than fresh_within allows\n${advice}`,
    actions: settling("Load now", flows.length === 1 ? flow : `${source}`, [job]),
  };
}

/** @param {Flow[]} flows One, or a group that ran together. */
function ownProblem(flows) {
  // The others of a group only quote the one that stopped it.
  const flow = flows.find((each) => !QUOTING.test(each.problems[0].message)) ?? flows[0];
  const [worst, ...others] = flow.problems;
  const run = worst.run > 0 && h("a", { href: address("runs", worst.run) }, `run ${worst.run}`);
  const more = h("a", { href: address("flows", flow.flow) }, count(others.length, "more problem"));
  const work = ["sweep", "verify"].includes(worst.mode) ? worst.mode : `${worst.mode} load`;
  const title = run ? [`: ${work} ${ending(worst.status)} in `, run] : " could not run";
  const rest = flows.filter((other) => other !== flow);
  const group = rest.length > 0 && [", and with it ", flowsLink(rest), " of its group"];
  return {
    title: [flowLink(flow), title, group, others.length > 0 && [" · ", more]],
    cause: worst.message,
    actions: remedyOf(flow),
  };
}

/**
 * @param {Flow} flow
 * @returns {Child}
 */
function remedyOf({ flow, remedy, problems: [worst] }) {
  if (!remedy || !isAdmin()) return undefined;
  const ask = () => askToForce({ ...worst, job: remedy.job });
  return [
    settling(remedy.job.repair && worst.status !== "held" ? "Repair" : "Try again", flow, [remedy.job]),
    remedy.forceable && action("Go ahead…", `Go ahead: ${flow}`, ask, { "aria-label": `Go ahead: ${flow}` }),
  ];
}

/** @param {Trouble[]} troubles */
export function troubleList(troubles) {
  const items = troubles.map(({ key, health, title, cause, actions }) => {
    // Outside a fixed width, DuckDB's caret would point at the wrong place.
    const [first, ...hints] = plain(cause)
      .split("\n")
      .flatMap((line) => line.trim().replace(/^\^+$/, "") || []);
    return h(
      "li",
      { "data-key": key },
      badge(health),
      h("div", {}, h("div", {}, title), h("p", {}, first), h("small", { class: "lines" }, hints.join("\n"))),
      h("div", { class: "actions" }, actions),
    );
  });
  return h("ul", { class: "troubles" }, items);
}
