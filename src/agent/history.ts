import { audienceOf, audiencesHeardIn, type Place } from "./audience.ts";
import { inputOf } from "./entries.ts";
import type { Message } from "./message.ts";
import { endingOf } from "./progress.ts";
import { shortenRun, withoutMedia } from "./shorten.ts";
import { type RunFilter, runsWithMedia, type SessionStore, type StoredRun } from "./store.ts";
import { tokensOf } from "./tokens.ts";
import { type Reader, transcriptOf } from "./transcript.ts";

export interface PastRun {
  id: string;
  sessionId: string;
  at: Date;
  /** With no media, and a placeholder for every personal call. */
  messages: Message[];
}

/** What came before a run. All of it may be heard where the run is. */
export interface History {
  /** The oldest run that the prompt holds, which may be this one. */
  readonly firstRunId: string;
  /** Whether the session has runs before that one. */
  readonly hasDropped: boolean;
  /** The runs before `firstRunId`, oldest first: `limit` of them (50), from the start or after a given run. */
  dropped(page?: { after?: string; limit?: number }): Promise<PastRun[]>;
  /** This session's latest runs before this one, oldest first. */
  latest(limit: number): Promise<PastRun[]>;
  /** The speaker's own words and the answers to them in their last other sessions, newest first. */
  elsewhere(sessions: number): Promise<PastRun[]>;
}

export interface HistoryLimits {
  runs: number;
  tokens: number;
}

interface Situation {
  runId: string;
  sessionId: string;
  userId: string;
  reader: Reader;
  sessions: SessionStore;
}

const mostShrinks = 3;
const mostSearched = 500;

/** The latest runs that fit a budget. Runs are dropped whole, so no call loses its result. */
export class HistoryWindow implements History {
  firstRunId = "";
  hasDropped = false;
  messages: Message[] = [];
  readonly #situation: Situation;
  readonly #loaded: StoredRun[];
  readonly #mostRuns: number;
  #shrinks = 0;

  /** `loaded` holds one run more than may be used, if there is one, which tells that some have dropped out. */
  constructor(situation: Situation, loaded: StoredRun[], limits: HistoryLimits) {
    this.#situation = situation;
    this.#loaded = loaded;
    this.#mostRuns = limits.runs;
    this.#fit(limits.tokens);
  }

  /** For a provider that finds the prompt too long. False if there is nothing left to take out. */
  shrink(): boolean {
    if (this.messages.length === 0) return false;
    this.#fit(++this.#shrinks < mostShrinks ? Math.floor(tokensOf(this.messages) / 2) : 0);
    return true;
  }

  dropped({ after, limit = 50 }: { after?: string; limit?: number } = {}): Promise<PastRun[]> {
    return this.#list({ after, before: this.firstRunId, limit, order: "oldest" });
  }

  async latest(limit: number): Promise<PastRun[]> {
    return (await this.#list({ before: this.#situation.runId, limit })).reverse();
  }

  async elsewhere(sessions: number): Promise<PastRun[]> {
    const { userId, sessionId, reader, sessions: store } = this.#situation;
    const audiences = audiencesHeardIn(reader.place);
    const runs = await store.ofPerson({ userId, audiences, except: sessionId, sessions, limit: mostSearched });
    return runs.map(({ entries, ...ids }) => {
      const input = { ...inputOf(entries), overheard: [], documents: [] };
      const past = pastRunOf({ ...ids, entries: [input, ...entries.slice(1)] });
      const isSpoken = (each: Message): boolean => each.role !== "tool" && !("toolCalls" in each && each.toolCalls[0]);
      return { ...past, messages: past.messages.filter(isSpoken) };
    });
  }

  async #list(filter: RunFilter): Promise<PastRun[]> {
    const { sessions, sessionId } = this.#situation;
    const runs = await sessions.list({ ...filter, sessionId });
    return runs.filter((run) => this.#isHeard(run)).map(pastRunOf);
  }

  #fit(budget: number): void {
    const kept: Message[][] = [];
    let left = budget;
    this.firstRunId = this.#situation.runId;
    for (const [age, run] of this.#loaded.toReversed().slice(0, this.#mostRuns).entries()) {
      if (this.#isHeard(run)) {
        const whole = this.#messagesOf(run, age);
        const messages = kept.length === 0 && tokensOf(whole) > left ? shortenRun(whole, left) : whole;
        left -= tokensOf(messages);
        if (left < 0 || messages.length === 0) break;
        kept.push(messages);
      }
      this.firstRunId = run.id;
    }
    this.hasDropped = this.#loaded.length > 0 && this.#loaded[0]?.id !== this.firstRunId;
    this.messages = kept.reverse().flat();
  }

  #messagesOf({ entries }: StoredRun, age: number): Message[] {
    const messages = transcriptOf(entries, this.#situation.reader);
    // Media that a provider has not been seen to take could fail every later run too.
    const isSafe = age < runsWithMedia && endingOf(entries)?.status === "completed";
    return isSafe ? messages : messages.map((message) => withoutMedia(message));
  }

  #isHeard({ entries }: StoredRun): boolean {
    const { place, isRefused } = inputOf(entries);
    return !isRefused && carriesTo(place, this.#situation.reader.place);
  }
}

/** A channel's own past stays on its screen, whatever kind of channel it has become since. */
function carriesTo(from: Place, to: Place): boolean {
  if (from.kind !== "direct" && to.kind !== "direct" && from.channel === to.channel) return true;
  const heard = audiencesHeardIn(to);
  return heard === "all" || heard.includes(audienceOf(from));
}

function pastRunOf({ id, sessionId, entries }: StoredRun): PastRun {
  const messages = transcriptOf(entries).map((message) => withoutMedia(message));
  return { id, sessionId, at: new Date(inputOf(entries).at), messages };
}
