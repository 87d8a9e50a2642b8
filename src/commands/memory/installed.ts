import { UserMemory } from "../../memory/user-memory.ts";
import type { Runtime } from "../../runtime/runtime.ts";

export function memoryOf({ agent }: Runtime): UserMemory | undefined {
  return agent.options.memory instanceof UserMemory ? agent.options.memory : undefined;
}
