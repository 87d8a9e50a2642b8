import type { AccountSettings, AccountStore } from "../../../src/runtime/people.ts";
import type { Database } from "../database.ts";
import { type AccountRow, accountTable } from "./tables.ts";

/** An account needs no row until it has a setting or a link: by itself, its user id is its own id. */
export function settingsOf(account: string, row: AccountRow | null): AccountSettings {
  return { userId: row?.userId ?? account, locale: row?.locale ?? undefined, timeZone: row?.timeZone ?? undefined };
}

export class PostgresAccounts implements AccountStore {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async settings(id: string): Promise<AccountSettings> {
    const accounts = await this.#database.repository(accountTable);
    return settingsOf(id, await accounts.findOneBy({ id }));
  }

  async update(id: string, change: Omit<AccountSettings, "userId">): Promise<void> {
    const accounts = await this.#database.repository(accountTable);
    await accounts.createQueryBuilder().insert().values({ id, userId: id }).orIgnore().execute();
    await accounts.update({ id }, change);
  }

  async aliases(id: string): Promise<string[]> {
    const accounts = await this.#database.repository(accountTable);
    const linked = await accounts.findBy({ userId: (await this.settings(id)).userId });
    return [...new Set([id, ...linked.map((account) => account.id)])];
  }
}
