import type { AuditRecord } from "../agent/audit.ts";
import type { SessionStore, Store } from "../agent/store.ts";
import type { FormValues } from "../chat/form.ts";
import type { Account, Thread } from "../chat/identity.ts";
import type { AuditLog } from "./audit-log.ts";
import type { AccountSettings, AccountStore } from "./people.ts";
import type { Queue } from "./queue.ts";
import type { Request } from "./request.ts";
import type { ScheduleStore } from "./schedules/store.ts";
import type { SpendingStore } from "./spending.ts";
import type { Overheard, Turn } from "./task.ts";

export interface Conversation {
  key: string;
  sessionId: string;
  participants: Account[];
  /** The accounts that have spoken since the bot last posted. */
  heardFrom: string[];
  /** Waits to become the next run's context. */
  overheard: Overheard[];
  isChained: boolean;
}

export interface Arrival {
  queue: string;
  conversation: string;
  channel: string;
  messageId: string;
  /** It starts the conversation if there is none. Otherwise nothing is kept of it. */
  opens: boolean;
}

export interface InboxStore {
  /** Calls `triage` at most once for a message, however often it arrives, and stores the result atomically. */
  receive(arrival: Arrival, triage: (before: Conversation) => { after: Conversation; turn?: Turn }): Promise<void>;
  /** The chain of replies that a message belongs to, if it is in one. */
  chainOf(channel: string, messageId: string): Promise<string | undefined>;
  /** Gives the conversation a new session. Turns that are queued keep the old one. */
  restart(conversation: string): Promise<void>;
}

/** A worker's right to write on a turn's behalf. It ends when a later attempt claims the turn. */
export interface Lease {
  turnId: string;
  attempt: number;
}

export interface ClaimedTurn extends Omit<Turn, "queue"> {
  settings: AccountSettings;
  stoppedBy?: string;
}

export interface TurnStore {
  /** Gives nothing if a later attempt has the turn, or the turn has been deleted. */
  claim(lease: Lease): Promise<ClaimedTurn | undefined>;
  holds(lease: Lease): Promise<boolean>;
  /** Stops a turn, or a conversation's latest, in whichever process it runs. */
  stop(target: { turnId: string } | { conversation: string }, by: string): Promise<void>;
  onStop(listener: (turnId: string, by: string) => void): Promise<void>;
}

/** Names a message before it exists. The owner is a turn or a request. */
export interface Slot {
  owner: string;
  name: string;
}

export type Reservation =
  | { kind: "free" }
  /** An earlier attempt may have posted, after the message `follows`. */
  | { kind: "uncertain"; follows: string | undefined }
  | { kind: "posted"; messageId: string }
  | { kind: "lease-lost" };

export interface Posted extends Slot {
  thread: Thread;
  messageId: string;
}

export interface PostStore {
  /** Notes the intent to post, and that the bot is now the conversation's latest speaker. */
  reserve(lease: Lease, slot: Slot, at: { conversation: string; thread: Thread }): Promise<Reservation>;
  record(slot: Slot, messageId: string): Promise<void>;
  ofOwner(owner: string): Promise<Posted[]>;
  /** Which of these messages have been recorded. */
  recorded(thread: Thread, messageIds: string[]): Promise<string[]>;
  forget(slot: Slot): Promise<void>;
}

export interface RequestFilter {
  runId?: string;
  kind?: Request["pause"]["kind"];
  expired?: true;
  /** Those that this account made, or that it may be able to approve. */
  concerning?: { account: string; roles: string[]; platform: string };
}

export interface RequestStore {
  /** Gives the stored request, which may have moved on if this is a repeat. */
  open(request: Request, audit: AuditRecord): Promise<Request>;
  get(id: string): Promise<Request | undefined>;
  /** The request that these cards show now. */
  latestOn(cards: string): Promise<Request | undefined>;
  /** Stores the next version with its audit record and the turn that resumes its run, all or nothing. */
  advance(next: Request, effects: { audit?: AuditRecord; turn?: Turn }): Promise<"accepted" | "overtaken">;
  /** Open requests, oldest first. */
  list(filter: RequestFilter, page: { offset?: number; limit: number }): Promise<Request[]>;
  /** What a person has typed into a request's form so far. It goes when the request is settled. */
  draft(id: string, account: string): Promise<FormValues>;
  saveDraft(id: string, account: string, values: FormValues): Promise<void>;
}

export interface BotStore extends Store {
  readonly inbox: InboxStore;
  readonly turns: TurnStore;
  readonly posts: PostStore;
  readonly requests: RequestStore;
  readonly accounts: AccountStore;
  readonly schedules: ScheduleStore;
  readonly spending: SpendingStore;
  readonly audit: AuditLog;
  openQueue(name: string): Promise<Queue>;
  sessionsUnder(lease: Lease): SessionStore;
}
