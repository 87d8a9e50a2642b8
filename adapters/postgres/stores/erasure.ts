import { directKey } from "../../../src/chat/keys.ts";
import type { Sql } from "../database.ts";
import { endLink, lockLinks } from "./links.ts";
import { writeMemories } from "./memory-writes.ts";
import { readPerson } from "./person.ts";

/** Takes a transaction. Entries, summaries and jobs go with their runs. */
export async function erase(sql: Sql, account: string): Promise<void> {
  await lockLinks(sql);
  const accounts = await readPerson(sql, account);
  const direct = accounts.map((id) => directKey({ id, handle: id, user: id, outsider: false }));
  await writeMemories(sql, { account, audiences: "all" }, [{ kind: "clear" }]);
  // By itself and first: a worker that has lost its turn can append nothing more, so the rest sees every run.
  await sql.query(
    "DELETE FROM ringi.turns WHERE account = ANY ($1) AND (conversation = ANY ($2) OR conversation LIKE 'schedule:%')",
    [accounts, direct],
  );
  await sql.query(
    `WITH runs AS (
       DELETE FROM ringi.runs WHERE account = ANY ($1) AND audience = 'direct' RETURNING id, session_id
     ), states AS (DELETE FROM ringi.states WHERE session_id IN (SELECT session_id FROM runs)
     ), requests AS (DELETE FROM ringi.requests WHERE run_id IN (SELECT id FROM runs)
     ), conversations AS (DELETE FROM ringi.conversations WHERE key = ANY ($2)
     ), offers AS (DELETE FROM ringi.link_offers WHERE account = ANY ($1) OR taken_by = ANY ($1))
     DELETE FROM ringi.schedules WHERE account = ANY ($1) AND NOT declared`,
    [accounts, direct],
  );
  await sql.query("DELETE FROM ringi.drafts WHERE account = ANY ($1)", [accounts]);
  await sql.query("UPDATE ringi.memory_jobs SET job = NULL WHERE lane = ANY ($1)", [accounts]);
  await endLink(sql, account);
  await sql.query("DELETE FROM ringi.accounts WHERE id = ANY ($1)", [accounts]);
}
