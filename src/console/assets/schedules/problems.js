// The troubles of schedules that no flow's health shows.

import { grouped } from "../flows/health.js";
import { address } from "../router.js";
import { h } from "../ui/dom.js";
import { clock, count, ending, loggedName, relative } from "../ui/words.js";

/** @import {Schedule, Status, Trouble} from "../types.js" */

/** @param {Schedule} schedule */
export function probeFault({ probe }) {
  const since = probe?.silent_since;
  return since
    ? `no answer since ${clock(since)}, ${relative(since)}\nits query may be waiting for a lock`
    : probe?.error;
}

/**
 * @param {Status} status
 * @returns {Trouble[]}
 */
export function scheduleTroubles({ schedules, flows, checks, lakes = [] }) {
  const active = schedules.filter(({ paused }) => !paused);
  const down = new Set(flows.filter((flow) => flow.remedy?.source_down).map((flow) => flow.source));
  const blind = active.filter((each) => probeFault(each) && !down.has(each.definition.probe?.source ?? ""));
  const probes = grouped(blind, ({ definition }) => definition.probe?.source ?? "").map(
    ([source, [first, ...rest]]) => {
      const title = rest.length
        ? `${count(rest.length + 1, "probe")}${source && ` of ${source}`} see`
        : `The probe of ${first.name} sees`;
      return trouble(first, "probe", `${title} no changes`, probeFault(first) ?? "");
    },
  );
  const others = active.flatMap((schedule) => {
    const { name, error, last_run: last } = schedule;
    if (error) return trouble(schedule, "schedule", `The schedule ${name} cannot run`, error);
    if (!last?.message || last.status === "success" || last.cancelled) return [];
    const { message, status } = last;
    // A flow's, a lake's or a check's trouble has its own line, until it is settled.
    if (flows.some(({ flow }) => message.startsWith(`${flow}: `))) return [];
    if (lakes.some(({ lake }) => message.startsWith(`${loggedName(lake)}: `))) return [];
    if (checks.some(({ check }) => message.startsWith(`check ${check}: `))) return [];
    const health = status === "held" || status === "partial" ? status : "failing";
    return { ...trouble(schedule, "schedule", `The schedule ${name} ${ending(status)}`, message), health };
  });
  return /** @type {Trouble[]} */ ([...probes, ...others]);
}

/**
 * @param {Schedule} schedule
 * @param {string} kind
 * @param {string} title
 * @param {string} cause
 */
function trouble({ name }, kind, title, cause) {
  const actions = h("a", { href: address("schedules", name) }, `Open ${name}`);
  return { key: `${kind} ${name}`, health: "failing", title: h("strong", {}, title), cause, actions };
}
