import { createHash, randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { cp, mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import pg from "pg";
import { bossOf } from "../../adapters/postgres/boss.ts";
import { Database, type Location } from "../../adapters/postgres/database.ts";
import { SocketLock } from "../../adapters/postgres/embedded/lock.ts";
import { silentLog } from "../../src/agent/log.ts";

export interface FreshDatabase {
  location: Location;
  /** Points a child process at the database. */
  env: Record<string, string>;
  remove(): Promise<void>;
}

const root = fileURLToPath(new URL("../..", import.meta.url));

export const serverUrl = process.env.TEST_DATABASE_URL;

/** An empty database: on the server that TEST_DATABASE_URL names, or else embedded. */
export function freshDatabase(): Promise<FreshDatabase> {
  return serverUrl ? freshServerDatabase(serverUrl) : freshDataDirectory();
}

/** Embedded whatever is selected, and migrated already. */
export async function freshDataDirectory(): Promise<FreshDatabase & { location: { dataDir: string } }> {
  const dataDir = await mkdtemp(join(tmpdir(), "ringi-test-"));
  await cp(await template(), join(dataDir, "postgres"), { recursive: true });
  return {
    location: { dataDir },
    env: { RINGI_DATA_DIR: dataDir },
    remove: () => rm(dataDir, { recursive: true, force: true, maxRetries: 3 }),
  };
}

async function freshServerDatabase(server: string): Promise<FreshDatabase> {
  const name = `ringi_test_${randomUUID().replaceAll("-", "")}`;
  const administer = async (statement: string) => {
    const client = new pg.Client(server);
    await client.connect();
    await client.query(statement).finally(() => client.end());
  };
  await administer(`CREATE DATABASE ${name}`);
  const url = Object.assign(new URL(server), { pathname: name }).href;
  return {
    location: { url },
    env: { DATABASE_URL: url },
    remove: () => administer(`DROP DATABASE IF EXISTS ${name} WITH (FORCE)`),
  };
}

/** Creating a cluster takes seconds, so one is kept for each state of the schema. */
async function template(): Promise<string> {
  const path = join(root, ".cache", `postgres-${schemaKey()}`);
  if (existsSync(path)) return path;
  const dataDir = join(root, ".cache", "postgres-draft");
  const release = await takeTurn();
  try {
    if (existsSync(path)) return path;
    await rm(dataDir, { recursive: true, force: true });
    const database = new Database({ dataDir });
    await bossOf(database, silentLog).finally(() => database.close());
    await rename(join(dataDir, "postgres"), path);
    return path;
  } finally {
    await release();
  }
}

async function takeTurn() {
  const folder = join(root, ".cache", "locks");
  await mkdir(folder, { recursive: true });
  const lock = new SocketLock(folder, "template");
  for (;;) {
    const release = await lock.acquire((socket) => socket.destroy());
    if (release) return release;
    await sleep(100);
  }
}

function schemaKey(): string {
  const files = [
    ...readdirSync(join(root, "migrations")).map((file) => join("migrations", file)),
    ...["@electric-sql/pglite", "pg-boss"].map((name) => join("node_modules", name, "package.json")),
  ];
  const hash = createHash("sha256");
  for (const file of files.sort()) hash.update(readFileSync(join(root, file)));
  return hash.digest("hex").slice(0, 16);
}
