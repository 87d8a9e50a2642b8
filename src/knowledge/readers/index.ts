import type { Document } from "../document.ts";
import { claimedFormat, type DocumentFile } from "./formats.ts";
import { LIMITS, type Limits, MEGABYTE } from "./limits.ts";
import { parseInWorker } from "./pool.ts";
import { DocumentError, tooLarge } from "./refusal.ts";

export { documentText } from "../document.ts";
export type { DocumentFile } from "./formats.ts";
export { LIMITS } from "./limits.ts";
export { DocumentError } from "./refusal.ts";

export interface ReadOptions {
  signal?: AbortSignal | undefined;
  /** Replaces some of the default limits. */
  limits?: Partial<Limits>;
}

/** Reads a file in a worker process. Rejects with a `DocumentError` when the file cannot be read. */
export async function readDocument(file: DocumentFile, options: ReadOptions = {}): Promise<Document> {
  const { name, bytes, mimeType } = file;
  const limits = { ...LIMITS, ...options.limits };
  if (bytes.length > limits.fileBytes) {
    throw new DocumentError(name, tooLarge(`it is larger than ${limits.fileBytes / MEGABYTE} MB`));
  }
  const outcome = await parseInWorker({ file: { name, bytes, mimeType }, limits }, options.signal);
  if (outcome.kind === "refused") throw new DocumentError(name, outcome);
  return outcome.document;
}

/** Whether the name or the type is that of a supported format: a test to make before fetching the bytes. */
export function isReadable(name: string, mimeType?: string): boolean {
  return claimedFormat(name, mimeType) !== undefined;
}
