import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { analyse } from "chardet";

const SAMPLE_BYTES = 256 * 1024;

/** Bytes as text, in the first encoding that they are valid in: the marked one, UTF-8, the declared one, a detected one. */
export function decode(bytes: Uint8Array, declared?: string): string {
  const marked = getBOMEncoding(bytes);
  if (marked) return new TextDecoder(marked).decode(bytes);
  // UTF-16 and ISO-2022-JP can pass for UTF-8, but for their NULs and escapes.
  const utf8 = bytes.includes(0) || bytes.includes(0x1b) ? undefined : strictly("utf-8", bytes);
  return utf8 ?? strictly(declared, bytes) ?? detected(bytes);
}

function detected(bytes: Uint8Array): string {
  for (const { name } of analyse(bytes.subarray(0, SAMPLE_BYTES))) {
    const text = strictly(name, bytes);
    if (text !== undefined) return text;
  }
  return new TextDecoder().decode(bytes);
}

function strictly(label: string | undefined, bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(normalizeEncoding(label ?? "") ?? "", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
