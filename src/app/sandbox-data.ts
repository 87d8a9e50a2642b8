import { join } from "node:path";

/** The sandbox's own database. It ignores DATABASE_URL, so that it never touches a real bot's data. */
export function sandboxLocation(env: NodeJS.ProcessEnv): { dataDir: string } {
  return { dataDir: join(env.RINGI_DATA_DIR?.trim() || "./.ringi", "sandbox") };
}
