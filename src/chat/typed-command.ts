const slash = /^[/／](?:(ringi)(?:\s+|$))?/i;
const mentionedCommand = /^(?:@[^\n/／]{1,80}\s)?[/／][a-z-]+(?:\s|$)/i;

/**
 * Reads a message, with the bot's mention taken out, that opens like `/memory list` or `/ringi memory list`.
 * Without `/ringi`, it is a command only if its first word is one: `/tmp is full` is not.
 */
export function typedCommand(text: string): { text: string; isExplicit: boolean } | undefined {
  // The bot shows commands as inline code, and people paste them so.
  const bare = text
    .trim()
    .replace(/^`+\s*(\/ringi\s[^`]*)`+$/i, "$1")
    .trim();
  const found = slash.exec(bare);
  return found ? { text: bare.slice(found[0].length), isExplicit: found[1] !== undefined } : undefined;
}

/** For a thread that is read later, where mentions are names. In doubt it says yes, which loses one line of context. */
export function looksLikeCommand(text: string): boolean {
  return typedCommand(text)?.isExplicit || (text.includes("@") && mentionedCommand.test(text.normalize("NFKC").trim()));
}
