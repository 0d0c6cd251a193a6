// Numbers, times and runs in words.

/** @type {[number, string][]} */
const UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "min"],
  [1, "s"],
];

// Making one takes far longer than using it.
const NUMBERS = new Intl.NumberFormat("en");
const TIMES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

/** @param {number | null} value */
export const number = (value) => (value === null ? "–" : NUMBERS.format(value));

/**
 * @param {number} amount
 * @param {string} noun
 */
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  return seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}

/** @param {string} time */
export function relative(time) {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const unit = UNITS.find(([size]) => Math.abs(seconds) >= 2 * size);
  if (!unit) return "just now";
  const span = `${Math.floor(Math.abs(seconds) / unit[0])} ${unit[1]}`;
  return seconds > 0 ? `${span} ago` : `in ${span}`;
}

/**
 * In the browser's zone, which it names.
 * @param {string} time
 */
export const absolute = (time) => TIMES.format(new Date(time));

/**
 * The time of day, with the date unless that is today's.
 * @param {string} time
 */
export function clock(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "medium" });
}

/** @param {number} bytes */
export const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

/** @param {string} text A line of a message, in which backticks quote. */
export function sentence(text) {
  const quoted = text.replace(/`([^`]*)`/g, "“$1”");
  return quoted.charAt(0).toUpperCase() + quoted.slice(1) + (/[.?!]$/.test(quoted) ? "" : ".");
}

/**
 * Which part of DuckDB found a mistake is no help in mending it.
 * @param {string} message
 */
export const plain = (message) => message.replace(/^[A-Z][A-Za-z ]* Error: /, "");

/** @param {string} lake Its runs have this in the place of a flow's name. */
export const loggedName = (lake) => `lake:${lake}`;

/** @param {string} status Of what did not succeed. */
export const ending = (status) =>
  status === "failed" ? status : `${status === "partial" ? "ended" : "was"} ${status}`;

/**
 * The API calls a cancelled run failed.
 * @param {{status: string, cancelled: boolean}} run
 */
export const statusOf = ({ status, cancelled }) => (cancelled ? "cancelled" : status);

/**
 * The counts of a run that are not zero, each with its name.
 * @param {import("../types.js").Run} run
 * @returns {[string, number][]}
 */
function changesOf(run) {
  const { missing = 0, extra = 0, different = 0, inserted, updated, deleted, restored, rejected } = run;
  const [misread, miscounted] = [run.misread?.length ?? 0, run.miscounted ?? 0];
  const counts = { missing, extra, different, misread, miscounted, inserted, updated, deleted, restored, rejected };
  return Object.entries(counts).filter(([, amount]) => amount > 0);
}

/** @param {import("../types.js").Run} run */
export function outcome(run) {
  if (run.status === "running") return "under way";
  if (run.status === "failed" || run.status === "held") return plain(run.message ?? run.status).split("\n")[0];
  if (run.mode === "publish") return run.read ? `${count(run.read, "row")} in the tables that changed` : "no row sent";
  const changes = changesOf(run).map(([name, amount]) => `${number(amount)} ${name}`);
  const text = changes.join(", ") || (run.mode === "verify" ? "no differences" : "no changes");
  return run.dry_run ? `dry run: ${text}` : text;
}
