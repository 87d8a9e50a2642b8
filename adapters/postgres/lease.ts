import { RingiError } from "../../src/agent/errors.ts";
import { type Claim, HEARTBEAT_MS } from "./jobs.ts";

/** The right to run a job. It ends by itself unless it is renewed, however the database fails. */
export class Lease {
  readonly claim: Claim;
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  #expiry: NodeJS.Timeout | undefined;

  constructor(claim: Claim) {
    this.claim = claim;
    this.renew(performance.now());
  }

  renew(since: number): void {
    this.stopClock();
    const left = since + HEARTBEAT_MS - performance.now();
    this.#expiry = setTimeout(() => this.revoke("the database has not confirmed it in time"), left).unref();
  }

  revoke(reason: string): void {
    this.#controller.abort(new RingiError("conflict", `This worker gave up job ${this.claim.id}: ${reason}.`));
  }

  stopClock(): void {
    clearTimeout(this.#expiry);
  }
}
