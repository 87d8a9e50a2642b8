export type { Channel, Person, SeenMessage, SeenModal, StandIn } from "../sandbox/stand-in.ts";
export { Driver, type Pattern, ThreadDriver } from "./driver.ts";
export { type ScriptedModel, type ScriptedReply, type ScriptedStep, scriptedModel } from "./scripted-model.ts";
export { type TestBot, type TestBotOptions, testBot } from "./test-bot.ts";
