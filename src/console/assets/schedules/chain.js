// A schedule's steps in a row, each with its period and flags.

import { h } from "../ui/dom.js";
import { periodWords } from "../ui/period.js";

/** @import {Schedule, Step} from "../types.js" */

/**
 * @param {string | Step | undefined} step
 * @param {boolean} allGoOn That is then said once, after the steps.
 */
function flagsOf(step, allGoOn) {
  if (typeof step !== "object") return [];
  return [
    periodWords(step),
    step.repair && "repairs",
    step.format && `as ${step.format}`,
    step.keep !== undefined && `keeps ${step.keep}`,
    step.continue_on_error && !allGoOn && "goes on if it fails",
  ];
}

/** @param {Schedule} schedule */
export function stepChain({ steps, definition, last_run: last, running }) {
  const written = [definition.steps].flat();
  const allGoOn = written.length > 1 && written.every((step) => typeof step === "object" && step.continue_on_error);
  // What was skipped is always the end of the list, unless the steps have changed since.
  const skipped = running ? [] : (last?.skipped ?? []);
  const first = steps.length - skipped.length;
  const items = steps.map((words, index) => {
    const isSkipped = skipped[index - first] === words;
    const flags = [...flagsOf(written[index], allGoOn), isSkipped && "skipped"].filter(Boolean).join(" · ");
    return h("li", { class: isSkipped && "skipped" }, h("span", {}, words, flags && [" ", h("small", {}, flags)]));
  });
  const chain = h("ol", { class: "chain", "aria-label": "Steps" }, items);
  return [chain, allGoOn && h("small", {}, "If a step fails, the next still runs.")];
}
