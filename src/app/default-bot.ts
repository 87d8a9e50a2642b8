import { Agent } from "../agent/agent.ts";
import { userInput } from "../agent/user-input.ts";
import { userMemory } from "../memory/user-memory.ts";
import type { BotOptions } from "./config.ts";

const instructions = "You are a team's assistant in chat. Answer briefly, in Markdown, in the speaker's language.";

export function defaultBot(_env: NodeJS.ProcessEnv): BotOptions {
  return { agent: new Agent({ name: "Ringi", instructions, tools: [userInput()], memory: userMemory() }) };
}
