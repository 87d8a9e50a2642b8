import { Database } from "../../../adapters/postgres/database.ts";
import { locationFrom, PostgresStore } from "../../../adapters/postgres/index.ts";

/** Lends the bot's database to a command, whether or not the bot is running. */
export async function withStore<T>(work: (store: PostgresStore) => Promise<T>): Promise<T> {
  const store = new PostgresStore(new Database(locationFrom(process.env)));
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
