import type { Runtime } from "../../runtime/runtime.ts";
import { forgetMe } from "../forget-me.ts";
import { linking } from "../link.ts";
import { session } from "../session.ts";
import type { Topic } from "../topic.ts";
import { memoryCommands } from "./commands.ts";
import { memoryControls } from "./controls.ts";
import { memoryOf } from "./installed.ts";

/** What the bot keeps about people and their sessions. Only the first of these needs an agent with memory. */
export function memoryTopics(runtime: Runtime): Topic[] {
  const memory = memoryOf(runtime);
  const own = memory ? [{ commands: memoryCommands(memory), ...memoryControls(memory) }] : [];
  return [...own, linking, forgetMe, session];
}
