import type { AuditRecord } from "../agent/audit.ts";
import { RingiError } from "../agent/errors.ts";
import type { SessionStore, Store } from "../agent/store.ts";
import type { FormValues } from "../chat/form.ts";
import type { Account, Thread } from "../chat/identity.ts";
import type { Bookmark, Reply } from "../chat/platform.ts";
import type { AuditLog } from "./audit-log.ts";
import type { AccountSettings, AccountStore } from "./people.ts";
import type { Queue } from "./queue.ts";
import type { Request } from "./request.ts";
import type { ScheduleStore } from "./schedules/store.ts";
import type { SpendingStore } from "./spending.ts";
import type { Overheard, Turn } from "./task.ts";

/** The database is out of reach for now. What was asked of it may or may not have taken effect. */
export class StorageOutage extends RingiError {}

export interface Conversation {
  key: string;
  sessionId: string;
  /** The message that first called the bot in. */
  openedBy: string | null;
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
  /** Stores one result of `triage` for a message, however often it arrives. `triage` may be called again after a race. */
  receive(
    arrival: Arrival,
    triage: (before: Conversation) => { after: Conversation; turn?: Turn },
  ): Promise<"stored" | "ignored">;
  /** The chain of replies that a message belongs to, if it is in one. */
  chainOf(channel: string, messageId: string): Promise<string | undefined>;
  /** Gives the conversation a new session. Turns that are queued keep the old one. */
  restart(conversation: string): Promise<void>;
  bookmark(platform: string): Bookmark;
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

/** A turn as it was stored, perhaps by another release, so its task is yet to be read. */
export interface StoredTurn extends Omit<ClaimedTurn, "task"> {
  task: unknown;
  account: string;
  /** How many earlier attempts began and have not been excused. */
  strikes: number;
}

export interface TurnStore {
  /**
   * Gives nothing if a later attempt has the turn, or the turn has been deleted.
   * A first attempt gets its strike here, which saves a statement.
   */
  claim(lease: Lease): Promise<StoredTurn | undefined>;
  /** Counts an attempt as failed in advance, since one that ends the process cannot report itself. */
  strike(lease: Lease): Promise<void>;
  /** Takes back the strike of an attempt that ended through no fault of the turn's. Safe to repeat. */
  excuse(lease: Lease): Promise<void>;
  holds(lease: Lease): Promise<boolean>;
  /** Notes what a page of the answer is to show in the end. Tells whether the lease holds. */
  keepPage(lease: Lease, name: string, reply: Reply): Promise<boolean>;
  keptPage(turnId: string, name: string): Promise<Reply | undefined>;
  /** Stops a turn, or a conversation's latest, in whichever process it runs. */
  stop(target: { turnId: string } | { conversation: string }, by: string): Promise<void>;
  /** After a gap in listening, the `running` turns are looked up. */
  onStop(listener: (turnId: string, by: string) => void, running: () => string[]): Promise<void>;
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
  /** Gives the slot's message, which is another if that was recorded first. */
  record(slot: Slot, messageId: string): Promise<string>;
  /** Takes back a first reservation whose post is known not to have been made. */
  release(slot: Slot): Promise<void>;
  /** For a message that no turn posted, so that none takes it for its own. */
  recordAside(slot: Slot, thread: Thread, messageId: string): Promise<void>;
  ofOwner(owner: string): Promise<Posted[]>;
  /** The slots that were reserved, and whose message, if there is one, is unknown. */
  unrecorded(owner: string): Promise<(Slot & { follows: string | null })[]>;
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
