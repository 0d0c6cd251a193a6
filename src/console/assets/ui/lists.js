// Lists in one field: names with commas between, or a `name: value` on each line.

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

/** @param {Record<string, string>} pairs */
export const pairsText = (pairs = {}) =>
  Object.entries(pairs)
    .map(([name, value]) => `${name}: ${value}`)
    .join("\n");

/**
 * @param {string} text
 * @param {Record<string, string>} [old] It stands while its text does, since a name may have a colon of its own.
 */
export function pairsOf(text, old) {
  if (text === pairsText(old)) return old;
  const lines = text.split("\n").flatMap((line) => (line.trim() ? [line.split(":")] : []));
  return Object.fromEntries(lines.map(([name, ...value]) => [name.trim(), value.join(":").trim()]));
}
