import type { Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";

const decoders = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** Unpacks a body with this `content-encoding`, if it needs unpacking. */
export function decoderFor(encoding: string | null | undefined): Transform | undefined {
  return decoders.get(encoding?.toLowerCase() ?? "")?.();
}
