const REPLACEMENT = "\uFFFD";
const SUSPECT_ESCAPE = /\\u(?:0000|d[89a-f])/i;
/** Matches every escape in turn, so that an escaped backslash is not taken for the start of another. */
const ESCAPE = /\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\u0000|\\ud[89a-f]\w\w)|\\./gi;

/** Postgres refuses NUL in text, and NUL or half a surrogate pair in jsonb. Each becomes U+FFFD. */
export function storable(value: unknown): unknown {
  if (typeof value === "string") return storableText(value);
  if (Array.isArray(value)) return value.map(storable);
  const plain = typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
  return plain ? storableText(JSON.stringify(value)) : value;
}

function storableText(text: string): string {
  const clean = text.replaceAll("\0", REPLACEMENT);
  if (!SUSPECT_ESCAPE.test(clean)) return clean;
  try {
    JSON.parse(clean);
    return clean.replace(ESCAPE, (whole, refused) => (refused ? REPLACEMENT : whole));
  } catch {
    // Outside JSON an escape is ordinary text.
    return clean;
  }
}
