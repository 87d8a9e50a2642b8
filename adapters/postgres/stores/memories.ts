import type { Memory, MemoryScope, MemoryStore } from "../../../src/memory/store.ts";
import type { Sql } from "../database.ts";

const columns = `id, account, text, audience, updated_at AS "updatedAt"`;
const owned = "account = ANY (ARRAY(SELECT id FROM ringi.accounts WHERE user_id = $1) || $1::text)";
const inScope = `${owned} AND ($2::text[] IS NULL OR audience = ANY ($2))`;

function scopeParams({ userId, audiences }: MemoryScope): unknown[] {
  return [userId, audiences === "all" ? null : audiences];
}

export class PostgresMemories implements MemoryStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  async list(
    scope: MemoryScope,
    page: { offset: number; limit: number },
  ): Promise<{ memories: Memory[]; total: number }> {
    const rows = await this.#sql.query<Memory & { total: number }>(
      `SELECT ${columns}, count(*) OVER ()::int AS total FROM ringi.memories WHERE ${inScope}
       ORDER BY updated_at DESC, id OFFSET $3 LIMIT $4`,
      [...scopeParams(scope), page.offset, page.limit],
    );
    return { memories: rows.map(({ total: _, ...memory }) => memory), total: rows[0]?.total ?? 0 };
  }

  async add({ id, account, text, audience }: Omit<Memory, "updatedAt">): Promise<void> {
    await this.#sql.query(
      "INSERT INTO ringi.memories (id, account, text, audience) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
      [id, account, text, audience],
    );
  }

  async change(scope: MemoryScope, id: string, { text, audience }: Partial<Memory>): Promise<Memory | undefined> {
    const [memory] = await this.#sql.query<Memory>(
      `UPDATE ringi.memories SET text = coalesce($4, text), audience = coalesce($5, audience), updated_at = now()
       WHERE ${inScope} AND id = $3 RETURNING ${columns}`,
      [...scopeParams(scope), id, text ?? null, audience ?? null],
    );
    return memory;
  }

  async delete(scope: MemoryScope, id: string): Promise<Memory | undefined> {
    const [memory] = await this.#sql.query<Memory>(
      `DELETE FROM ringi.memories WHERE ${inScope} AND id = $3 RETURNING ${columns}`,
      [...scopeParams(scope), id],
    );
    return memory;
  }

  async clear(userId: string): Promise<void> {
    await this.#sql.query(`DELETE FROM ringi.memories WHERE ${owned}`, [userId]);
  }
}
