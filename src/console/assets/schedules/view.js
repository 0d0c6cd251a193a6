// The Schedules page.

import { call, schedulePath, send } from "../api.js";
import { startJob } from "../jobs.js";
import { refreshNow } from "../live.js";
import { cancelButton, progressBar } from "../progress.js";
import { address } from "../router.js";
import { isAdmin } from "../session.js";
import { action } from "../ui/action.js";
import { addressedForm } from "../ui/addressed.js";
import { confirm } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";
import { badge, button, empty, missing, moment, notice, pageHead } from "../ui/widgets.js";
import { duration, ending, statusOf } from "../ui/words.js";
import { stepChain } from "./chain.js";
import { openScheduleForm } from "./form.js";
import { probeReport } from "./probe.js";
import { probeFault } from "./problems.js";

/** @import {Child, Place, ProbeReport, Schedule, Status, View} from "../types.js" */

/**
 * @param {Place} place With an item, it shows that schedule alone.
 * @returns {View}
 */
export function schedulesView(place) {
  const { item } = place;
  const [adding, editing] = [addressedForm(place, "new"), addressedForm(place, "edit")];
  const element = h("div", { class: "stack" });
  return {
    element,
    async refresh(status) {
      const shown = status.schedules.filter(({ name }) => !item || name === item);
      const advice = "A schedule runs flows at set times, or whenever a probe sees the source change.";
      patch(
        element,
        pageHead(
          "Schedules",
          "When flows run: by the clock, or when the source changes.",
          item && h("a", { href: address("schedules") }, "All schedules"),
          isAdmin() && button([icon("add"), "New schedule"], () => adding.open("schedule"), { class: "primary" }),
        ),
        shown.map((schedule) => card(schedule, status, editing.open)),
        shown.length === 0 &&
          (item
            ? missing("schedule", item, address("schedules"))
            : h("div", { class: "card" }, empty("No schedules yet", advice))),
      );
      await adding.follow(async () => (isAdmin() ? openScheduleForm(status) : undefined));
      await editing.follow(async (wanted) => {
        const schedule = status.schedules.find(({ name, in_file }) => name === wanted && !in_file);
        return schedule && isAdmin() ? openScheduleForm(status, schedule) : undefined;
      });
    },
  };
}

/** @param {Schedule} schedule */
function light({ error, running, paused, probe, last_run }) {
  if (error) return badge("failed", "cannot run");
  if (running) return badge("running");
  if (paused) return badge("paused");
  if (probe?.state === "error") return badge("failed", probe.silent_since ? "no answer" : "probe failing");
  return last_run ? badge(statusOf(last_run)) : badge("paused", "not run yet");
}

/** @param {Schedule} schedule */
function nextRun({ paused, next_run_at, probe }) {
  if (paused) return "not while paused";
  if (next_run_at) return [moment(next_run_at), probe && h("small", {}, "or when the source changes")];
  return probe ? "when the source changes" : "only by hand";
}

/**
 * @param {Schedule} schedule
 * @param {Status} status
 */
function whenOf({ when, cron_words: words, in_file }, { timezone }) {
  const cron = words && `${words.replace(/\.$/, "")}${timezone ? ` (${timezone})` : ""}`;
  return [cron, when, in_file && "from the config file"].filter(Boolean).join(" · ");
}

/** @param {NonNullable<Schedule["last_run"]>} last */
function lastTrouble(last) {
  // The message ends in the same list.
  const message = last.message?.replace(/\n {2}skipped: .*$/, "");
  const skipped = last.skipped.length > 0 && h("div", {}, h("b", {}, "Skipped: "), last.skipped.join(", "));
  return notice(statusOf(last), `The last run ${ending(statusOf(last))}`, [message, skipped]);
}

/**
 * @param {Schedule} schedule
 * @param {Status} status
 * @param {(name: string) => void} edit
 */
function card(schedule, status, edit) {
  const { name, last_run: last, probe } = schedule;
  const fault = probeFault(schedule);
  const job = status.jobs.find((active) => active.schedule === name);
  /** @type {(label: string, ...value: Child[]) => Child} */
  const fact = (label, ...value) => h("div", { "data-key": label }, h("dt", {}, label), h("dd", {}, value));
  const lastRun = last && [
    moment(last.started_at),
    `, ${statusOf(last)} in ${duration(last.seconds)}`,
    h("small", {}, last.reason),
  ];
  return h(
    "section",
    { class: "schedule card", "data-key": name, "aria-label": name },
    h(
      "header",
      {},
      h(
        "div",
        {},
        h("h2", {}, h("a", { class: "name", href: address("schedules", name) }, name), " ", light(schedule)),
        h("small", {}, whenOf(schedule, status)),
      ),
      h("div", { class: "actions" }, isAdmin() && actions(schedule, edit)),
    ),
    h(
      "div",
      { class: "stack padded" },
      stepChain(schedule),
      h(
        "dl",
        { class: "columns" },
        fact("Next run", nextRun(schedule)),
        fact("Last run", job ? progressBar(cancelButton(job), job.runs[0]) : (lastRun ?? "never")),
        probe &&
          fact(
            "Probe",
            badge(probe.state, probe.silent_since ? "no answer" : probe.state),
            probe.checked_at && [" checked ", moment(probe.checked_at)],
            h("small", {}, probe.value ? h("code", {}, probe.value) : "no value yet"),
          ),
      ),
      schedule.error && notice("failed", "It cannot run with the present config", schedule.error),
      fault && notice("failed", probe?.silent_since ? "The probe hangs" : "The probe failed", fault),
      last && last.status !== "success" && lastTrouble(last),
    ),
  );
}

/**
 * @param {Schedule} schedule
 * @param {(name: string) => void} edit
 */
function actions(schedule, edit) {
  const { name, paused } = schedule;
  /** @type {(label: Child, key: string, act: () => unknown) => Child} */
  const own = (label, key, act) => action(label, `${key} ${name}`, () => Promise.resolve(act()).then(refreshNow));
  const test = async () => {
    /** @type {ProbeReport} */
    const report = await call("POST", "/probes/test", { schedule: name });
    toast(probeReport(report), report.warnings.length > 0);
  };
  const remove = () =>
    confirm({
      title: `Delete ${name}?`,
      text: h("p", {}, "Its flows and their rows stay as they are."),
      action: "Delete the schedule",
      submit: () => send("DELETE", schedulePath(name)).then(refreshNow),
    });
  return [
    own([icon("play"), "Run now"], "run", () => startJob({ command: "schedule", name })),
    own(paused ? "Resume" : [icon("pause"), "Pause"], "pause", () =>
      send("POST", `${schedulePath(name)}/${paused ? "resume" : "pause"}`),
    ),
    schedule.probe && own("Test probe", "test", test),
    !schedule.in_file && [
      button([icon("edit"), "Edit"], () => edit(name)),
      own("Delete", "delete", remove),
    ],
  ];
}
