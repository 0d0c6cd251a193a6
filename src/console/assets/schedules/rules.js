// What a probe can watch, and where each rule applies.

/** @import {Source} from "../types.js" */

/**
 * @typedef {object} Rule
 * @property {string} value
 * @property {string} label
 * @property {string} hint
 * @property {("table" | "column" | "query")[]} takes
 * @property {string} [dialect] The only one that has it.
 * @property {(table: string, column: string) => string} [sql] Its query, without the source's quoting.
 */

/** @type {Rule[]} */
export const RULES = [
  {
    value: "count_max",
    label: "Row count and newest value",
    hint: "Sees inserts, updates and deletes",
    takes: ["table", "column"],
    sql: (table, column) => `SELECT COUNT(*), MAX(${column}) FROM ${table}`,
  },
  {
    value: "count",
    label: "Row count",
    hint: "Sees inserts and deletes, not updates",
    takes: ["table"],
    sql: (table) => `SELECT COUNT(*) FROM ${table}`,
  },
  {
    value: "max",
    label: "Newest value",
    hint: "Sees inserts and updates, not deletes",
    takes: ["table", "column"],
    sql: (table, column) => `SELECT MAX(${column}) FROM ${table}`,
  },
  { value: "query", label: "My own query", hint: "One SELECT that gives one row", takes: ["query"] },
  {
    value: "pg_counters",
    label: "PostgreSQL's counters",
    hint: "Sees any write without reading the table",
    takes: ["table"],
    dialect: "postgres",
  },
  {
    value: "change_tracking",
    label: "SQL Server's change tracking",
    hint: "Sees a write to any tracked table",
    takes: [],
    dialect: "sqlserver",
  },
];

/** @type {Rule} The only one for a folder. */
export const FILES_RULE = {
  value: "files",
  label: "Its files",
  hint: "Sees those of this schedule's flows come, go and change",
  takes: [],
};

/** @type {Record<string, string | undefined>} */
const PRODUCTS = {
  postgres: "PostgreSQL",
  sqlserver: "SQL Server",
  mysql: "MySQL or MariaDB",
  sqlite: "SQLite",
  oracle: "Oracle",
  firebird: "Firebird",
  informix: "Informix",
  iris: "IRIS",
};

/**
 * Why the rule cannot watch this source. While its database is unknown, none is refused.
 * @param {Rule} rule
 * @param {Source | undefined} source
 */
export function refusalOf({ dialect }, source) {
  if (!dialect || !source?.dialect || source.dialect === dialect) return false;
  return `Only on ${PRODUCTS[dialect]}, and ${source.name} is ${PRODUCTS[source.dialect] ?? "another database"}`;
}
