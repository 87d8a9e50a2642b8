import { once } from "node:events";

/** Writes a line to standard output, at the reader's pace. */
export async function print(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, "drain");
}
