// One step of a schedule's form: its draft, its fields, and what it is saved as.

import { defaultPeriod, modesOf } from "../flows/modes.js";
import { h } from "../ui/dom.js";
import { checkbox, field, input, row, select } from "../ui/fields.js";
import { listOf, listText } from "../ui/lists.js";
import { periodDraft, periodFields, periodOf } from "../ui/period.js";

/** @import {Child, Flow, Step} from "../types.js" */

const KINDS = /** @type {const} */ (["flow", "together", "check", "publish", "export", "backup", "purge"]);

let made = 0;

/**
 * @param {string | Step} written
 * @param {Flow[]} flows
 */
export function stepEditor(written, flows) {
  const old = typeof written === "string" ? { flow: written } : written;
  const kind = KINDS.find((each) => old[each] !== undefined);
  const period = periodDraft(old);
  const draft = {
    /** What the step names: flows, checks, lakes, a folder or an age. */
    subject: kind ? listText(old[kind]) : "",
    mode: old.mode ?? (period.kind ? "window" : ""),
    repair: old.repair ?? false,
    format: old.format ?? "parquet",
    keep: `${old.keep ?? ""}`,
    goesOn: old.continue_on_error ?? false,
  };
  const flowOf = () => flows.find(({ flow }) => flow === draft.subject);

  /** @returns {string | Step} */
  function value() {
    const { subject, mode, format, keep } = draft;
    const continue_on_error = draft.goesOn || undefined;
    if (kind === "flow" && !mode && !continue_on_error) return subject;
    const task = {
      mode: mode || undefined,
      ...(defaultPeriod(mode, flowOf()) ? periodOf(period) : {}),
      repair: (mode === "verify" && draft.repair) || undefined,
    };
    const steps = {
      flow: { flow: subject, ...task },
      together: { together: listOf(subject, old.together), ...task },
      check: { check: listOf(subject, old.check) },
      publish: { publish: listOf(subject, old.publish) },
      export: { export: subject, format },
      backup: { backup: subject, keep: keep ? Number(keep) : undefined },
      purge: { purge: subject },
    };
    return { ...(kind ? steps[kind] : old), continue_on_error };
  }

  /** @param {Child} subject */
  function taskFields(subject) {
    const none = defaultPeriod(draft.mode, flowOf());
    return [
      row(subject, field("Mode", select(draft, "mode", modesOf(flowOf())))),
      none && row(periodFields(period, none)),
      draft.mode === "verify" && checkbox("Repair the differences", draft, "repair"),
    ];
  }

  /** @type {(label: string, hint?: string) => Child} */
  const text = (label, hint) => field(label, input(draft, "subject", { required: true, "data-path": kind }), hint);
  const fields = {
    flow() {
      const names = new Set([...flows.flatMap(({ mirror }) => mirror ?? []), ...flows.map(({ flow }) => flow)]);
      const choice = select(draft, "subject", [...names]);
      choice.dataset.path = kind;
      return taskFields(field("Flow", choice));
    },
    together: () => taskFields(text("Flows to read together", "With commas between")),
    check: () => text("Checks", "Names or globs, with commas between"),
    publish: () => text("Publish to lakes", "With commas between"),
    export: () => row(text("Export to folder"), field("Format", select(draft, "format", ["parquet", "duckdb"]))),
    backup: () =>
      row(
        text("Back up to folder"),
        field("Keep", input(draft, "keep", { type: "number", min: 1 }), "Empty keeps all"),
      ),
    purge: () => text("Purge soft-deleted rows older than", "Such as 90d. They go for good, in every keyed flow."),
  };

  return {
    id: ++made,
    value,
    flow: flowOf,
    render: () => [
      // A kind that is newer than this form is kept as it was written.
      kind ? fields[kind]() : h("code", {}, JSON.stringify(old)),
      checkbox("Go on if this step fails or is held", draft, "goesOn"),
    ],
  };
}
