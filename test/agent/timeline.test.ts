import { expect, it } from "vitest";
import { drive } from "../../src/agent/loop.ts";
import { summaryOf } from "../../src/agent/timeline.ts";
import { opened, scripted, speaker } from "./harness.ts";

it("lists a run under the account by which it can be found again", async () => {
  const { agent } = scripted(["OK"]);
  const { sessions } = agent.store;
  const member = { ...speaker, account: "slack:T1:U1", handle: "slack:U1" };
  await drive(
    await opened(agent.options, { sessions, input: { text: "Hi", speaker: member, place: { kind: "direct" } } }),
  );
  const account = /slack:\S+/.exec(summaryOf(await sessions.run("r")))[0];
  expect(await sessions.list({ account, limit: 1 })).toHaveLength(1);
});
