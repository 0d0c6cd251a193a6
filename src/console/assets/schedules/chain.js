// A schedule's steps in a row, each with its period and flags.

import { h } from "../ui/dom.js";
import { periodWords } from "../ui/period.js";

/** @import {Schedule, Step} from "../types.js" */

/** @param {string | Step | undefined} step */
function flagsOf(step) {
  if (typeof step !== "object") return [];
  return [
    periodWords(step),
    step.repair && "repairs",
    step.format && `as ${step.format}`,
    step.keep !== undefined && `keeps ${step.keep}`,
    step.continue_on_error && "goes on if it fails",
  ];
}

/** @param {Schedule} schedule */
export function stepChain({ steps, definition, last_run: last, running }) {
  const written = [definition.steps].flat();
  // What was skipped is always the end of the list, unless the steps have changed since.
  const skipped = running ? [] : (last?.skipped ?? []);
  const first = steps.length - skipped.length;
  const items = steps.map((words, index) => {
    const isSkipped = skipped[index - first] === words;
    const flags = [...flagsOf(written[index]), isSkipped && "skipped"].filter(Boolean).join(" · ");
    return h("li", { class: isSkipped && "skipped" }, h("span", {}, words, flags && [" ", h("small", {}, flags)]));
  });
  return h("ol", { class: "chain", "aria-label": "Steps" }, items);
}
