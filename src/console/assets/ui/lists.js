// A list of names in one field, with commas between.

/** @typedef {string | string[] | undefined} Names */

/** @param {Names} names */
export const listText = (names) => [names ?? []].flat().join(", ");

/**
 * @param {string} text
 * @param {Names} [old] It stands while its text does, since a name may have a comma of its own.
 */
export function listOf(text, old) {
  return text === listText(old) ? old : text.split(",").flatMap((name) => name.trim() || []);
}
