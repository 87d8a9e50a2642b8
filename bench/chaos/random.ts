import { createHash } from "node:crypto";

export interface Random {
  /** A whole number from `least` to `most`. */
  between(least: number, most: number): number;
  chance(probability: number): boolean;
  pick<T>(items: readonly T[]): T;
}

/** Each purpose has its own sequence, so the seed fixes every choice however the processes interleave. */
export function randomFor(seed: number, purpose: string): Random {
  let drawn = 0;
  const next = (): number =>
    createHash("sha256").update(`${seed}/${purpose}/${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number): number => least + Math.floor(next() * (most - least + 1));
  return {
    between,
    chance: (probability) => next() < probability,
    pick: <T>(items: readonly T[]): T => items[between(0, items.length - 1)] as T,
  };
}
