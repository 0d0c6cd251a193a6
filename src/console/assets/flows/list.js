// The flows in groups, by mirror and source. Only changed rows of open groups are drawn, which keeps thousands quick.

import { cancelledBadge, progressOfFlow } from "../progress.js";
import { address, amended, go } from "../router.js";
import { isAdmin } from "../session.js";
import { h, lazy } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { tableCells, tableOf, tableRow } from "../ui/table.js";
import { badge, button } from "../ui/widgets.js";
import { count, number, outcome, plain } from "../ui/words.js";
import { HEALTHS, currentAsOf, grouped, needsAttention, tallyBadges, total } from "./health.js";
import { fateOf } from "./leftovers.js";
import { openRunForm } from "./run-form.js";

/** @import {ActiveJob, Child, Flow} from "../types.js" */
/** @typedef {{name: Child, flows: Flow[], state: Child, action?: Child}} Line A flow, or the head of a group. */

/** With more flows than this, groups start closed, and an open one shows this many at first. */
const SCREENFUL = 50;

/** @type {import("../ui/table.js").TableColumn<Line>[]} */
const COLUMNS = [
  { title: "Flow", class: "lead", cell: (line) => line.name },
  { title: "Current as of", class: "age", cell: (line) => currentAsOf(line.flows) },
  { title: "Live", class: "numeric", cell: (line) => number(total(line.flows, "live")) },
  { title: "Deleted", class: "numeric", cell: (line) => number(total(line.flows, "deleted")) },
  { title: "Health", class: "last", cell: (line) => line.state },
  { title: "", class: "end", cell: (line) => line.action },
];

/** @param {Flow} flow */
function groupOf({ configured, mirror, source }) {
  if (!configured) return "Not in the config";
  return [mirror, source === "warehouse" ? "Transforms" : (source ?? "Change files")].filter(Boolean).join(" / ");
}

/**
 * @param {Flow[]} flows
 * @param {ActiveJob[]} jobs
 * @param {URLSearchParams} params
 */
export function flowList(flows, jobs, params) {
  const groups = grouped(flows, groupOf);
  // A source that is down stays one line, unless its flows are asked for.
  const isSought = params.has("source") || params.has("q");
  const areFew =
    groups.length === 1 || flows.filter((flow) => isSought || !flow.remedy?.source_down).length <= SCREENFUL;
  const [opened, closed, whole] = ["open", "closed", "whole"].map((name) => params.getAll(name));
  const bodies = groups.map(([key, members]) => {
    const isDown = members.every((flow) => flow.remedy?.source_down);
    const byDefault = areFew && (isSought || !isDown);
    const isOpen = opened.includes(key) || (byDefault && !closed.includes(key));
    /** @type {(keys: string[], has: boolean) => string[]} */
    const toggled = (keys, has) => [...keys.filter((other) => other !== key), ...(has ? [key] : [])];
    const toggle = () =>
      go(amended({ open: toggled(opened, !isOpen), closed: toggled(closed, isOpen) }), { replace: true });
    const name = [
      button(key, toggle, { class: "quiet", "aria-expanded": `${isOpen}` }),
      h("small", {}, count(members.length, "flow")),
    ];
    const state = isDown ? badge("failing", "source down") : tallyBadges(members);
    const rows = isOpen ? worstFirst(members).slice(0, whole.includes(key) ? Infinity : SCREENFUL) : [];
    const more = h("a", { href: amended({ whole: [...whole, key] }) }, `Show all ${number(members.length)}`);
    return h(
      "tbody",
      { "data-key": key },
      tableRow(COLUMNS, { name, flows: members, state }, { class: "group" }),
      rows.map((flow) => rowOf(flow, jobs)),
      isOpen && rows.length < members.length && h("tr", { class: "more" }, h("td", { colspan: COLUMNS.length }, more)),
    );
  });
  return tableOf("Flows", COLUMNS, bodies);
}

/**
 * A first load moves no row, so that the list stands still during Run all.
 * @param {Flow[]} flows
 */
function worstFirst(flows) {
  /** @param {Flow} flow */
  const rank = (flow) => HEALTHS.indexOf(needsAttention(flow) ? flow.health : "ok");
  return flows.toSorted((a, b) => rank(a) - rank(b));
}

/**
 * @param {Flow} flow
 * @param {ActiveJob[]} jobs
 */
function rowOf(flow, jobs) {
  const name = flow.flow;
  const doings = jobs.flatMap(({ job, runs, waiting, cancelled }) => {
    const own = [runs.find((run) => run.flow === name), waiting.includes(name), cancelled.includes(name)];
    return own.some(Boolean) ? [job, ...own] : [];
  });
  const inputs = [{ ...flow, age_seconds: null }, doings, isAdmin()];
  const row = h("tr", { "data-key": `${name} ${flow.table}` });
  return lazy(row, inputs, () => tableCells(COLUMNS, lineOf(flow, jobs)));
}

/**
 * @param {Flow} flow
 * @param {ActiveJob[]} jobs
 * @returns {Line}
 */
function lineOf(flow, jobs) {
  const about = [flow.table !== flow.flow && flow.table, flow.load && `${flow.load} load`].filter(Boolean).join(" · ");
  const label = { "aria-label": `Run ${flow.flow}` };
  return {
    name: [h("a", { class: "name", href: address("flows", flow.flow) }, flow.flow), h("small", {}, about)],
    flows: [flow],
    state: progressOfFlow(jobs, flow.flow) ?? (flow.configured ? stateOf(flow, jobs) : h("small", {}, fateOf(flow))),
    action: isAdmin() && flow.configured && button([icon("play"), "Run"], () => openRunForm(flow), label),
  };
}

/**
 * Its health, over its worst problem or else its last run.
 * @param {Pick<Flow, "flow" | "health" | "problems" | "last_run">} flow
 * @param {ActiveJob[]} jobs
 * @param {string} home Where it leads before the first run.
 */
export function stateOf(flow, jobs, home = address("flows", flow.flow)) {
  const [worst, last] = [flow.problems.at(0), flow.last_run];
  const text = worst ? plain(worst.message).split("\n")[0] : last && `${last.mode}: ${outcome(last)}`;
  const run = (worst ?? last)?.run;
  return h(
    "a",
    { class: "outcome", href: run ? address("runs", run) : home },
    badge(flow.health),
    cancelledBadge(jobs, flow),
    text && h("small", { title: text }, text),
  );
}
