import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../src/agent/log.ts";

/** How long after it was written a message is still worth answering. */
export const windowMs = 60 * 60_000;
const longestPauseMs = 2000;
const mostWaiting = 10_000;
const leftForLater = "A Discord message could not be stored, and is left for the next start to catch up";

export interface Arrival {
  channel: string;
  id: string;
  deliver(): Promise<void>;
}

/**
 * Hands messages on in the order they came. Discord never sends one again, so a failure is retried here,
 * and holds up only the later messages of its own channel, and of the thread that it opens.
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
    const deadline = Date.now() + windowMs;
    this.#last = this.#last.then(() => this.#handOn(arrival, deadline));
  }

  /** Keeps a place for messages that are yet to be found, ahead of all that come later. `find` must not reject. */
  insert(find: () => Promise<Arrival[]>): void {
    this.#last = this.#last.then(async () => {
      for (const arrival of await find()) {
        this.#waiting += 1;
        await this.#handOn(arrival, Date.now() + windowMs);
      }
    });
  }

  /** Resolves once all that has come so far has been dealt with. */
  async flushed(): Promise<void> {
    await this.#last;
    await Promise.all(this.#heldUp.values());
  }

  /** Gives each waiting message one more try. */
  drain(): Promise<void> {
    this.#stopping.abort();
    return this.flushed();
  }

  async #handOn(arrival: Arrival, deadline: number): Promise<void> {
    if (this.#heldUp.has(arrival.channel)) return this.#holdUp(arrival, deadline);
    try {
      await arrival.deliver();
      this.#waiting -= 1;
    } catch (err) {
      this.#log.warn({ err, message: arrival.id }, "A Discord message could not be stored yet");
      this.#holdUp(arrival, deadline);
    }
  }

  #holdUp(arrival: Arrival, deadline: number): void {
    // A thread has the id of its opening message.
    const lines = [arrival.channel, arrival.id];
    const earlier = this.#heldUp.get(arrival.channel) ?? this.#pause(100);
    const turn = earlier.then(async () => {
      await this.#retry(arrival, deadline);
      this.#waiting -= 1;
      for (const line of lines) if (this.#heldUp.get(line) === turn) this.#heldUp.delete(line);
    });
    for (const line of lines) this.#heldUp.set(line, turn);
  }

  async #retry(arrival: Arrival, deadline: number): Promise<void> {
    for (let pauseMs = 200; ; pauseMs = Math.min(pauseMs * 2, longestPauseMs)) {
      try {
        return await arrival.deliver();
      } catch (error) {
        if (this.#stopping.signal.aborted) return this.#log.warn({ message: arrival.id }, leftForLater);
        if (Date.now() >= deadline) return this.#giveUp(arrival, error);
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
