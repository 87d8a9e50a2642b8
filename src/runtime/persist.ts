import { setTimeout as sleep } from "node:timers/promises";
import { PlatformError } from "../chat/platform.ts";

const firstWaitMs = 250;
const longestWaitMs = 30_000;

export function isTransient(error: unknown): error is PlatformError {
  return error instanceof PlatformError && (error.failure === "rate-limited" || error.failure === "unavailable");
}

/** Waits out rate limits and outages, for as long as they last or until the signal aborts. */
export async function persist<T>(call: () => Promise<T>, signal: AbortSignal, tries = Infinity): Promise<T> {
  for (let tried = 1; ; tried++) {
    signal.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      if (!isTransient(error) || tried >= tries) throw error;
      const backoffMs = Math.min(longestWaitMs, firstWaitMs * 2 ** (tried - 1));
      await sleep(Math.max(error.retryAfterMs, backoffMs * (0.5 + Math.random() / 2)), undefined, { signal });
    }
  }
}
