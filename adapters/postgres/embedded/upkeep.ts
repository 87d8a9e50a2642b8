import type { Sql } from "../database.ts";

/** Tables of which about a tenth has changed. */
const DUE = `
  SELECT format('%I.%I', schemaname, relname) AS name FROM pg_stat_all_tables
  WHERE schemaname <> 'pg_toast' AND relname <> 'pg_statistic' AND n_dead_tup + n_mod_since_analyze > 50 + 0.1 * n_live_tup`;

/** Does the work of the autovacuum and checkpointer processes, which PGlite lacks. */
export async function upkeep(sql: Sql): Promise<void> {
  await sql.query("SELECT pg_stat_force_next_flush()");
  // A statement for each table lets other work run in between.
  for (const { name } of await sql.query<{ name: string }>(DUE)) await sql.query(`VACUUM (ANALYZE) ${name}`);
  await sql.query("CHECKPOINT");
}
