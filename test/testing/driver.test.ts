import { expect, test } from "vitest";
import { Driver } from "../../src/testing/driver.ts";

test("a pattern with the g flag matches every time", async () => {
  const opening = { id: "1", author: "developer", channel: "general", text: "Hi", controls: [] };
  const answer = { ...opening, id: "2", thread: "1", author: "bot", text: "Done" };
  const standIn = { say: async () => opening, messages: () => [opening, answer], onChange: () => () => {} };
  const thread = await new Driver(standIn, 50).say("Hi");
  const done = /done/gi;
  expect([await thread.glimpse(done), await thread.reply(done)]).toEqual([answer, answer]);
});
