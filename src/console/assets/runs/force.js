// Asks before a held run goes ahead.

import { startJob } from "../jobs.js";
import { confirm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { notice } from "../ui/widgets.js";

/** @param {Pick<import("../types.js").Run, "run" | "message" | "job">} held */
export function askToForce({ run, message, job }) {
  const isPublish = job.command === "publish";
  const effect = isPublish
    ? "This warehouse takes the site's name, and its rows replace all that the lake has of that site. " +
      "Any other warehouse of that name is held from then on."
    : "The source is read again with this guard off. The rows that are missing then will leave, however many.";
  const group = `Its whole group runs again, with the guard off for each: ${job.flows?.join(", ")}.`;
  confirm({
    title: `Go ahead with run ${run}?`,
    text: [notice("held", "What it found", message), h("p", {}, effect), job.together && h("p", {}, group)],
    action: isPublish ? "Replace the site's rows" : "They really are gone",
    submit: () => startJob({ ...job, force: true }),
  });
}
