// Controls, formatting and direction marks, blanks that are not a space, and whatever else draws nothing.
const invisible = /(?![\n \u3000])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** Spells out the characters that could make text read as something it is not. */
export function reveal(text: string): string {
  return text.replace(invisible, (found) => `\\u{${found.codePointAt(0)?.toString(16).toUpperCase()}}`);
}

/** A value as JSON, in which every character can be seen. */
export function literal(value: unknown): string {
  return reveal(JSON.stringify(value, null, 2));
}

/** At most `length` characters, with an ellipsis if any are left out. */
export function excerpt(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, "")}…`;
}
