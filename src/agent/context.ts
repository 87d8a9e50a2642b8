import type { Place } from "./audience.ts";
import type { RunInput } from "./entries.ts";
import type { EventBody } from "./events.ts";
import type { Log } from "./log.ts";
import type { Message } from "./message.ts";
import type { Speaker } from "./speaker.ts";

/** A session's state. It must survive JSON. */
export type State = Record<string, unknown>;

/** What tools and toolkits know of the run that they serve. */
export interface RunContext<S extends State = State> {
  readonly runId: string;
  readonly sessionId: string;
  readonly userId: string;
  readonly speaker: Speaker;
  readonly place: Place;
  readonly input: Pick<RunInput, "text" | "origin">;
  /** Change it in place. It is saved with the result of the call that changed it. */
  readonly state: S;
  /** Aborts when the run is stopped. */
  readonly signal: AbortSignal;
  readonly log: Log;
  /** The conversation so far, as this speaker may see it. */
  messages(): Message[];
  emit(event: EventBody): void;
}
