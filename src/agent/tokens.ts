/** Errs on the high side, with no tokeniser: about three ASCII characters make a token, and any other is one. */
export function estimateTokens(text: string): number {
  const beyondAscii = Math.min(text.length, (Buffer.byteLength(text) - text.length) / 2);
  return Math.ceil((text.length - beyondAscii) / 3 + beyondAscii);
}
