// Calls to the JSON API.

export class ApiError extends Error {
  /**
   * @param {number} status 0 if nothing answered.
   * @param {string} message
   * @param {{hints?: string[], field?: string, line?: number}} details `field` and `line` say where the mistake is.
   */
  constructor(status, message, { hints = [], field, line } = {}) {
    super(message);
    this.status = status;
    this.hints = hints;
    this.field = field;
    this.line = line;
  }
}

export const noAnswer = () =>
  new ApiError(0, "mirrorpond does not answer", { hints: ["see that `mirrorpond serve` is running"] });

/**
 * Gives the response if it is a success, and else throws.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @param {AbortSignal} [signal]
 */
export async function send(method, path, body, signal) {
  const request = { method, signal, headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/v1${path}`, request).catch((error) => {
    if (signal?.aborted) throw error;
    throw noAnswer();
  });
  if (response.ok) return response;
  // A proxy's error page is not JSON.
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, error?.message ?? `the server answered ${response.status}`, error);
}

/**
 * @template T
 * @param {Parameters<typeof send>} request
 * @returns {Promise<T>}
 */
export async function call(...request) {
  return (await send(...request)).json();
}

/**
 * Newest first.
 * @param {{flow?: string, limit: number, before?: number}} filter
 * @returns {Promise<import("./types.js").Run[]>}
 */
export function listRuns(filter) {
  const given = Object.entries(filter).filter(([, value]) => value);
  return call("GET", `/runs?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`);
}

/**
 * @param {string} sql
 * @param {AbortSignal} signal Cancels the query.
 * @returns {Promise<import("./types.js").Result>}
 */
export const query = (sql, signal) => call("POST", "/query", { sql }, signal);

/** @param {string} name */
export const flowPath = (name) => `/flows/${encodeURIComponent(name)}`;

/** @param {string} name */
export const sourcePath = (name) => `/sources/${encodeURIComponent(name)}`;

/** @param {string} name */
export const checkPath = (name) => `/checks/${encodeURIComponent(name)}`;

/** @param {string} name */
export const schedulePath = (name) => `/schedules/${encodeURIComponent(name)}`;

/** @param {string} name */
export const savedPath = (name) => `/saved-queries/${encodeURIComponent(name)}`;
