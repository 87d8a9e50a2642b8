import { onTestFinished } from "vitest";
import { DiscordPlatform } from "../../adapters/discord/index.ts";
import { type Log, silentLog } from "../../src/agent/log.ts";
import { type DiscordStandIn, startDiscordStandIn } from "../../src/sandbox/discord/index.ts";
import type { DiscordStandInOptions } from "../../src/sandbox/discord/service.ts";
import { Bench, commands } from "../contract/bench.ts";

export function accessTo({ env }: DiscordStandIn) {
  return { token: env.DISCORD_TOKEN, apiUrl: env.DISCORD_API_URL };
}

/** Everything here is stopped when the test ends. */
export async function standInFor(options: DiscordStandInOptions = {}) {
  const standIn = await startDiscordStandIn({ rateLimits: false, ...options });
  onTestFinished(() => standIn.close());
  return standIn;
}

export async function replicaOf(standIn: DiscordStandIn, { specs = commands, log = silentLog as Log } = {}) {
  const bench = new Bench(standIn, new DiscordPlatform({ ...accessTo(standIn), log }));
  onTestFinished(() => bench.platform.stop());
  await bench.platform.start(bench.heard, specs);
  return bench;
}

export async function connectDiscord(options?: DiscordStandInOptions) {
  return replicaOf(await standInFor(options));
}
