// One run: what it did, and what can be done about it.

import { ApiError, call } from "../api.js";
import { startJob } from "../jobs.js";
import { progressOfRun } from "../progress.js";
import { address } from "../router.js";
import { isAdmin } from "../session.js";
import { action } from "../ui/action.js";
import { confirm } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { periodWords } from "../ui/period.js";
import { table } from "../ui/table.js";
import { badge, button, facts, missing, notice, pageHead, tiles } from "../ui/widgets.js";
import { absolute, count, duration, loggedName, number, statusOf } from "../ui/words.js";
import { askToForce } from "./force.js";

/** @import {Flow, Lake, Place, RunDetail, View} from "../types.js" */

/** @type {Record<string, string>} */
const HEADLINES = {
  held: "A guard held this run, and nothing was changed",
  failed: "This run failed",
  cancelled: "This run was cancelled",
  partial: "This run ended with something left over",
};

/**
 * @param {Place} place
 * @returns {View}
 */
export function runView({ item = "" }) {
  const element = h("div", { class: "stack" });
  return {
    element,
    async refresh({ flows, jobs, lakes }) {
      /** @type {RunDetail | undefined} */
      const run = await call("GET", `/runs/${encodeURIComponent(item)}`).catch((error) => {
        if (!(error instanceof ApiError && [400, 404].includes(error.status))) throw error;
      });
      if (!run) return patch(element, missing("run", item, address("runs")));
      const flow = flows.find((each) => each.flow === run.flow && each.configured);
      const isPublish = run.mode === "publish";
      const subject = isPublish ? lakes?.find(({ lake }) => loggedName(lake) === run.flow) : flow;
      const latest = subject?.last_run;
      const progress = progressOfRun(jobs, run);
      return patch(
        element,
        pageHead(
          `Run ${run.run}: ${run.flow}`,
          [badge(statusOf(run)), ` ${run.mode}`, run.dry_run && ", dry run: these counts are what would have been"],
          isPublish
            ? h("a", { href: address("runs", undefined, { flow: run.flow }) }, "All publishes to this lake")
            : h("a", { href: address("flows", flow?.flow ?? run.flow) }, `Open ${run.flow}`),
          isAdmin() && canBeUndone(run, flow) && button([icon("undo"), "Undo"], () => askToUndo(run)),
        ),
        progress && h("div", { class: "padded card" }, progress),
        sequel(run),
        message(run, subject),
        run.warnings.map((warning) => notice("partial", "Warning", warning)),
        isPublish ? tiles([["Rows in the tables that changed", number(run.read)]]) : counts(run),
        facts([
          ["Period", run.job.period && (periodWords(run.period ?? run.job.period) || "the flow's own window")],
          ["Misread columns", run.misread?.join(", ")],
          ["Unchecked columns", run.unchecked?.join(", ")],
          ["Reason", run.reason],
          ["Started by", run.started_by],
          ["Schedule", run.schedule && h("a", { href: address("schedules", run.schedule) }, run.schedule)],
          ["Started", absolute(run.started_at)],
          ["Took", run.status !== "running" && duration(run.seconds)],
          [
            isPublish ? "Latest publish" : "Latest run of this flow",
            latest && latest.run > run.run && [runLink(latest.run), " ", badge(statusOf(latest))],
          ],
        ]),
        !isPublish && rejects(run),
      );
    },
  };
}

/** @param {number} run */
const runLink = (run) => h("a", { href: address("runs", run) }, `Run ${run}`);

/** @param {RunDetail} run */
function sequel({ settled, superseded_by: retry, undone_by: undo }) {
  return [
    undo !== null && notice("success", "Undone", [runLink(undo), " has restored the rows that this run soft-deleted."]),
    settled && notice("success", "Settled", "A later run has done this run's work, so there is nothing left to do."),
    retry !== null &&
      notice("held", "Tried again, and not settled yet", [runLink(retry), " has the problem as it stands."]),
  ];
}

/**
 * How it ended, with what to do while that still matters.
 * @param {RunDetail} run
 * @param {Flow | Lake | undefined} subject
 */
function message(run, subject) {
  const [status, isPast] = [statusOf(run), run.settled || run.superseded_by];
  const isOpen = HEADLINES[status] && !run.settled && subject?.problems.some((problem) => problem.run === run.run);
  const actions = isOpen && isAdmin() && [
    action("Try again", `again ${run.run}`, () => startJob({ ...run.job, force: false })),
    run.forceable && button("Go ahead…", () => askToForce(run), { class: "danger" }),
  ];
  // A publish that is held for one table still sends the others.
  const headline = run.mode === "publish" && status === "held" ? "This publish was held" : HEADLINES[status];
  return run.message && notice(isPast ? "paused" : status, headline ?? "Message", run.message, actions);
}

/**
 * A keyless table's rows are removed rather than soft-deleted, and so are purged ones.
 * @param {RunDetail} run
 * @param {Flow | undefined} flow
 */
function canBeUndone(run, flow) {
  const committed = !run.dry_run && ["success", "partial"].includes(run.status);
  return committed && !run.undone_by && run.deleted > 0 && run.mode !== "purge" && Boolean(flow?.key.length);
}

/** @param {RunDetail} run */
function askToUndo(run) {
  confirm({
    title: `Undo run ${run.run}?`,
    text: h(
      "p",
      {},
      `The ${count(run.deleted, "row")} that it soft-deleted in ${run.flow} will be live again, unless a later run has touched them. `,
      "If the source still lacks them, the next sweep or full load soft-deletes them anew.",
    ),
    action: "Undo the run",
    submit: () => startJob({ command: "undo", run: run.run }),
  });
}

/** @param {RunDetail} run */
function counts(run) {
  const { read, extra, different, miscounted, inserted, updated, deleted, restored, rejected } = run;
  const all = { Read: read, Missing: run.missing, Extra: extra, Different: different, Miscounted: miscounted || null };
  const changes = { Inserted: inserted, Updated: updated, Deleted: deleted, Restored: restored, Rejected: rejected };
  return tiles(
    Object.entries({ ...all, ...changes }).flatMap(([label, amount]) =>
      typeof amount === "number" ? [/** @type {[string, string]} */ ([label, number(amount)])] : [],
    ),
  );
}

/** @param {RunDetail} run */
function rejects(run) {
  if (!run.rejects) return notice("held", "The rejected rows are unavailable", run.unavailable);
  if (run.rejects.length === 0) return undefined;
  const list = table(
    "Rejected rows",
    [
      { title: "Key", cell: (row) => row.key },
      { title: "Column", cell: (row) => row.column },
      { title: "Value", class: "prose", cell: (row) => h("code", {}, row.value) },
      { title: "Reason", class: "prose", cell: (row) => row.reason },
      { title: "Run", class: "numeric", cell: (row) => `${row.run}` },
    ],
    run.rejects,
  );
  const title = h("h2", {}, "Rejected rows ", h("small", {}, `of ${run.flow} as it stands now, up to 100`));
  return h("section", { class: "card" }, h("header", {}, title), list);
}
