import { z } from "zod";
import { newId } from "../../../src/agent/ids.ts";
import { accountSchema } from "../../../src/chat/identity.ts";
import type { Bookmark } from "../../../src/chat/platform.ts";
import type { Arrival, Conversation, InboxStore } from "../../../src/runtime/store.ts";
import { overheardSchema, type Turn } from "../../../src/runtime/task.ts";
import type { Database, Sql } from "../database.ts";
import { codeOf } from "../outage.ts";
import { PostgresBookmark } from "./bookmark.ts";
import type { OpenQueue } from "./queues.ts";
import { insertTurn, jobOf, turnParams } from "./turns.ts";

const conversationSchema = z.object({
  key: z.string(),
  sessionId: z.string(),
  openedBy: z.string().nullable(),
  participants: z.array(accountSchema),
  heardFrom: z.array(z.string()),
  overheard: z.array(overheardSchema),
  isChained: z.boolean(),
});

type Triage = Parameters<InboxStore["receive"]>[1];

/** The database will never take these values: they are outside its encoding, beyond a limit or against a check. */
const unstorable = /^(22\w{3}|54\w{3}|23514)$/;

export class PostgresInbox implements InboxStore {
  readonly #database: Database;
  readonly #openQueue: OpenQueue;

  constructor(database: Database, openQueue: OpenQueue) {
    this.#database = database;
    this.#openQueue = openQueue;
  }

  async receive(arrival: Arrival, triage: Triage): Promise<void> {
    await this.#store(arrival, triage).catch((error: unknown) => {
      if (!unstorable.test(codeOf(error))) throw error;
      return this.#store(arrival, (before) => ({ after: before, turn: addressOnly(triage(before).turn) }));
    });
  }

  bookmark(platform: string): Bookmark {
    return new PostgresBookmark(this.#database, platform);
  }

  async #store(arrival: Arrival, triage: Triage): Promise<void> {
    const queue = await this.#openQueue(arrival.queue);
    await this.#database.transaction(async (sql) => {
      const before = await admit(sql, arrival);
      if (!before) return;
      const { after, turn } = triage(before);
      const update = "UPDATE ringi.conversations SET participants = $2, heard_from = $3, overheard = $4 WHERE key = $1";
      const params = [after.key, JSON.stringify(after.participants), after.heardFrom, JSON.stringify(after.overheard)];
      if (!turn) return void (await sql.query(update, params));
      await sql.query(`WITH updated AS (${update}) ${insertTurn(params.length)}`, [...params, ...turnParams(turn)]);
      await queue.send(sql, jobOf(turn, arrival.channel));
    });
  }

  async chainOf(channel: string, messageId: string): Promise<string | undefined> {
    const [row] = await this.#database.query<{ key: string }>(
      `SELECT key FROM ringi.conversations WHERE chained AND key IN (
         SELECT conversation FROM ringi.seen_messages WHERE channel = $1 AND message_id = $2
         UNION ALL SELECT conversation FROM ringi.posts WHERE channel = $1 AND message_id = $2)`,
      [channel, messageId],
    );
    return row?.key;
  }

  async restart(conversation: string): Promise<void> {
    await this.#database.query("UPDATE ringi.conversations SET session_id = $2 WHERE key = $1", [
      conversation,
      newId(),
    ]);
  }
}

/** No worker can read such a task, so it is given up with a notice, which is better than silence. */
function addressOnly(turn: Turn | undefined): Turn | undefined {
  if (turn?.task.kind !== "message") return turn;
  const { requester, message } = turn.task;
  return { ...turn, task: { requester, message: { id: message.id, thread: message.thread } } as Turn["task"] };
}

/** Locks the message's conversation and gives it, unless there is none or the message has been seen before. */
async function admit(
  sql: Sql,
  { conversation, channel, messageId, opens }: Arrival,
): Promise<Conversation | undefined> {
  const lock = opens
    ? `INSERT INTO ringi.conversations (key, session_id, opened_by) VALUES ($1, $4, $3)
       ON CONFLICT (key) DO UPDATE SET chained = conversations.chained RETURNING *`
    : "SELECT * FROM ringi.conversations WHERE key = $1 FOR UPDATE";
  const [row] = await sql.query(
    `WITH conversation AS (${lock}), first_sight AS (
       INSERT INTO ringi.seen_messages (channel, message_id, conversation) SELECT $2, $3, key FROM conversation
       ON CONFLICT DO NOTHING RETURNING 1
     )
     SELECT key, session_id AS "sessionId", opened_by AS "openedBy", participants, heard_from AS "heardFrom", overheard,
       chained AS "isChained"
     FROM conversation, first_sight`,
    [conversation, channel, messageId, ...(opens ? [newId()] : [])],
  );
  return row === undefined ? undefined : conversationSchema.parse(row);
}
