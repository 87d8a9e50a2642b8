import type { ClaimedTurn, Lease, TurnStore } from "../../../src/runtime/store.ts";
import { type Turn, taskSchema } from "../../../src/runtime/task.ts";
import type { Database } from "../database.ts";
import { settingsOf } from "./accounts.ts";
import type { AccountRow } from "./tables.ts";

const stops = "ringi_stops";

/** An insert that takes `turnParams` after `offset` other parameters. */
export function insertTurn(offset = 0): string {
  const values = [1, 2, 3, 4, 5].map((position) => `$${offset + position}`);
  return `INSERT INTO ringi.turns (id, conversation, session_id, account, task) VALUES (${values.join(", ")})`;
}

export function turnParams({ id, conversation, sessionId, task }: Turn): unknown[] {
  return [id, conversation, sessionId, task.requester.id, JSON.stringify(task)];
}

interface TurnRow extends Omit<Turn, "task" | "queue"> {
  task: unknown;
  stoppedBy: string | null;
  account: AccountRow | null;
}

export class PostgresTurns implements TurnStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async claim({ turnId, attempt }: Lease): Promise<ClaimedTurn | undefined> {
    const [row] = await this.#database.query<TurnRow>(
      `UPDATE ringi.turns SET attempt = $2, claimed_at = now() WHERE id = $1 AND (attempt IS NULL OR attempt < $2)
       RETURNING id, conversation, session_id AS "sessionId", task, stopped_by AS "stoppedBy",
         (SELECT json_build_object('userId', user_id, 'locale', locale, 'timeZone', time_zone)
          FROM ringi.accounts WHERE id = turns.account) AS account`,
      [turnId, attempt],
    );
    if (!row) return undefined;
    const { account, stoppedBy, ...turn } = row;
    const task = taskSchema.parse(row.task);
    return { ...turn, task, settings: settingsOf(task.requester.id, account), stoppedBy: stoppedBy ?? undefined };
  }

  async holds({ turnId, attempt }: Lease): Promise<boolean> {
    const rows = await this.#database.query("SELECT FROM ringi.turns WHERE id = $1 AND attempt = $2", [
      turnId,
      attempt,
    ]);
    return rows.length > 0;
  }

  async stop(target: { turnId: string } | { conversation: string }, by: string): Promise<void> {
    const latest =
      "(SELECT id FROM ringi.turns WHERE conversation = $1 AND claimed_at IS NOT NULL ORDER BY claimed_at DESC LIMIT 1)";
    await this.#database.query(
      `UPDATE ringi.turns SET stopped_by = coalesce(stopped_by, $2) WHERE id = ${"turnId" in target ? "$1" : latest}
       RETURNING pg_notify('${stops}', id || ' ' || stopped_by)`,
      ["turnId" in target ? target.turnId : target.conversation, by],
    );
  }

  onStop(listener: (turnId: string, by: string) => void): Promise<void> {
    return this.#database.listen(stops, (payload) => {
      const [turnId = "", ...name] = payload.split(" ");
      listener(turnId, name.join(" "));
    });
  }
}
