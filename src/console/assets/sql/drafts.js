// What was typed at each address of the SQL page. It lasts as long as the tab.

/** @import {QueryContent, SavedQuery} from "../types.js" */
/** @typedef {QueryContent & {base?: SavedQuery}} Draft `base` is the saved query that it began as. */

/** @param {string | undefined} name */
const keyOf = (name) => `query ${name ?? ""}`;

/**
 * @param {string | undefined} name Of the saved query.
 * @param {Draft} [draft] None forgets it.
 */
export function keepDraft(name, draft) {
  const isEdited = draft && draft.sql !== (draft.base?.sql ?? "");
  if (isEdited) sessionStorage.setItem(keyOf(name), JSON.stringify(draft));
  else sessionStorage.removeItem(keyOf(name));
}

/**
 * @param {string | undefined} name
 * @returns {Draft | null}
 */
export const keptDraft = (name) => JSON.parse(sessionStorage.getItem(keyOf(name)) ?? "null");
