import type { Place } from "./audience.ts";
import { applyDecisions, type Decision } from "./decisions.ts";
import { RingiError } from "./errors.ts";
import { streamOf } from "./event-stream.ts";
import type { RunEvent } from "./events.ts";
import { newId } from "./ids.ts";
import { InMemorySessions } from "./in-memory-store.ts";
import { Lanes } from "./lanes.ts";
import { drive } from "./loop.ts";
import type { AgentOptions } from "./options.ts";
import type { RunResult } from "./result.ts";
import { openRun } from "./run.ts";
import type { Store } from "./store.ts";
import { toolkitsOf } from "./toolkit.ts";

interface Watching {
  /** Cancels the run. */
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
}

export interface RunOptions extends Watching {
  /** Without one, the session stands for its user. */
  userId?: string;
  /** Without one, the run starts a fresh session. */
  sessionId?: string;
  /** Names the speaker in the prompt, for a session that several people share. */
  userName?: string;
  /** Who will read the answer. By default the user alone, so all of their memories may be used. */
  place?: Place;
}

/** Holds nothing of any one run, so a single agent serves every user at once. */
export class Agent {
  readonly options: AgentOptions;
  #store: Store | undefined;
  #sessions: Lanes | undefined;

  constructor(options: AgentOptions = {}) {
    this.options = options;
    if (options.store) this.useStore(options.store);
  }

  get store(): Store {
    this.#store ??= { sessions: new InMemorySessions() };
    return this.#store;
  }

  /** Moves the agent and its toolkits to another store. A bot does this with its database. */
  useStore(store: Store): void {
    this.#store = store;
    for (const toolkit of toolkitsOf(this.options)) toolkit.attach?.(store);
  }

  async run(input: string, options: RunOptions = {}): Promise<RunResult> {
    if (typeof input !== "string" || input.trim() === "") {
      throw new RingiError("invalid_input", "The input is empty; pass the user's message as a string.");
    }
    const { sessionId = newId(), userId = `session:${sessionId}`, place = { kind: "direct" } } = options;
    const speaker = { userId, account: userId, handle: userId, admin: false, name: options.userName };
    const request = {
      runId: newId(),
      sessionId,
      sessions: this.store.sessions,
      input: { text: input, speaker, place },
    };
    const { signal, onEvent } = options;
    return this.#inTurn(sessionId, async () => drive(await openRun(this.options, { ...request, signal, onEvent })));
  }

  /** The events of `run`, the last of which holds the result. Leaving the loop early cancels the run. */
  stream(input: string, options: RunOptions = {}): AsyncGenerator<RunEvent, void> {
    return streamOf((emit, left) => {
      const signal = options.signal ? AbortSignal.any([options.signal, left]) : left;
      const onEvent = (event: RunEvent): void => {
        options.onEvent?.(event);
        emit(event);
      };
      return this.run(input, { ...options, signal, onEvent });
    });
  }

  /** Goes on after a pause. With no decisions, it goes on after a crash, or gives the result of a finished run. */
  async continueRun(runId: string, decisions: Decision[] = [], { signal, onEvent }: Watching = {}): Promise<RunResult> {
    const { sessions } = this.store;
    const sessionId = (await sessions.run(runId))?.sessionId;
    if (sessionId === undefined) {
      throw new RingiError(
        "not_found",
        `There is no run ${runId}. To keep runs across restarts, give the agent a store.`,
      );
    }
    return this.#inTurn(sessionId, async () => {
      const run = await openRun(this.options, { runId, sessionId, sessions, signal, onEvent });
      await applyDecisions(run, decisions);
      return drive(run);
    });
  }

  /** Runs of one session take turns, so that each sees the history and state that the last one left. */
  #inTurn(sessionId: string, task: () => Promise<RunResult>): Promise<RunResult> {
    this.#sessions ??= new Lanes();
    return this.#sessions.run(sessionId, task);
  }
}
