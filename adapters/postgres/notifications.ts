import type { Client, QueryConfig } from "pg";
import type { Log } from "../../src/agent/log.ts";

/** Each check also exposes a connection that has gone silent. */
const CHECK_MS = 10_000;
const RETRY_MS = 500;

/** Listens on a connection of its own, and replaces it when it is lost. What is sent meanwhile is missed. */
export class Notifications {
  readonly #newClient: () => Client;
  readonly #log: Log;
  readonly #listeners = new Map<string, ((payload: string) => void)[]>();
  readonly #afterGap: (() => Promise<void>)[] = [];
  #client: Client | undefined;
  #subscribing: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(newClient: () => Client, log: Log) {
    this.#newClient = newClient;
    this.#log = log;
  }

  listen(channel: string, onPayload: (payload: string) => void, afterGap?: () => Promise<void>): Promise<void> {
    if (afterGap) this.#afterGap.push(afterGap);
    this.#listeners.set(channel, [...(this.#listeners.get(channel) ?? []), onPayload]);
    return this.#refresh();
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#disconnect();
  }

  #refresh(): Promise<void> {
    const attempt = this.#subscribing.then(() => this.#subscribe());
    this.#subscribing = attempt.then(
      () => this.#refreshIn(this.#client ? CHECK_MS : RETRY_MS),
      () => {
        this.#disconnect();
        this.#refreshIn(RETRY_MS);
      },
    );
    return attempt;
  }

  #refreshIn(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#closed) this.#timer = setTimeout(() => void this.#refresh(), ms);
  }

  async #subscribe(): Promise<void> {
    if (this.#closed) return;
    const isNew = !this.#client;
    const client = this.#client ?? (await this.#connect());
    const text = [...this.#listeners.keys()].map((channel) => `LISTEN ${client.escapeIdentifier(channel)}`).join(";");
    await client.query({ text, query_timeout: CHECK_MS } as QueryConfig);
    if (isNew) await Promise.all(this.#afterGap.map((makeUp) => makeUp()));
  }

  async #connect(): Promise<Client> {
    const client = this.#newClient();
    this.#client = client;
    client.on("notification", ({ channel, payload }) => this.#deliver(channel, payload ?? ""));
    await client.connect();
    client.once("end", () => {
      if (this.#client !== client) return;
      this.#log.warn({}, "Lost the database's notifications; reconnecting");
      this.#client = undefined;
      this.#refreshIn(0);
    });
    return client;
  }

  #disconnect(): void {
    // A polite goodbye would wait for ever on a silent connection.
    this.#client?.connection.stream.destroy();
    this.#client = undefined;
  }

  #deliver(channel: string, payload: string): void {
    for (const listener of this.#listeners.get(channel) ?? []) {
      try {
        listener(payload);
      } catch (err) {
        this.#log.error({ err, channel }, "A notification listener failed");
      }
    }
  }
}
