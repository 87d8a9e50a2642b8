import type { PoolClient } from "pg";
import { MigrationExecutor } from "typeorm";
import { silentLog } from "../../../src/agent/log.ts";
import { connect } from "../connect.ts";
import type { Location, Sql } from "../database.ts";
import { checkUrl, diagnose } from "../diagnose.ts";
import { DataDirectory, type Role } from "../embedded/directory.ts";

/** One connection to a database as it is. Unlike `Database`, it migrates nothing unasked and times no statement. */
export interface Session extends Sql {
  migrator: MigrationExecutor;
  transaction<T>(mode: string, work: () => Promise<T>): Promise<T>;
}

/** Values travel as text, so both ends must write and read it alike. A slow disk may keep a transaction waiting. */
const SETTINGS = `
  SET LOCAL datestyle = 'ISO, YMD'; SET LOCAL timezone = 'UTC'; SET LOCAL intervalstyle = 'postgres';
  SET LOCAL extra_float_digits = 3; SET LOCAL statement_timeout = 0`;
const PATIENCE = "SET LOCAL idle_in_transaction_session_timeout = '10min'";

export async function withSession<T>(
  location: Location,
  role: Role,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const explain = (error: unknown): never => {
    throw diagnose(error, location);
  };
  if ("url" in location) checkUrl(location.url);
  const target =
    "url" in location ? location.url : await DataDirectory.open(location.dataDir, role, silentLog).catch(explain);
  try {
    const { source } = await connect(target, silentLog).catch(explain);
    const runner = source.createQueryRunner();
    try {
      const client: PoolClient = await runner.connect();
      return await work({
        query: async (text, params) => (await client.query(text, params)).rows,
        migrator: new MigrationExecutor(source, runner),
        async transaction(mode, steps) {
          await runner.startTransaction();
          await client.query(`SET TRANSACTION ${mode}; ${SETTINGS}; ${"url" in location ? PATIENCE : ""}`);
          const result = await steps();
          await runner.commitTransaction();
          return result;
        },
      });
    } finally {
      if (runner.isTransactionActive) await runner.rollbackTransaction().catch(() => {});
      await runner.release();
      await source.destroy();
    }
  } finally {
    if (typeof target !== "string") await target.close();
  }
}
