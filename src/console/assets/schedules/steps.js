// The ordered steps of a schedule's form.

import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { button, iconButton } from "../ui/widgets.js";
import { stepEditor } from "./step.js";

/** @import {Check, Flow, Lake, Step} from "../types.js" */

/**
 * @param {(string | Step)[]} written
 * @param {Flow[]} flows
 * @param {Check[]} checks
 * @param {Lake[]} lakes
 */
export function stepsEditor(written, flows, checks, lakes = []) {
  const steps = written.map((step) => stepEditor(step, flows));

  return {
    value: () => steps.map((step) => step.value()),

    /** @param {() => void} redraw */
    render(redraw) {
      /** @param {() => unknown} change */
      const doing = (change) => () => {
        change();
        redraw();
      };
      const items = steps.map((step, index) => {
        const label = `step ${index + 1}`;
        /** @param {number} by */
        const move = (by) => doing(() => steps.splice(index + by, 0, ...steps.splice(index, 1)));
        return h(
          "li",
          { "data-key": step.id, "data-path": `steps[${index + 1}]`, "aria-label": `Step ${index + 1}` },
          h("div", { class: "stack" }, step.render()),
          h(
            "div",
            { class: "order" },
            iconButton("up", `Move ${label} up`, move(-1), index === 0),
            iconButton("down", `Move ${label} down`, move(1), index === steps.length - 1),
            iconButton(
              "close",
              `Remove ${label}`,
              doing(() => steps.splice(index, 1)),
            ),
          ),
        );
      });
      const unused = flows.find((flow) => !steps.some((step) => step.flow() === flow)) ?? flows.at(0);
      /** @type {[label: string, step: string | Step | undefined][]} */
      const offers = [
        ["a flow", unused?.flow],
        ["a group", flows.length > 1 ? { together: [] } : undefined],
        ["a check", checks.length ? { check: [checks[0].check] } : undefined],
        ["a publish", lakes.length ? { publish: [lakes[0].lake] } : undefined],
        ["an export", { export: "exports/latest" }],
        ["a backup", { backup: "backups", keep: 7 }],
        ["a purge", { purge: "90d" }],
      ];
      const adders = offers.map(([label, step]) => {
        const add = doing(() => step && steps.push(stepEditor(step, flows)));
        return step && button([icon("add"), `Add ${label}`], add);
      });
      return [h("ol", { class: "steps" }, items), h("div", { class: "actions" }, adders)];
    },
  };
}
