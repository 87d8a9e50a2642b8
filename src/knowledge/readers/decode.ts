import { getBOMEncoding, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { analyse } from "chardet";

const SAMPLE_BYTES = 256 * 1024;
const SURE = 80;
/** The detector takes a short Japanese file for a Western one, in which these bytes would be runs of quotation marks. */
const SHIFT_JIS_WORD = /([\x81-\x9f][\x40-\xfc]){2}/;

/** Bytes as text, in the first encoding that they are valid in: the marked one, UTF-8, the declared one, a detected one. */
export function decode(bytes: Uint8Array, declared?: string): string {
  const marked = getBOMEncoding(bytes);
  if (marked) return new TextDecoder(marked).decode(bytes);
  // UTF-16 and ISO-2022-JP can pass for UTF-8, but for their NULs and escapes.
  const utf8 = bytes.includes(0) || bytes.includes(0x1b) ? undefined : strictly("utf-8", bytes);
  return utf8 ?? strictly(declared, bytes) ?? detected(bytes);
}

function detected(bytes: Uint8Array): string {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const guesses = analyse(sample);
  const [best] = guesses;
  // A sure guess stands even if a few bytes are bad.
  if (best && best.confidence >= SURE && normalizeEncoding(best.name)) return new TextDecoder(best.name).decode(bytes);
  const names = guesses.map(({ name }) => name);
  if (SHIFT_JIS_WORD.test(Buffer.from(sample).toString("latin1"))) names.unshift("Shift_JIS");
  for (const name of names) {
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
