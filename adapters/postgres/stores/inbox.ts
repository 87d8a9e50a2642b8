import { z } from "zod";
import { newId } from "../../../src/agent/ids.ts";
import { accountSchema } from "../../../src/chat/identity.ts";
import type { Arrival, Conversation, InboxStore } from "../../../src/runtime/store.ts";
import { overheardSchema, type Turn } from "../../../src/runtime/task.ts";
import type { Database, Sql } from "../database.ts";
import type { OpenQueue } from "./queues.ts";
import { insertTurn, turnParams } from "./turns.ts";

const conversationSchema = z.object({
  key: z.string(),
  sessionId: z.string(),
  participants: z.array(accountSchema),
  heardFrom: z.array(z.string()),
  overheard: z.array(overheardSchema),
  isChained: z.boolean(),
});

export class PostgresInbox implements InboxStore {
  readonly #database: Database;
  readonly #openQueue: OpenQueue;

  constructor(database: Database, openQueue: OpenQueue) {
    this.#database = database;
    this.#openQueue = openQueue;
  }

  async receive(
    arrival: Arrival,
    triage: (before: Conversation) => { after: Conversation; turn?: Turn },
  ): Promise<void> {
    const queue = await this.#openQueue(arrival.queue);
    await this.#database.transaction(async (sql) => {
      const before = await admit(sql, arrival);
      if (!before) return;
      const { after, turn } = triage(before);
      const update = "UPDATE ringi.conversations SET participants = $2, heard_from = $3, overheard = $4 WHERE key = $1";
      const params = [after.key, JSON.stringify(after.participants), after.heardFrom, JSON.stringify(after.overheard)];
      if (!turn) return void (await sql.query(update, params));
      await sql.query(`WITH updated AS (${update}) ${insertTurn(params.length)}`, [...params, ...turnParams(turn)]);
      await queue.send(sql, { id: turn.id, key: turn.conversation });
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

/** Locks the message's conversation and gives it, unless there is none or the message has been seen before. */
async function admit(
  sql: Sql,
  { conversation, channel, messageId, opens }: Arrival,
): Promise<Conversation | undefined> {
  const lock = opens
    ? `INSERT INTO ringi.conversations (key, session_id) VALUES ($1, $4)
       ON CONFLICT (key) DO UPDATE SET chained = conversations.chained RETURNING *`
    : "SELECT * FROM ringi.conversations WHERE key = $1 FOR UPDATE";
  const [row] = await sql.query(
    `WITH conversation AS (${lock}), first_sight AS (
       INSERT INTO ringi.seen_messages (channel, message_id, conversation) SELECT $2, $3, key FROM conversation
       ON CONFLICT DO NOTHING RETURNING 1
     )
     SELECT key, session_id AS "sessionId", participants, heard_from AS "heardFrom", overheard, chained AS "isChained"
     FROM conversation, first_sight`,
    [conversation, channel, messageId, ...(opens ? [newId()] : [])],
  );
  return row === undefined ? undefined : conversationSchema.parse(row);
}
