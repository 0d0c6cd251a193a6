// Rows that no configured flow loads.

import { address } from "../router.js";
import { h } from "../ui/dom.js";

/**
 * What will become of them.
 * @param {import("../types.js").Flow} leftover
 */
export function fateOf({ table, adopter }) {
  if (!adopter) return `Its rows stay in ${table} until they are purged.`;
  const link = h("a", { href: address("flows", undefined, { q: adopter }) }, adopter);
  return [`Its rows in ${table} may be adopted by `, link, " at its next run."];
}
