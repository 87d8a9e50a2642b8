import type { RunContext } from "./context.ts";
import { RingiError } from "./errors.ts";
import type { AgentOptions } from "./options.ts";
import type { Store } from "./store.ts";
import type { Tool } from "./tool.ts";

/** Tools that belong together, and the way in which memory and knowledge plug into an agent. */
export interface Toolkit {
  readonly name: string;
  /** Asked at every run, so the list may change. */
  tools(): Tool[] | Promise<Tool[]>;
  /** The same for every run, so that it can stay in the provider's prompt cache. */
  readonly instructions?: string;
  /** Text for this run's prompt alone. It is never stored. */
  recall?(run: RunContext): Promise<string | undefined>;
  /** Called when the agent is given a store. */
  attach?(store: Store): void;
  /** Releases processes and connections. */
  close?(): Promise<void>;
}

function isToolkit(item: Tool | Toolkit): item is Toolkit {
  return "tools" in item;
}

export function toolkitsOf({ tools = [], memory, knowledge }: AgentOptions): Toolkit[] {
  return [...tools.filter(isToolkit), memory, knowledge].filter((toolkit) => toolkit !== undefined);
}

/** Every tool of an agent, by name. */
export async function toolsOf(options: AgentOptions): Promise<Map<string, Tool>> {
  const single = (options.tools ?? []).filter((item): item is Tool => !isToolkit(item));
  const bundled = await Promise.all(toolkitsOf(options).map((toolkit) => toolkit.tools()));
  const tools = new Map<string, Tool>();
  for (const tool of [...single, ...bundled.flat()]) {
    if (tools.has(tool.name)) {
      throw new RingiError("invalid_config", `Two tools are named "${tool.name}"; rename or remove one.`);
    }
    tools.set(tool.name, tool);
  }
  return tools;
}
