export type { Memory } from "./fact.ts";
export type { MemoryOptions } from "./options.ts";
export type { Summary } from "./store.ts";
export { type UserMemory, userMemory } from "./user-memory.ts";
