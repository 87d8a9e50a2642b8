import { scriptedModel, type TestBot, testBot } from "ringi/testing";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { research } from "../../examples/research-agent.ts";
import support, { outbox, refunds } from "../../examples/support.ts";
import { call } from "../agent/harness.ts";
import { platforms } from "../support/chat.ts";
import { site } from "./harness.ts";

it("the research agent writes a report with the sources that it cites", async () => {
  const { url } = await site(({ url, headers }) => {
    const results = ["study", "unused"].map((name) => ({ url: `http://${headers.host}/${name}`, title: name }));
    return url === "/search" ? { results } : "<title>Field study</title><p>It works at -25 °C.</p>";
  });
  onTestFinished(() => void vi.unstubAllEnvs());
  const env = { TAVILY_API_KEY: "", EXA_API_KEY: "", SEARXNG_URL: url, RINGI_ALLOWED_HOSTS: "127.0.0.0/24" };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const model = scriptedModel([
    call("web_search", { query: "heat pumps" }),
    call("fetch_page", { url: `${url}made-up` }),
    call("fetch_page", { url: `${url}study` }),
    ({ messages }) => {
      const { text, source } = JSON.parse(messages.at(-1).content);
      return `# Heat pumps\n\n${text} [${source}]`;
    },
  ]);
  const report = await research("Heat pumps", model);
  expect(report).toBe(`# Heat pumps\n\nIt works at -25 °C. [3]\n\n## Sources\n\n- [3] Field study: ${url}study`);
  expect(model.requests[2].messages.at(-1).content).toContain("denied");
});

describe("the support bot", () => {
  const model = scriptedModel(({ messages }) => {
    const { role, content } = messages.at(-1);
    if (role === "tool") return content;
    const [, amount] = /Refund (\d+)/.exec(content) ?? [];
    if (amount) return call("refund", { order: "A-1001", amount: Number(amount), reason: "Broken" });
    return call("send_email", { subject: "Your refund", body: "It is on its way." });
  });
  let bot: TestBot;
  beforeAll(async () => {
    bot = await testBot(support, { model });
  });
  afterAll(() => bot.close());

  it.each(platforms)("refunds on %s once an admin approves, and never more than was paid", async (platform) => {
    refunds.clear();
    const [first, second] = [await bot[platform].mention("Refund 30"), await bot[platform].mention("Refund 40")];
    await Promise.all([first.card("Approve"), second.card("Approve")]);
    await bot[platform].privately("developer", () => first.click("Approve"));
    expect(refunds.size).toBe(0);
    await first.click("Approve", { as: "lead" });
    await first.reply("Refunded 30 dollars");
    await second.click("Approve", { as: "lead" });
    await second.reply("Only 18 dollars");
    expect([...refunds.values()]).toEqual([{ order: "A-1001", cents: 3000 }]);
  });

  it.each(platforms)("sends an e-mail on %s to the address from the form", async (platform) => {
    outbox.length = 0;
    const thread = await bot[platform].mention("Tell the customer");
    await thread.click("Fill in");
    await bot[platform].fillIn({ To: "customer@example.com" });
    await thread.click("Approve");
    await thread.reply("Sent to");
    expect(outbox).toEqual([{ to: "customer@example.com", subject: "Your refund", body: "It is on its way." }]);
  });
});
