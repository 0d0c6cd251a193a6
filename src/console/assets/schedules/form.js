// Creates or edits a schedule.

import { ApiError, call, schedulePath, send } from "../api.js";
import { refreshNow } from "../live.js";
import { openForm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { checkbox, field, input, row, select } from "../ui/fields.js";
import { probeEditor } from "./probe.js";
import { stepsEditor } from "./steps.js";

/** @import {Definition, Schedule, Source, Status} from "../types.js" */

const TIMERS = [
  { value: "every", label: "At an interval" },
  { value: "cron", label: "At set times (cron)" },
  { value: "", label: "No timer" },
];

/**
 * @param {Status} status
 * @param {Schedule} [schedule] None for a new one.
 */
export async function openScheduleForm(status, schedule) {
  /** @type {Source[]} */
  const sources = await call("GET", "/sources");
  const flows = status.flows.filter((flow) => flow.configured);
  /** @type {Definition} */
  const old = schedule?.definition ?? { every: "10m", steps: flows.slice(0, 1).map(({ flow }) => flow) };
  const draft = {
    name: "",
    timer: old.cron ? "cron" : old.every ? "every" : "",
    every: old.every ?? "10m",
    cron: old.cron ?? "0 3 * * *",
    probed: Boolean(old.probe),
  };
  const steps = stepsEditor(old.steps, flows, status.checks, status.lakes);
  const probe = probeEditor(old.probe, sources, flows);
  const cronHint = `Minute, hour, day, month, weekday; in ${status.timezone ?? "the server's zone"}`;

  return openForm({
    title: schedule ? `Edit ${schedule.name}` : "New schedule",
    action: "Save",
    render: (redraw) => [
      !schedule && field("Name", input(draft, "name", { required: true, placeholder: "nightly" })),
      h("h3", {}, "When"),
      row(
        field("Timer", select(draft, "timer", TIMERS)),
        draft.timer === "every" &&
          field("Every", input(draft, "every", { required: true }), "Such as 30s, 10m, 2h or 7d"),
        draft.timer === "cron" && field("Cron pattern", input(draft, "cron", { required: true }), cronHint),
      ),
      checkbox(`${draft.timer ? "Also run" : "Run"} when a probe sees the source change`, draft, "probed"),
      draft.probed && probe.render(redraw),
      h("h3", {}, "Steps, in order"),
      steps.render(redraw),
    ],
    async submit() {
      /** @type {Definition} */
      const definition = {
        every: draft.timer === "every" ? draft.every : undefined,
        cron: draft.timer === "cron" ? draft.cron : undefined,
        probe: draft.probed ? probe.value() : undefined,
        steps: steps.value(),
      };
      const name = draft.name.trim();
      if (schedule) await send("PUT", schedulePath(schedule.name), definition);
      else if (status.schedules.some((each) => each.name === name))
        throw new ApiError(400, `there already is a schedule named ${name}`, { field: "name" });
      else await send("POST", "/schedules", { name, definition });
      refreshNow();
    },
  });
}
