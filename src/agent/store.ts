import type { State } from "./context.ts";
import type { Entry } from "./entries.ts";

export type RunStatus = "running" | "paused" | "completed" | "cancelled" | "blocked" | "failed";

export interface StoredRun {
  id: string;
  sessionId: string;
  entries: Entry[];
}

export interface LoadedSession {
  state: State | undefined;
  /** The runs that began before this one, oldest first. */
  history: StoredRun[];
  /** This run's journal, empty if it is new. */
  entries: Entry[];
}

export interface Appending {
  runId: string;
  sessionId: string;
  /** The whole journal, of which the store is expected to hold the first `after` entries. */
  entries: Entry[];
  after: number;
  /** The session's state, if it has changed. */
  state?: State;
}

export interface SessionStore {
  load(sessionId: string, runId: string, historyRuns: number): Promise<LoadedSession>;
  run(runId: string): Promise<StoredRun | undefined>;
  /** All or nothing. `conflict` means that another writer has the run now. */
  append(change: Appending): Promise<"appended" | "conflict">;
}

/** Where an agent keeps things. Memory and knowledge look here for parts of their own. */
export interface Store {
  readonly sessions: SessionStore;
}
