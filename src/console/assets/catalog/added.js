// The section of an added flow's page that shows it as YAML, edits it and removes it.

import { call, flowPath, send } from "../api.js";
import { refreshNow } from "../live.js";
import { address, go } from "../router.js";
import { isAdmin } from "../session.js";
import { addressedForm } from "../ui/addressed.js";
import { confirm, openForm } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { button, notice } from "../ui/widgets.js";
import { settingsEditor } from "./settings.js";
import { schedulesWithout, unschedule } from "./timing.js";

/** @import {AddedFlow, FlowSection, Layout, Place, Status} from "../types.js" */

/**
 * @param {Place} place
 * @returns {FlowSection}
 */
export function addedFlow(place) {
  const editing = addressedForm(place, "edit");
  const element = h("div", { class: "stack" });
  return {
    element,
    async refresh({ flow }, status) {
      /** @type {AddedFlow[]} */
      const all = isAdmin() ? await call("GET", "/flows") : [];
      const added = all.find(({ name }) => name === flow);
      patch(element, added && card(added, status, () => editing.open("flow")));
      await editing.follow(async () => added && openEditor(added));
    },
  };
}

/**
 * @param {AddedFlow} added
 * @param {Status} status
 * @param {() => void} edit
 */
function card({ name, yaml, error }, status, edit) {
  const actions = [button([icon("edit"), "Edit"], edit), button("Remove", () => askToRemove(name, status))];
  return h(
    "section",
    { class: "added card" },
    h("header", {}, h("h2", {}, "Added in the console"), h("div", { class: "actions" }, actions)),
    h(
      "div",
      { class: "stack padded" },
      error && notice("failed", "It cannot run with the present config", error),
      h("pre", { class: "panel", tabindex: 0, role: "region", "aria-label": "As YAML" }, yaml),
      h("small", {}, `To keep it in the file instead, paste this under "flows" in ${status.config.path}.`),
    ),
  );
}

/** @param {AddedFlow} added */
async function openEditor({ name, definition }) {
  /** @type {Layout | undefined} None before its first load. */
  const layout = await call("GET", `${flowPath(name)}/columns`).catch(() => undefined);
  const settings = settingsEditor(definition, layout?.columns.map((column) => column.name) ?? []);
  return openForm({
    title: `Edit ${name}`,
    action: "Save",
    render: settings.render,
    async submit() {
      await settings.check();
      await send("PUT", flowPath(name), settings.value());
      refreshNow();
    },
  });
}

/** @param {string} name */
export async function removeFlow(name) {
  await unschedule(name);
  await send("DELETE", flowPath(name));
}

/**
 * @param {string} name
 * @param {Status} status
 */
function askToRemove(name, { schedules, flows }) {
  const effects = schedulesWithout(schedules, name).map((schedule) =>
    schedule.definition.steps.length
      ? `The schedule ${schedule.name} goes on without it.`
      : `The schedule ${schedule.name} has no other step, and is deleted.`,
  );
  const isLoaded = flows.some(({ flow, loaded_at }) => flow === name && loaded_at);
  confirm({
    title: `Remove ${name}?`,
    text: ["Its rows stay in the warehouse until they are purged.", ...effects].map((text) => h("p", {}, text)),
    action: "Remove the flow",
    async submit() {
      await removeFlow(name);
      refreshNow();
      if (!isLoaded) go(address("flows"), { replace: true });
    },
  });
}
