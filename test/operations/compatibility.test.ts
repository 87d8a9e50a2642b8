import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { restore } from "../../adapters/postgres/backup/restore.ts";
import type { Person, SeenMessage } from "../../src/sandbox/stand-in.ts";
import type { Driver } from "../../src/testing/driver.ts";
import { type TestBot, testBot } from "../../src/testing/test-bot.ts";
import { type Cards, fixtureBot } from "../fixtures/bot.ts";
import { platforms } from "../support/chat.ts";
import { type FreshDatabase, freshDatabase, freshDataDirectory } from "../support/database.ts";
import { type Puppet, promptOf, startPuppet } from "../support/puppet.ts";

const fixtures = fileURLToPath(new URL("../fixtures", import.meta.url));
const releases = readdirSync(fixtures).filter((name) => /^\d/.test(name));

test("the embedded Postgres is the major version that wrote users' data directories", async () => {
  const { location, remove } = await freshDataDirectory();
  const major = await readFile(join(location.dataDir, "postgres/PG_VERSION"), "utf8").finally(remove);
  const owed =
    "This PGlite cannot open the data directories of earlier releases. Before this number changes, users are owed a " +
    "way across: either Ringi keeps the old PGlite to back up and restore a directory by itself at start, or the " +
    "release notes and docs/operations.md tell them to run ringi backup with the old release first";
  expect(major.trim(), owed).toBe("19");
});

/** The stand-ins start empty, so the old card is put back in a direct conversation, as it was posted then. */
async function putBack(chat: Driver, as: Person, { body }: Cards["form"]) {
  const { env, platform } = chat.standIn;
  const send = async (url: string, authorization: string, json: object) => {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(json) });
    return (await response.json()) as { id?: string; ts?: string };
  };
  const discord = (path: string, json: object) =>
    send(`${env.DISCORD_API_URL}/v10/${path}`, `Bot ${env.DISCORD_TOKEN}`, json);
  const posted =
    platform === "slack"
      ? await send(`${env.SLACK_API_URL}chat.postMessage`, `Bearer ${env.SLACK_BOT_TOKEN}`, body)
      : await discord("users/@me/channels", { recipient_id: chat.standIn.handle(as).split(":")[1] }).then(({ id }) =>
          discord(`channels/${id}/messages`, body),
        );
  const card = chat.standIn.messages().find(({ id }) => id === (posted.id ?? posted.ts));
  expect(card, JSON.stringify(posted)).toBeDefined();
  return card as SeenMessage;
}

const texts = (chat: Driver) => () =>
  chat.standIn
    .messages()
    .map(({ text }) => text)
    .join("\n");

describe.each(releases)("a database stored by %s", (release) => {
  let [database, puppet, bot] = [] as unknown as [FreshDatabase, Puppet, TestBot];
  let fixture: ReturnType<typeof fixtureBot>;
  let cards: Cards;

  beforeAll(async () => {
    [database, puppet] = await Promise.all([freshDatabase(), startPuppet()]);
    cards = JSON.parse(await readFile(join(fixtures, release, "cards.json"), "utf8"));
    await restore(database.location, join(fixtures, release, "database.backup"));
    fixture = fixtureBot(puppet.url);
    bot = await testBot(fixture.config, { database: database.location });
  });

  afterAll(async () => {
    await bot?.close();
    await Promise.all([puppet.close(), database.remove()]);
  });

  test.each(platforms)("runs the tool once when its old card on %s is approved twice", async (name) => {
    const chat = bot[name];
    const card = await putBack(chat, "developer", cards[name]);
    await chat.standIn.click("developer", card, "Approve");
    await expect.poll(texts(chat)).toContain(`Results: Refunded ${name}-order`);
    const again = await chat.privately("developer", () => chat.standIn.click("developer", card, "Approve"));
    expect(again.text).toMatch(/already/i);
    const refund = ["refund", { order: `${name}-order` }];
    expect(fixture.executions.filter((each) => JSON.stringify(each) === JSON.stringify(refund))).toHaveLength(1);
  });

  test("has the half-filled form as it was left", async () => {
    const { discord } = bot;
    const lead = { as: "lead" } as const;
    await discord.standIn.click("lead", await putBack(discord, "lead", cards.form), "Fill in");
    await discord.standIn.click("lead", await discord.privately("lead", () => discord.fillIn({}, lead)), "Next");
    await discord.fillIn({ Country: "Japan" }, lead);
    await expect.poll(texts(discord)).toContain("Shipped to 大阪");
    expect(fixture.executions).toContainEqual([
      "ship",
      expect.objectContaining({ name: "Front desk", country: "Japan" }),
    ]);
  });

  test.each(platforms)("remembers the person on %s", async (name) => {
    await (await bot[name].direct(`What do I drink on ${name}?`)).reply("Heard:");
    expect(promptOf(puppet.asked(`drink on ${name}`)[0])).toContain(`Drinks hojicha on ${name}`);
  });

  test("finds its knowledge, by word and by meaning", async () => {
    for (const query of ["reception", "internet"]) {
      expect(await fixture.knowledge.search(query)).toMatchObject([{ text: expect.stringContaining("wifi password") }]);
    }
  });

  test("runs the schedule that has come due", async () => {
    await expect.poll(texts(bot.slack)).toMatch(/Heard: .*Morning report/);
  });
});
