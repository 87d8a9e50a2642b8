// What the sandbox alone asks of its database.
import type { Sql } from "../database.ts";

/**
 * The stand-ins start empty, so the last start's threads are gone. Their unfinished turns and open requests would
 * only post into nowhere. Memories, knowledge, schedules, runs and the audit log stay.
 */
export async function forgetThreads(sql: Sql): Promise<void> {
  for (const table of ["turns", "requests", "posts", "conversations", "seen_messages"]) {
    await sql.query(`DELETE FROM ringi.${table}`);
  }
}

/** A message belongs to a request, to the turn that follows its decision, or to the turn that gave a run its id. */
export async function runBehind(sql: Sql, messageId: string): Promise<string | undefined> {
  const [row] = await sql.query<{ runId: string }>(
    `SELECT coalesce(requests.run_id, posts.owner) AS "runId" FROM ringi.posts
     LEFT JOIN ringi.turns ON turns.id = posts.owner
     LEFT JOIN ringi.requests ON requests.id = coalesce(turns.task->>'requestId', posts.owner)
     WHERE posts.message_id = $1`,
    [messageId],
  );
  return row?.runId;
}
