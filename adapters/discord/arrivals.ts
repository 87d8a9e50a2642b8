import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../src/agent/log.ts";

const patienceMs = 5 * 60_000;
const longestPauseMs = 5000;
const mostWaiting = 10_000;

interface Arrival {
  channel: string;
  id: string;
  deliver(): Promise<void>;
}

/**
 * Hands messages on in the order they came. Discord never sends one again, so a failure is retried here,
 * and holds up only the later messages of its own channel.
 */
export class Arrivals {
  readonly #log: Log;
  readonly #stopping = new AbortController();
  readonly #heldUp = new Map<string, Promise<void>>();
  #last = Promise.resolve();
  #waiting = 0;

  constructor(log: Log) {
    this.#log = log;
  }

  add(arrival: Arrival): void {
    if (this.#waiting >= mostWaiting) {
      this.#giveUp(arrival, new Error(`${mostWaiting} messages are already waiting to be stored`));
      return;
    }
    this.#waiting += 1;
    const deadline = Date.now() + patienceMs;
    this.#last = this.#last.then(async () => {
      if (this.#heldUp.has(arrival.channel)) return this.#holdUp(arrival, deadline);
      try {
        await arrival.deliver();
        this.#waiting -= 1;
      } catch (err) {
        this.#log.warn({ err, message: arrival.id }, "A Discord message could not be stored yet");
        this.#holdUp(arrival, deadline);
      }
    });
  }

  /** Gives each waiting message one more try. */
  async drain(): Promise<void> {
    this.#stopping.abort();
    await this.#last;
    await Promise.all(this.#heldUp.values());
  }

  #holdUp(arrival: Arrival, deadline: number): void {
    const earlier = this.#heldUp.get(arrival.channel) ?? this.#pause(100);
    const turn = earlier.then(async () => {
      await this.#retry(arrival, deadline);
      this.#waiting -= 1;
      if (this.#heldUp.get(arrival.channel) === turn) this.#heldUp.delete(arrival.channel);
    });
    this.#heldUp.set(arrival.channel, turn);
  }

  async #retry(arrival: Arrival, deadline: number): Promise<void> {
    for (let pauseMs = 200; ; pauseMs = Math.min(pauseMs * 2, longestPauseMs)) {
      try {
        return await arrival.deliver();
      } catch (error) {
        if (this.#stopping.signal.aborted || Date.now() >= deadline) return this.#giveUp(arrival, error);
        await this.#pause(pauseMs);
      }
    }
  }

  #pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: AbortSignal.any([this.#stopping.signal]) }).catch(() => {});
  }

  #giveUp({ channel, id }: Arrival, err: unknown): void {
    this.#log.error({ err, channel, message: id }, "A Discord message could not be stored, and is lost");
  }
}
