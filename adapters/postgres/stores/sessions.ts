import { audienceOf } from "../../../src/agent/audience.ts";
import { auditOfJournal } from "../../../src/agent/audit.ts";
import type { State } from "../../../src/agent/context.ts";
import { inputOf, parseEntry } from "../../../src/agent/entries.ts";
import { statusOf } from "../../../src/agent/journal.ts";
import type { Appending, LoadedSession, SessionStore, StoredRun } from "../../../src/agent/store.ts";
import type { Sql } from "../database.ts";
import { auditParam, insertAudit } from "./audit.ts";

const runJson = `json_build_object(
  'id', run.id, 'sessionId', run.session_id,
  'entries', (SELECT json_agg(entry ORDER BY seq) FROM ringi.entries WHERE run_id = run.id))`;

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
      `SELECT
         (SELECT state FROM ringi.states WHERE session_id = $1) AS state,
         (SELECT ${runJson} FROM ringi.runs run WHERE id = $2) AS own,
         (SELECT json_agg(${runJson} ORDER BY position) FROM (
            SELECT * FROM ringi.runs
            WHERE session_id = $1
              AND position < coalesce((SELECT position FROM ringi.runs WHERE id = $2), 9223372036854775807)
            ORDER BY position DESC LIMIT $3) run) AS history`,
      [sessionId, runId, historyRuns],
    );
    return {
      state: row?.state ?? undefined,
      history: (row?.history ?? []).map(parseRun),
      entries: (row?.own?.entries ?? []).map(parseEntry),
    };
  }

  async run(runId: string): Promise<StoredRun | undefined> {
    const [row] = await this.#sql.query<{ run: RunRow }>(`SELECT ${runJson} AS run FROM ringi.runs run WHERE id = $1`, [
      runId,
    ]);
    return row && parseRun(row.run);
  }

  async append(change: Appending): Promise<"appended" | "conflict"> {
    const { speaker, place } = inputOf(change.entries);
    // A bot records requests and votes as they happen, ahead of the journal.
    const audit = auditOfJournal(change).filter((record) => !this.#lease || record.event === "tool");
    const rows = await this.#sql.query(
      `WITH run AS (
         INSERT INTO ringi.runs (id, session_id, account, audience, status, length)
         SELECT $1, $2, $3, $4, $5, $6 + cardinality($7::text[])
         WHERE ($6 = 0 OR EXISTS (SELECT FROM ringi.runs WHERE id = $1))
           AND ($9::text IS NULL OR EXISTS (SELECT FROM ringi.turns WHERE id = $9 AND attempt = $10 FOR SHARE))
         ON CONFLICT (id) DO UPDATE SET status = excluded.status, length = excluded.length, updated_at = now()
         WHERE runs.length = $6
         RETURNING id
       ), entries AS (
         INSERT INTO ringi.entries (run_id, seq, entry)
         SELECT run.id, $6 + n - 1, entry::json FROM run, unnest($7::text[]) WITH ORDINALITY AS added (entry, n)
       ), state AS (
         INSERT INTO ringi.states (session_id, state) SELECT $2, $8::json FROM run WHERE $8::json IS NOT NULL
         ON CONFLICT (session_id) DO UPDATE SET state = excluded.state
       ), audit AS (${insertAudit("$11", "run")})
       SELECT id FROM run`,
      [
        change.runId,
        change.sessionId,
        speaker.account,
        audienceOf(place),
        statusOf(change.entries),
        change.after,
        change.entries.slice(change.after).map((entry) => JSON.stringify(entry)),
        change.state ? JSON.stringify(change.state) : null,
        this.#lease?.turnId ?? null,
        this.#lease?.attempt ?? null,
        auditParam(audit),
      ],
    );
    return rows.length > 0 ? "appended" : "conflict";
  }
}

function parseRun(row: RunRow): StoredRun {
  return { ...row, entries: row.entries.map(parseEntry) };
}
