import { Database } from "../../../adapters/postgres/database.ts";
import { locationFrom, PostgresStore } from "../../../adapters/postgres/index.ts";
import { sandboxLocation } from "../sandbox-data.ts";

export interface DataOptions {
  sandbox?: boolean;
}

/** Lends the bot's database to a command, whether or not the bot is running. */
export async function withStore<T>({ sandbox }: DataOptions, work: (store: PostgresStore) => Promise<T>): Promise<T> {
  const store = new PostgresStore(new Database((sandbox ? sandboxLocation : locationFrom)(process.env)));
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
