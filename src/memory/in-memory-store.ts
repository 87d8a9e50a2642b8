import type { Memory, MemoryScope, MemoryStore } from "./store.ts";

/** For an agent with no store, where a user is one account. */
export class InMemoryMemories implements MemoryStore {
  readonly #byUser = new Map<string, Map<string, Memory>>();

  async list(
    scope: MemoryScope,
    page: { offset: number; limit: number },
  ): Promise<{ memories: Memory[]; total: number }> {
    const all = this.#within(scope).reverse();
    return { memories: all.slice(page.offset, page.offset + page.limit), total: all.length };
  }

  async add(memory: Omit<Memory, "updatedAt">): Promise<void> {
    const own = this.#byUser.get(memory.account) ?? new Map<string, Memory>();
    if (!own.has(memory.id)) own.set(memory.id, { ...memory, updatedAt: new Date() });
    this.#byUser.set(memory.account, own);
  }

  async change(scope: MemoryScope, id: string, change: Partial<Memory>): Promise<Memory | undefined> {
    const old = await this.delete(scope, id);
    if (!old) return undefined;
    await this.add({ ...old, ...change });
    return this.#byUser.get(scope.userId)?.get(id);
  }

  async delete(scope: MemoryScope, id: string): Promise<Memory | undefined> {
    const memory = this.#within(scope).find((each) => each.id === id);
    if (memory) this.#byUser.get(scope.userId)?.delete(id);
    return memory;
  }

  async clear(userId: string): Promise<void> {
    this.#byUser.delete(userId);
  }

  #within({ userId, audiences }: MemoryScope): Memory[] {
    const own = [...(this.#byUser.get(userId)?.values() ?? [])];
    return own.filter(({ audience }) => audiences === "all" || audiences.includes(audience));
  }
}
