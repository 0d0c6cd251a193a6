// The tables that are picked: each one's flow as suggested and edited, and saving them all.

import { call, send, sourcePath } from "../api.js";
import { startJob } from "../jobs.js";
import { refreshNow } from "../live.js";
import { address, go } from "../router.js";
import { h, patch } from "../ui/dom.js";
import { field, input } from "../ui/fields.js";
import { markMistake } from "../ui/mistakes.js";
import { request } from "../ui/request.js";
import { toastFailure } from "../ui/toast.js";
import { empty, failure } from "../ui/widgets.js";
import { count } from "../ui/words.js";
import { removeFlow } from "./added.js";
import { settingsEditor } from "./settings.js";
import { timingEditor } from "./timing.js";

/** @import {Status, Suggestion} from "../types.js" */

/**
 * @param {string} source
 * @param {Status} first
 * @param {AbortSignal} signal
 */
export function pickedTables(source, first, signal) {
  const element = h("form", { class: "stack", onsubmit, oninput: redraw, onchange: redraw });
  const timing = timingEditor(source, first.schedules);
  /** @type {Map<string, ReturnType<typeof pick>>} */
  let picks = new Map();
  /** @type {Promise<unknown>} Each suggestion takes a connection to the source, so they take turns. */
  let turn = Promise.resolve();
  let isSaving = false;

  /** @param {string} table */
  function pick(table) {
    const suggest = async () => {
      /** @type {Suggestion} */
      const found = await call("GET", `${sourcePath(source)}/tables/${encodeURIComponent(table)}`, undefined, signal);
      const columns = found.columns.map(({ name }) => name);
      return { name: found.name, columns, settings: settingsEditor(found.definition, columns) };
    };
    const inTurn = () => {
      const own = turn.then(suggest);
      turn = own.catch(() => {});
      return own;
    };
    return request(inTurn, redraw);
  }

  const flows = () =>
    [...picks.values()].flatMap(({ value }) =>
      value ? { name: value.name.trim(), definition: value.settings.value() } : [],
    );

  /** @returns {void} */
  function redraw() {
    const cards = [...picks].map(([table, { value, show }]) =>
      h(
        "section",
        { class: "pick card", "data-key": table, "aria-label": table },
        h("header", {}, h("h2", {}, table), value && h("small", {}, count(value.columns.length, "column"))),
        show("Looking for its key…", (own) => {
          const name = field("Name", input(own, "name", { required: true }), "Of the flow and its table");
          return h("div", { class: "stack padded" }, own.settings.render(redraw, name));
        }),
      ),
    );
    if (cards.length === 0) {
      const advice = "Each gets a suggested key and load, which you can change before you save.";
      return patch(element, h("div", { class: "card" }, empty("Pick the tables to load", advice)));
    }
    const isIdle = isSaving || flows().length < picks.size;
    const label = `Save and load ${count(picks.size, "table")}`;
    const save = h("div", {}, h("button", { class: "primary", "aria-disabled": isIdle && "true" }, label));
    return patch(element, cards, h("section", { class: "card stack padded" }, timing.render(flows()), save));
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const wanted = flows();
    const editors = [...picks.values()].map(({ value }) => value?.settings);
    if (isSaving || wanted.length < picks.size) return;
    isSaving = true;
    redraw();
    /** @type {string[]} */
    const saved = [];
    try {
      for (const [index, flow] of wanted.entries()) {
        await editors[index]?.check();
        await send("POST", "/flows", flow);
        saved.push(flow.name);
      }
      await timing.save(wanted);
    } catch (error) {
      // All or none, so that the form can be sent again as it stands.
      for (const name of saved) await removeFlow(name).catch(() => {});
      isSaving = false;
      redraw();
      refuse(/** @type {HTMLElement} */ (element.children[saved.length]), error);
      return;
    }
    if (timing.loadsNow()) refreshNow();
    else await startJob({ command: "run", flows: saved }).catch(toastFailure);
    if (!signal.aborted) go(saved.length > 1 ? address("flows", undefined, { source }) : address("flows", saved[0]));
  }

  return {
    element,
    /** @param {string[]} tables */
    show(tables) {
      if (element.hasChildNodes() && `${tables}` === `${[...picks.keys()]}`) return;
      picks = new Map(tables.map((table) => [table, picks.get(table) ?? pick(table)]));
      redraw();
    },
  };
}

/**
 * @param {HTMLElement} card
 * @param {unknown} error
 */
function refuse(card, error) {
  if (markMistake(card, error)) return;
  card.appendChild(h("div", { class: "padded refusal" }, failure(error))).scrollIntoView({ block: "nearest" });
}
