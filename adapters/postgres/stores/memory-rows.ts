import type { Memory } from "../../../src/memory/fact.ts";
import type { Scope } from "../../../src/memory/store.ts";
import { accountsOfPerson } from "./person.ts";

export const columns = `id, account, text, topics, audience, source, updated_at AS "updatedAt"`;

/** Conditions on `scopeParams`. */
export const owned = `account = ANY (${accountsOfPerson("$1")})`;
export const inScope = `${owned} AND ($2::text[] IS NULL OR audience = ANY ($2))`;

export function scopeParams({ account, audiences }: Scope): unknown[] {
  return [account, audiences === "all" ? null : audiences];
}

export interface MemoryRow extends Omit<Memory, "source" | "updatedAt"> {
  source: Memory["source"] | null;
  /** A string where the row has come as JSON. */
  updatedAt: Date | string;
}

export function memoryOf({ source, updatedAt, ...memory }: MemoryRow): Memory {
  return { ...memory, ...(source && { source }), updatedAt: new Date(updatedAt) };
}
