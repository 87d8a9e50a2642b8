import { restore as restoreInto } from "../../../adapters/postgres/backup/restore.ts";
import { locationFrom } from "../../../adapters/postgres/index.ts";
import { print } from "./output.ts";

export async function restore(file: string): Promise<void> {
  const { rows, jobs, createdAt, migrated } = await restoreInto(locationFrom(process.env), file);
  await print(`Restored the backup of ${createdAt}. Rows: ${rows}. Queued turns: ${jobs}.`);
  if (migrated.length > 0) await print(`Applied ${migrated.join(", ")}.`);
}
