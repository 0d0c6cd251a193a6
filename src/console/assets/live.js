// Keeps asking for the status, and tells those who listen.

import { ApiError, call, noAnswer } from "./api.js";

/** @import {Status} from "./types.js" */
/** @typedef {(status: Status | undefined, error?: unknown) => void} Listener */

const IDLE_MS = 2000;
const BUSY_MS = 500;
/** A suspended server refuses nothing, so only its silence tells. */
const PATIENCE_MS = 4000;
/** A connection that died unnoticed is then given up for a new one. */
const GIVE_UP_MS = 120000;

/** @type {Set<Listener>} */
const listeners = new Set();
let wake = () => {};
let wanted = false;

/**
 * @param {Listener} listener
 * @returns {() => void} Stops listening.
 */
export function listen(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function refreshNow() {
  wanted = true;
  wake();
}

/** @type {Listener} */
function tell(status, error) {
  for (const listener of listeners) queueMicrotask(() => listener(status, error));
}

export async function keepLive() {
  document.addEventListener("visibilitychange", refreshNow);
  let took = 0;
  for (;;) {
    const began = performance.now();
    wanted = false;
    /** @type {Status | undefined} */
    let status;
    // A server that was slow last time gets longer.
    const overdue = setTimeout(() => tell(undefined, noAnswer()), PATIENCE_MS + Math.min(2 * took, 15000));
    try {
      // With the caller each time, since another tab may log in as someone else.
      status = await call("GET", "/status?all=true", undefined, AbortSignal.timeout(GIVE_UP_MS));
      tell(status);
    } catch (error) {
      tell(undefined, error instanceof ApiError ? error : noAnswer());
    }
    clearTimeout(overdue);
    took = performance.now() - began;
    if (wanted) continue;
    // Counting the rows of a large warehouse takes time, and an open console must not keep it busy.
    const pause = Math.max(status?.jobs.length ? BUSY_MS : IDLE_MS, Math.min(3 * took, 15000));
    await new Promise((resolve) => {
      wake = () => resolve(undefined);
      if (!document.hidden) setTimeout(resolve, pause);
    });
  }
}

/**
 * Differs between two statuses if a run began or ended between them.
 * @param {Status} status
 */
export function runsSeen(status) {
  return status.flows.map(({ flow, last_run }) => `${flow} ${last_run?.run} ${last_run?.status}`).join();
}
