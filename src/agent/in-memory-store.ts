import type { State } from "./context.ts";
import type { Appending, LoadedSession, SessionStore, StoredRun } from "./store.ts";

interface Session {
  state?: State;
  runs: StoredRun[];
}

/** Keeps the sessions that were written to most recently. */
export class InMemorySessions implements SessionStore {
  readonly #sessions = new Map<string, Session>();
  readonly #runs = new Map<string, StoredRun>();
  readonly #capacity: number;

  constructor(capacity = 10_000) {
    this.#capacity = capacity;
  }

  async load(sessionId: string, runId: string, historyRuns: number): Promise<LoadedSession> {
    const { state, runs = [] } = this.#sessions.get(sessionId) ?? {};
    const own = this.#runs.get(runId);
    const end = own ? runs.lastIndexOf(own) : runs.length;
    return {
      state: state && structuredClone(state),
      history: runs.slice(Math.max(0, end - historyRuns), end),
      entries: [...(own?.entries ?? [])],
    };
  }

  async run(runId: string): Promise<StoredRun | undefined> {
    return this.#runs.get(runId);
  }

  async append({ runId, sessionId, after, entries, state }: Appending): Promise<"appended" | "conflict"> {
    const run = this.#runs.get(runId) ?? { id: runId, sessionId, entries: [] };
    if (run.entries.length !== after) return "conflict";
    const session = this.#touch(sessionId);
    if (after === 0) {
      session.runs.push(run);
      this.#runs.set(runId, run);
    }
    run.entries = entries;
    if (state) session.state = state;
    return "appended";
  }

  #touch(sessionId: string): Session {
    const session = this.#sessions.get(sessionId) ?? { runs: [] };
    this.#sessions.delete(sessionId);
    this.#sessions.set(sessionId, session);
    for (const [id, oldest] of this.#sessions) {
      if (this.#sessions.size <= this.#capacity) break;
      this.#sessions.delete(id);
      for (const run of oldest.runs) this.#runs.delete(run.id);
    }
    return session;
  }
}
