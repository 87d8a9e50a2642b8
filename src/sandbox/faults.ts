import type { Call, CallMatch, Fault, StandInOptions } from "./stand-in.ts";

const keptCalls = 10_000;

/** The state of a rate limit, once a call has been counted or turned away. */
export interface Allowance {
  allowed: boolean;
  remaining: number;
  resetAfterMs: number;
}

/** What a stand-in was asked, the faults that await the bot, and the clock that its limits go by. */
export class CallLog {
  readonly calls: Call[] = [];
  readonly #aliases: Record<string, string[]>;
  readonly #rateLimits: boolean;
  readonly #injected: { names: string[]; fault: Fault; times: number }[] = [];
  readonly #windows = new Map<string, { endsAt: number; used: number }>();
  #aheadMs = 0;

  /** `aliases` gives the call names behind `post`, `edit` and the like. */
  constructor(aliases: Record<string, string[]>, options: StandInOptions = {}) {
    this.#aliases = aliases;
    this.#rateLimits = options.rateLimits ?? true;
  }

  now(): number {
    return Date.now() + this.#aheadMs;
  }

  advanceClock(ms: number): void {
    this.#aheadMs += ms;
  }

  inject(match: CallMatch, fault: Fault, times = 1): void {
    if (times > 0) this.#injected.push({ names: this.#aliases[match] ?? [match], fault, times });
  }

  /** Logs a call and gives the fault to answer it with, if one is due. The caller sets `call.error`. */
  record(name: string, body: Record<string, unknown>): { call: Call; fault?: Fault } {
    const call: Call = { name, body };
    if (this.calls.push(call) > keptCalls) this.calls.shift();

    const due = this.#injected.find(({ names }) => names.includes(name));
    if (!due) return { call };
    due.times -= 1;
    if (due.times === 0) this.#injected.splice(this.#injected.indexOf(due), 1);
    call.injected = true;
    return { call, fault: due.fault };
  }

  /** Counts a call against a bucket of `limit` calls a window. With rate limits off, the bucket never runs low. */
  spend(bucket: string, limit: number, windowMs: number): Allowance {
    if (!this.#rateLimits) return { allowed: true, remaining: limit, resetAfterMs: 0 };
    const now = this.now();
    for (const [key, { endsAt }] of this.#windows) if (endsAt <= now) this.#windows.delete(key);

    const window = this.#windows.get(bucket) ?? { endsAt: now + windowMs, used: 0 };
    this.#windows.set(bucket, window);
    const allowed = window.used < limit;
    if (allowed) window.used += 1;
    return { allowed, remaining: limit - window.used, resetAfterMs: window.endsAt - now };
  }
}
