import { auditOfJournal } from "../../../src/agent/audit.ts";
import type { State } from "../../../src/agent/context.ts";
import { audienceOfRun, inputOf, parseEntry } from "../../../src/agent/entries.ts";
import { statusOf } from "../../../src/agent/progress.ts";
import {
  type Appending,
  type LoadedSession,
  light,
  type PersonScope,
  type RunFilter,
  runsWithMedia,
  type SessionStore,
  type StoredRun,
} from "../../../src/agent/store.ts";
import type { Sql } from "../database.ts";
import { prepared } from "../prepared.ts";
import { auditParam, insertAudit } from "./audit.ts";

/** The row `run` with its entries, which are whole where the condition holds and light elsewhere. */
function runJson(isWhole: string): string {
  return `json_build_object('id', run.id, 'sessionId', run.session_id, 'entries', (
    SELECT json_agg(CASE WHEN ${isWhole} THEN entry ELSE coalesce(light, entry) END ORDER BY seq)
    FROM ringi.entries WHERE run_id = run.id))`;
}

function positionOf(runId: string, otherwise: "first" | "last"): string {
  const bound = otherwise === "first" ? "0" : "9223372036854775807";
  return `coalesce((SELECT position FROM ringi.runs WHERE id = ${runId}), ${bound})`;
}

interface RunRow {
  id: string;
  sessionId: string;
  entries: unknown[];
}

export class PostgresSessions implements SessionStore {
  readonly #sql: Sql;
  readonly #lease: { turnId: string; attempt: number } | undefined;

  /** With a lease, nothing is appended once another worker has claimed that turn. */
  constructor(sql: Sql, lease?: { turnId: string; attempt: number }) {
    this.#sql = sql;
    this.#lease = lease;
  }

  async load(sessionId: string, runId: string, historyRuns: number): Promise<LoadedSession> {
    const [row] = await this.#sql.query<{ state: State | null; own: RunRow | null; history: RunRow[] | null }>(
      prepared(`SELECT
         (SELECT state FROM ringi.states WHERE session_id = $1) AS state,
         (SELECT ${runJson("true")} FROM ringi.runs run WHERE id = $2) AS own,
         (SELECT json_agg(${runJson(`run.age <= ${runsWithMedia}`)} ORDER BY position) FROM (
            SELECT *, row_number() OVER (ORDER BY position DESC) AS age FROM ringi.runs
            WHERE session_id = $1 AND position < ${positionOf("$2", "last")}
            ORDER BY position DESC LIMIT $3) run) AS history`),
      [sessionId, runId, historyRuns],
    );
    return {
      state: row?.state ?? undefined,
      history: (row?.history ?? []).map(parseRun),
      entries: (row?.own?.entries ?? []).map(parseEntry),
    };
  }

  async run(runId: string): Promise<StoredRun | undefined> {
    const [run] = await this.#runs(`SELECT ${runJson("true")} AS run FROM ringi.runs run WHERE id = $1`, [runId]);
    return run;
  }

  list({ sessionId, account, status, after, before, order, limit }: RunFilter): Promise<StoredRun[]> {
    return this.#runs(
      `SELECT ${runJson("false")} AS run FROM ringi.runs run
       WHERE ($1::text IS NULL OR session_id = $1) AND ($2::text IS NULL OR account = $2)
         AND ($3::text IS NULL OR status = $3)
         AND position > ${positionOf("$4", "first")} AND position < ${positionOf("$5", "last")}
       ORDER BY position ${order === "oldest" ? "ASC" : "DESC"} LIMIT $6`,
      [sessionId, account, status, after, before, limit].map((value) => value ?? null),
    );
  }

  ofPerson({ userId, audiences, except, sessions, limit }: PersonScope): Promise<StoredRun[]> {
    return this.#runs(
      `WITH own AS (
         SELECT * FROM ringi.runs
         WHERE account = ANY (ARRAY(SELECT id FROM ringi.accounts WHERE user_id = $1) || $1::text)
           AND ($2::text[] IS NULL OR audience = ANY ($2)) AND session_id <> $3 AND status = 'completed'
         ORDER BY position DESC LIMIT $5)
       SELECT ${runJson("false")} AS run FROM own run
       WHERE session_id IN (SELECT session_id FROM own GROUP BY session_id ORDER BY max(position) DESC LIMIT $4)
       ORDER BY position DESC`,
      [userId, audiences === "all" ? null : audiences, except, sessions, limit],
    );
  }

  async clear(sessionId: string): Promise<void> {
    await this.#sql.query(
      `WITH state AS (DELETE FROM ringi.states WHERE session_id = $1) DELETE FROM ringi.runs WHERE session_id = $1`,
      [sessionId],
    );
  }

  async append(change: Appending): Promise<"appended" | "conflict"> {
    const { speaker } = inputOf(change.entries);
    // A bot records requests and votes as they happen, ahead of the journal.
    const audit = auditOfJournal(change).filter((record) => !this.#lease || record.event === "tool");
    const added = change.entries.slice(change.after);
    const rows = await this.#sql.query(
      prepared(`WITH run AS (
         INSERT INTO ringi.runs (id, session_id, account, audience, status, length)
         SELECT $1, $2, $3, $4, $5, $6 + cardinality($7::text[])
         WHERE ($6 = 0 OR EXISTS (SELECT FROM ringi.runs WHERE id = $1))
           AND ($9::text IS NULL OR EXISTS (SELECT FROM ringi.turns WHERE id = $9 AND attempt = $10 FOR SHARE))
         ON CONFLICT (id) DO UPDATE SET status = $5, audience = $4, length = excluded.length, updated_at = now()
         WHERE runs.length = $6
         RETURNING id
       ), entries AS (
         INSERT INTO ringi.entries (run_id, seq, entry, light)
         SELECT run.id, $6 + n - 1, entry::json, light::json
         FROM run, unnest($7::text[], $12::text[]) WITH ORDINALITY AS added (entry, light, n)
       ), state AS (
         INSERT INTO ringi.states (session_id, state) SELECT $2, $8::json FROM run WHERE $8::json IS NOT NULL
         ON CONFLICT (session_id) DO UPDATE SET state = excluded.state
       ), audit AS (${insertAudit("$11", "run")})
       SELECT id FROM run`),
      [
        change.runId,
        change.sessionId,
        speaker.account,
        audienceOfRun(change.entries),
        statusOf(change.entries),
        change.after,
        added.map((entry) => JSON.stringify(entry)),
        change.state ? JSON.stringify(change.state) : null,
        this.#lease?.turnId ?? null,
        this.#lease?.attempt ?? null,
        auditParam(audit),
        added.map((entry) => (light(entry) === entry ? null : JSON.stringify(light(entry)))),
      ],
    );
    return rows.length > 0 ? "appended" : "conflict";
  }

  async #runs(statement: string, params: unknown[]): Promise<StoredRun[]> {
    return (await this.#sql.query<{ run: RunRow }>(statement, params)).map(({ run }) => parseRun(run));
  }
}

function parseRun(row: RunRow): StoredRun {
  return { ...row, entries: row.entries.map(parseEntry) };
}
