import "../../examples/testing.test.ts";
import { Agent } from "ringi";
import { Driver, scriptedModel, testBot } from "ringi/testing";
import { expect, onTestFinished, test } from "vitest";

test("a bot keeps its data across a restart, and a failed wait shows what was there instead", async () => {
  const model = scriptedModel(
    ({ messages }) => `You have written ${messages.filter(({ role }) => role === "user").length}.`,
  );
  const bot = await testBot({ agent: new Agent({ model }) });
  onTestFinished(bot.close);
  const thread = await bot.discord.direct("One");
  await thread.reply("written 1");
  await bot.restart();
  await thread.say("Two");
  await thread.reply("written 2");

  const impatient = await new Driver(bot.discord.standIn, 50).direct("Three");
  await expect(impatient.card("Approve")).rejects.toThrow(/a button "Approve" on discord. Seen:\s+developer: "Three"/);
});
