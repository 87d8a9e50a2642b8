export { userMemory } from "./user-memory.ts";
