import type { Audience } from "../agent/audience.ts";
import type { Store } from "../agent/store.ts";

export interface Memory {
  id: string;
  /** The account that it was learned from. */
  account: string;
  text: string;
  audience: Audience;
  updatedAt: Date;
}

/** Every query is confined to one person's memories, and to the audiences that may be heard. */
export interface MemoryScope {
  userId: string;
  audiences: Audience[] | "all";
}

export interface MemoryStore {
  /** Newest first. */
  list(scope: MemoryScope, page: { offset: number; limit: number }): Promise<{ memories: Memory[]; total: number }>;
  /** Adding the same id again changes nothing. */
  add(memory: Omit<Memory, "updatedAt">): Promise<void>;
  change(
    scope: MemoryScope,
    id: string,
    change: Partial<Pick<Memory, "text" | "audience">>,
  ): Promise<Memory | undefined>;
  delete(scope: MemoryScope, id: string): Promise<Memory | undefined>;
  clear(userId: string): Promise<void>;
}

export function hasMemories(store: Store): store is Store & { memories: MemoryStore } {
  return "memories" in store;
}
