import { type Claim, type Job, type JobStore, jobSchema, laneOf } from "../../../src/memory/jobs.ts";
import type { Sql } from "../database.ts";

/** Plain rows, not a queue, which would keep a connection listening and so a script alive. */
export class PostgresMemoryJobs implements JobStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  async add(job: Job): Promise<void> {
    await this.#sql.query(
      `INSERT INTO ringi.memory_jobs (run_id, kind, lane, job)
       SELECT id, $2, $3, $4 FROM ringi.runs WHERE id = $1 FOR KEY SHARE ON CONFLICT DO NOTHING`,
      [job.runId, job.kind, laneOf(job), JSON.stringify(job)],
    );
  }

  async claim(kinds: Job["kind"][], leaseMs: number): Promise<Claim | undefined> {
    const [row] = await this.#sql.query<Claim>(
      `UPDATE ringi.memory_jobs SET attempt = attempt + 1, due_at = now() + $2 * interval '1 ms'
       WHERE (run_id, kind) = (
         SELECT run_id, kind FROM ringi.memory_jobs next
         WHERE job IS NOT NULL AND kind = ANY ($1) AND due_at <= now() AND NOT EXISTS (
           SELECT FROM ringi.memory_jobs
           WHERE job IS NOT NULL AND kind = next.kind AND lane = next.lane AND position < next.position)
         ORDER BY position LIMIT 1 FOR UPDATE SKIP LOCKED)
       RETURNING job, attempt`,
      [kinds, leaseMs],
    );
    return row && { job: jobSchema.parse(row.job), attempt: row.attempt };
  }

  async postpone({ job, attempt }: Claim, ms: number): Promise<void> {
    await this.#sql.query(
      "UPDATE ringi.memory_jobs SET due_at = now() + $4 * interval '1 ms' WHERE run_id = $1 AND kind = $2 AND attempt = $3",
      [job.runId, job.kind, attempt, ms],
    );
  }

  async finish({ runId, kind }: Job): Promise<void> {
    await this.#sql.query("UPDATE ringi.memory_jobs SET job = NULL WHERE run_id = $1 AND kind = $2", [runId, kind]);
  }
}
