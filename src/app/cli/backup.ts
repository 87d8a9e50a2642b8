import { backUp } from "../../../adapters/postgres/backup/back-up.ts";
import { locationFrom } from "../../../adapters/postgres/index.ts";
import { print } from "./output.ts";

export async function backup(file: string): Promise<void> {
  // So that an interrupted backup takes its unfinished file with it.
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());
  const { rows, jobs } = await backUp(locationFrom(process.env), file, stopping.signal);
  await print(`Backed up to ${file}. Rows: ${rows}. Queued turns: ${jobs}.`);
}
