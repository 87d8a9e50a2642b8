// Stores a database with work in progress in test/fixtures/<this version>/, for every later release to resume.
// Run it before a release, and never again for that version: npm run build && npx jiti scripts/make-fixture.ts
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { backUp } from "../adapters/postgres/backup/back-up.ts";
import { Database } from "../adapters/postgres/database.ts";
import type { Driver, ThreadDriver } from "../src/testing/driver.ts";
import { testBot } from "../src/testing/test-bot.ts";
import { type Cards, fixtureBot } from "../test/fixtures/bot.ts";
import { call, startPuppet } from "../test/support/puppet.ts";

const root = fileURLToPath(new URL("..", import.meta.url));
const { version } = JSON.parse(await readFile(join(root, "package.json"), "utf8"));
const folder = join(root, "test/fixtures", version);
const location = { dataDir: await mkdtemp(join(tmpdir(), "ringi-fixture-")) };

const puppet = await startPuppet();
const { config, knowledge } = fixtureBot(puppet.url);
const bot = await testBot(config, { database: location });
const database = new Database(location);
try {
  await knowledge.add([{ title: "Wifi", text: "Guests ask reception for the wifi password." }]);
  const cards = await converse(bot.slack, bot.discord);
  while ((await database.query("SELECT FROM ringi_queue.job WHERE state < 'completed'")).length > 0) await sleep(50);
  await database.close();
  await bot.close();
  await stopTheClocks();
  await mkdir(folder, { recursive: true });
  await backUp(location, join(folder, "database.backup"));
  await writeFile(join(folder, "cards.json"), `${JSON.stringify(cards, null, 2)}\n`);
  console.log(`Wrote ${folder}. Format it with npm run format.`);
} catch (error) {
  await database.close();
  await bot.close();
  throw error;
} finally {
  await puppet.close();
  await rm(location.dataDir, { recursive: true });
}

/** In direct messages, whose ids are the same in every stand-in. */
async function converse(slack: Driver, discord: Driver): Promise<Cards> {
  const schedule = await slack.direct(call("create_schedule", { prompt: "Morning report", cron: "0 9 1 1 *" }));
  await schedule.click("Approve");
  await schedule.reply("Scheduled");
  for (const chat of [slack, discord]) await chat.command(`memory add Drinks hojicha on ${chat.standIn.platform}`);

  const form = await discord.direct(call("ship"), { as: "lead" });
  const cards = {
    form: await cardOf(discord, form, "Fill in"),
    slack: await cardOf(slack, await slack.direct(call("refund", { order: "slack-order" })), "Approve"),
    discord: await cardOf(discord, await discord.direct(call("refund", { order: "discord-order" })), "Approve"),
  };
  await form.click("Fill in");
  const firstStep = { Name: "Front desk", Street: "1-1 Umeda", City: "大阪", Region: "Osaka", Postcode: "530-0001" };
  await discord.privately("lead", () => discord.fillIn(firstStep, { as: "lead" }));
  return cards;
}

async function cardOf(chat: Driver, thread: ThreadDriver, label: string): Promise<Cards["form"]> {
  await thread.card(label);
  const posts = chat.standIn.calls.filter(({ name }) => /^(chat\.postMessage|POST .*\/messages)$/.test(name));
  const post = posts.findLast(({ body }) => JSON.stringify(body).includes(`"${label}"`));
  if (!post) throw new Error(`No post has the button ${label}.`);
  return { name: post.name, body: post.body };
}

/** Whenever it is opened, the requests are still waiting and the schedule is due. */
async function stopTheClocks(): Promise<void> {
  const stopped = new Database(location);
  const postponed = (column: string): string =>
    `${column} = regexp_replace(${column}::text, '"expiresAt":"\\d{4}-\\d\\d-\\d\\d', '"expiresAt":"2999-01-01')::json`;
  await stopped.query(`
    UPDATE ringi.entries SET ${postponed("entry")};
    UPDATE ringi.requests SET ${postponed("request")}, expires_at = '2999-01-01';
    UPDATE ringi.schedules SET next_run_at = '2000-01-01'`);
  await stopped.close();
}
