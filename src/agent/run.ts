import type { Place } from "./audience.ts";
import type { RunContext } from "./context.ts";
import { inputOf, type RunInput } from "./entries.ts";
import type { RunEvent } from "./events.ts";
import { Journal } from "./journal.ts";
import { type Log, silentLog } from "./log.ts";
import type { Message } from "./message.ts";
import type { AgentOptions } from "./options.ts";
import type { Speaker } from "./speaker.ts";
import type { SessionStore } from "./store.ts";
import { historyMessages, type Reader, transcriptOf } from "./transcript.ts";

export interface RunRequest {
  runId: string;
  sessionId: string;
  sessions: SessionStore;
  /** Ignored if the run has begun before. */
  input?: RunInput;
  /** As they are now, for a run that goes on later. */
  speaker?: Speaker;
  place?: Place;
  /** Cancels the run. */
  signal?: AbortSignal;
  /** Leaves the run as it is, for another worker to go on with. */
  handover?: AbortSignal;
  log?: Log;
  onEvent?(event: RunEvent): void;
}

/** One process's hold on a run, from reading its journal until it pauses or ends. */
export interface Run {
  readonly options: AgentOptions;
  readonly context: RunContext;
  readonly journal: Journal;
  readonly reader: Reader;
  readonly handover: AbortSignal | undefined;
  readonly watchers: ((event: RunEvent) => void)[];
  /** The text of the reply that is streaming now. */
  draft: string;
  /** The session's state as last saved, in JSON. */
  savedState: string;
}

export async function openRun(options: AgentOptions, request: RunRequest): Promise<Run> {
  const { runId, sessionId, sessions, handover, onEvent } = request;
  const { state = {}, history, entries } = await sessions.load(sessionId, runId, options.history?.runs ?? 20);
  const journal = new Journal(sessions, { runId, sessionId }, entries);
  if (entries.length === 0 && request.input) journal.add({ type: "input", ...request.input });
  const input = inputOf(journal.entries);
  const { speaker = input.speaker, place = input.place } = request;
  const reader = { account: speaker.account, place };
  const earlier = historyMessages(history, reader, options.history?.tokens ?? 32_000);
  const watchers = onEvent ? [onEvent] : [];
  const context: RunContext = {
    runId,
    sessionId,
    userId: speaker.userId,
    speaker,
    place,
    input,
    state,
    signal: eitherSignal(request.signal, handover),
    log: options.log ?? request.log ?? silentLog,
    messages: (): Message[] => [...earlier, ...transcriptOf(journal.entries, reader)],
    emit(body) {
      const event = { ...body, runId, sessionId };
      for (const watch of watchers) watch(event);
    },
  };
  return { options, context, journal, reader, handover, watchers, draft: "", savedState: JSON.stringify(state) };
}

function eitherSignal(first: AbortSignal | undefined, second: AbortSignal | undefined): AbortSignal {
  if (first && second) return AbortSignal.any([first, second]);
  return first ?? second ?? new AbortController().signal;
}
