import { expect, it } from "vitest";
import { lists } from "../../src/toolkits/index.ts";
import { call, calls, scripted } from "../agent/harness.ts";
import { perform } from "./harness.ts";

const add = (list: string, ...items: string[]): [string, unknown] => ["add_to_list", { list, items }];
const numbered = (count: number, stem = "item") => Array.from({ length: count }, (_, index) => `${stem}${index}`);

it("adds, marks, removes and deletes, whatever the case or width", async () => {
  const { last } = await perform(
    [lists()],
    [
      add("Shopping", "Milk", "牛乳", "eggs"),
      add("__proto__", "x"),
      add("ｓｈｏｐｐｉｎｇ", "milk"),
      ["mark_list_items", { list: "shopping", items: ["MILK"] }],
      ["remove_from_list", { list: "shopping", items: ["eggs"] }],
      ["delete_list", { list: "__proto__" }],
      ["show_lists"],
    ],
  );
  const items = [
    { text: "Milk", done: true },
    { text: "牛乳", done: false },
  ];
  expect(JSON.parse(last.result)).toEqual([{ name: "Shopping", items }]);
});

it("loses nothing to parallel calls, and keeps sessions apart", async () => {
  const parallel = calls(...numbered(30).map((item) => add("a", item)));
  const { agent } = scripted([parallel, "Done", call("show_lists"), "Done", call("show_lists"), "Done"], {
    tools: [lists()],
  });
  await agent.run("Add", { sessionId: "one" });
  const show = async (sessionId: string) => JSON.parse((await agent.run("Show", { sessionId })).toolCalls[0].result);
  expect((await show("one"))[0].items).toHaveLength(30);
  expect(await show("two")).toEqual([]);
});

it.each([
  ["500 items", add("a", ...numbered(500))],
  ["200000 characters", add("b", ...numbered(300, "x".repeat(900)))],
  ['The items are ["first"]', ["remove_from_list", { list: "a", items: ["first", "other"] }]],
  ['The lists are ["a"]', ["delete_list", { list: "b" }]],
])("changes nothing, and says %s", async (cause, step) => {
  const { result, last } = await perform([lists()], [add("a", "first"), step, ["show_lists"]]);
  expect(result.toolCalls[1]).toMatchObject({ status: "error", result: expect.stringContaining(cause) });
  expect(JSON.parse(last.result)).toEqual([{ name: "a", items: [{ text: "first", done: false }] }]);
});

it("holds 50 lists", async () => {
  const { agent } = scripted([calls(...numbered(51).map((name) => add(name, "x"))), "Done"], { tools: [lists()] });
  const failed = (await agent.run("Add")).toolCalls.filter(({ status }) => status === "error");
  expect(failed).toMatchObject([{ result: expect.stringContaining("50 lists") }]);
});
