// Puts new flows on a schedule, and takes a removed one off.

import { call, schedulePath, send } from "../api.js";
import { checkbox, field, input, row, select } from "../ui/fields.js";

/** @import {Definition, FlowDefinition, Schedule, Step} from "../types.js" */
/** @typedef {{name: string, definition: FlowDefinition}} NewFlow */

/** @param {NewFlow} flow */
const missesDeletes = ({ definition: { key, load } }) => Boolean(key) && (load === "incremental" || load === "window");

/**
 * @param {string} source
 * @param {Schedule[]} known
 */
export function timingEditor(source, known) {
  const [usual, sweeps] = [`${source}_loads`, `${source}_sweeps`];
  const added = known.filter(({ in_file }) => !in_file);
  const choices = [
    { value: "new", label: "On a new schedule" },
    ...added.map(({ name, when }) => ({ value: `with ${name}`, label: `With ${name}, ${when || "by hand"}` })),
    { value: "", label: "Only by hand" },
  ];
  const hasUsual = choices.some(({ value }) => value === `with ${usual}`);
  const draft = { when: hasUsual ? `with ${usual}` : "new", name: hasUsual ? "" : usual, every: "1h", sweeps: true };

  return {
    /** @param {NewFlow[]} flows */
    render: (flows) => [
      row(
        field("Load again", select(draft, "when", choices)),
        draft.when === "new" && [
          field("Schedule", input(draft, "name", { required: true })),
          field("Every", input(draft, "every", { required: true }), "Such as 10m, 2h or 1d"),
        ],
      ),
      draft.when &&
        flows.some(missesDeletes) &&
        checkbox("Sweep at 03:00 each night, for the deletes that a load cannot see", draft, "sweeps"),
    ],

    /** A new schedule with an interval runs at once. */
    loadsNow: () => draft.when === "new",

    /** @param {NewFlow[]} flows */
    async save(flows) {
      // One table's trouble should not stop the others.
      const steps = flows.map(({ name }) => ({ flow: name, continue_on_error: true }));
      const swept = steps.filter((_, index) => missesDeletes(flows[index])).map((step) => ({ ...step, mode: "sweep" }));
      if (!draft.when) return;
      if (draft.when !== "new") await extend(draft.when.slice("with ".length), { steps });
      else await send("POST", "/schedules", { name: draft.name.trim(), definition: { every: draft.every, steps } });
      if (draft.sweeps && swept.length) await extend(sweeps, { cron: "0 3 * * *", steps: swept });
    },
  };
}

/**
 * Adds the steps to the schedule of this name, or else makes it.
 * @param {string} name
 * @param {Definition} more
 */
async function extend(name, more) {
  /** @type {Schedule[]} */
  const all = await call("GET", "/schedules");
  const old = all.find((each) => each.name === name)?.definition;
  await send("PUT", schedulePath(name), old ? { ...old, steps: [old.steps, more.steps].flat() } : more);
}

/**
 * @param {string | Step} step
 * @param {string} flow
 * @returns {(string | Step)[]}
 */
function without(step, flow) {
  if (typeof step === "string") return step === flow ? [] : [step];
  const { together, ...rest } = step;
  const group = [together ?? []].flat();
  if (!group.includes(flow)) return step.flow === flow ? [] : [step];
  const others = group.filter((name) => name !== flow);
  const isGroup = others.length > 1;
  return isGroup ? [{ ...rest, together: others }] : others.map((other) => ({ ...rest, flow: other }));
}

/**
 * The added schedules that name a flow, as they are without it. With it gone, they could not run at all.
 * @param {Schedule[]} schedules
 * @param {string} flow
 */
export function schedulesWithout(schedules, flow) {
  return schedules.flatMap(({ name, definition, in_file }) => {
    const written = [definition.steps].flat();
    const steps = written.flatMap((step) => without(step, flow));
    const staysAsItIs = in_file || written.every((step) => steps.includes(step));
    return staysAsItIs ? [] : { name, definition: { ...definition, steps } };
  });
}

/** @param {string} flow */
export async function unschedule(flow) {
  for (const { name, definition } of schedulesWithout(await call("GET", "/schedules"), flow)) {
    if (definition.steps.length) await send("PUT", schedulePath(name), definition);
    else await send("DELETE", schedulePath(name));
  }
}
