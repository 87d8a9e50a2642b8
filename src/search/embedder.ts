export interface Embedder {
  /** Names the vector space: vectors from embedders with different ids must not be compared. */
  readonly id: string;
  /** One vector for each text, in order. A failure rejects with a `RingiError`. */
  embed(texts: string[], signal?: AbortSignal): Promise<number[][]>;
}
