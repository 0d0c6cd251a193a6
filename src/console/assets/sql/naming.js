// Saving and renaming queries. Neither overwrites what the user has not seen.

import { ApiError, call, savedPath } from "../api.js";
import { KEEP_OPEN, openForm } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, input } from "../ui/fields.js";
import { notice } from "../ui/widgets.js";

/** @import {QueryContent, SavedQuery} from "../types.js" */

/**
 * @typedef {object} Naming
 * @property {string} title
 * @property {string} action
 * @property {SavedQuery} [own] The query as it was opened.
 * @property {(name: string, overwrite: QueryContent | false) => Promise<unknown>} store
 */

/** @param {Naming} naming */
function askForName({ title, action, own, store }) {
  const draft = { name: own?.name ?? "" };
  /** @type {SavedQuery | undefined} */
  let found;
  const clash = () => (found?.name === draft.name.trim() ? found : undefined);
  openForm({
    title,
    action: () => (clash() ? "Replace it" : action),
    render() {
      const other = clash();
      const why = other?.name === own?.name ? "has changed since you opened it" : "exists already";
      return [
        field("Name", input(draft, "name", { required: true, pattern: ".*[^. ].*" }), "Its title on the dashboard"),
        other &&
          h("div", { role: "alert" }, notice("held", `${other.name} ${why}. Replace it?`, h("pre", {}, other.sql))),
      ];
    },
    async submit() {
      const name = draft.name.trim();
      const seen = clash() ?? (name === own?.name ? own : undefined);
      try {
        return await store(name, seen ? { sql: seen.sql, chart: seen.chart } : false);
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 409)) throw error;
        /** @type {SavedQuery[]} */
        const all = await call("GET", "/saved-queries");
        found = all.find((each) => each.name === name);
        return KEEP_OPEN;
      }
    },
  });
}

/**
 * @param {QueryContent} content
 * @param {SavedQuery | undefined} own
 * @param {(saved: SavedQuery) => unknown} done
 */
export function askToSave(content, own, done) {
  /** @type {Naming["store"]} */
  const store = async (name, overwrite) => done(await call("PUT", savedPath(name), { ...content, overwrite }));
  askForName({ title: "Save the query", action: "Save", own, store });
}

/**
 * @param {SavedQuery} own
 * @param {(saved: SavedQuery) => unknown} done
 */
export function askToRename(own, done) {
  /** @type {Naming["store"]} */
  const store = async (name, overwrite) => done(await call("PATCH", savedPath(own.name), { name, overwrite }));
  askForName({ title: `Rename ${own.name}`, action: "Rename", own, store });
}
