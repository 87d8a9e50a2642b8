import { afterAll, beforeAll } from "vitest";
import { Database } from "../../adapters/postgres/database.ts";
import { PostgresStore } from "../../adapters/postgres/index.ts";
import { type FreshDatabase, freshDatabase } from "../support/database.ts";

/** One store for a whole test file. */
export function usePostgres() {
  const postgres = {} as { fresh: FreshDatabase; store: PostgresStore };
  beforeAll(async () => {
    postgres.fresh = await freshDatabase();
    postgres.store = new PostgresStore(new Database(postgres.fresh.location));
  });
  afterAll(async () => {
    await postgres.store.close();
    await postgres.fresh.remove();
  });
  return postgres;
}
