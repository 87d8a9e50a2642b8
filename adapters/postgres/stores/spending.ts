import type { Spending, SpendingStore } from "../../../src/runtime/spending.ts";
import type { Sql } from "../database.ts";
import { accountsOfPerson } from "./person.ts";

export class PostgresSpending implements SpendingStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  async record({ turnId, account, workspace, resetsAt, tokens }: Spending): Promise<void> {
    await this.#sql.query(
      `INSERT INTO ringi.spending (turn_id, account, workspace, resets_at, tokens) VALUES ($1, $2, $3, $4, $5)
       ON CONFLICT (turn_id) DO UPDATE SET tokens = excluded.tokens`,
      [turnId, account, workspace, resetsAt, Math.round(tokens)],
    );
  }

  async totals(of: Omit<Spending, "turnId" | "tokens">): Promise<{ person: number; workspace: number }> {
    const sum = "SELECT coalesce(sum(tokens), 0)::float8 FROM ringi.spending WHERE resets_at = $3";
    const [totals] = await this.#sql.query<{ person: number; workspace: number }>(
      `SELECT (${sum} AND account = ANY (${accountsOfPerson("$1")})) AS person, (${sum} AND workspace = $2) AS workspace`,
      [of.account, of.workspace, of.resetsAt],
    );
    return totals ?? { person: 0, workspace: 0 };
  }

  async pace(turnId: string): Promise<{ position: number; resetsAt: Date }> {
    const [pace] = await this.#sql.query<{ position: number; resetsAt: Date }>(
      `SELECT minute + interval '1 minute' AS "resetsAt", (
         SELECT count(*)::int FROM ringi.turns other
         WHERE other.account = ANY (${accountsOfPerson("turn.account")}) AND other.created_at BETWEEN minute AND turn.created_at
           AND other.task ->> 'kind' = 'message') AS position
       FROM ringi.turns turn, date_trunc('minute', turn.created_at) AS minute WHERE turn.id = $1`,
      [turnId],
    );
    return pace ?? { position: 1, resetsAt: new Date() };
  }
}
