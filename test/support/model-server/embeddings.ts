import { createHash } from "node:crypto";
import type { WireBody } from "./types.ts";

const words = new Intl.Segmenter("en", { granularity: "word" });

/** A unit vector that is close to those of texts with the same words. */
export function bagOfWords(text: string, dimensions = 1536): number[] {
  const found = [...words.segment(text.toLowerCase())].filter((word) => word.isWordLike).map((word) => word.segment);
  const vector = new Array<number>(dimensions).fill(0);
  for (const word of found.length > 0 ? found : [""]) {
    vector[createHash("md5").update(word).digest().readUInt32LE() % dimensions]++;
  }
  const length = Math.hypot(...vector);
  return vector.map((count) => count / length);
}

export function embeddings(body: WireBody): [status: number, reply: object] {
  const input: string[] = [body.input].flat();
  if (input.length === 0 || input.length > 2048 || input.some((text) => !text)) {
    return [400, { error: { message: "'input' takes 1 to 2048 strings, none empty", type: "invalid_request_error" } }];
  }
  const data = input.map((text, index) => ({
    object: "embedding",
    index,
    embedding: bagOfWords(text, body.dimensions),
  }));
  return [200, { object: "list", model: body.model, data, usage: { prompt_tokens: 1, total_tokens: 1 } }];
}
