import fc from "fast-check";
import { expect, test } from "vitest";
import { ThinkFilter } from "../../adapters/openai/think-filter.ts";

const settings = { seed: 7, numRuns: 1000 };
const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });

function split(input: string, chunkSizes = [input.length], scope?: "leading") {
  const parts = { text: "", reasoning: "" };
  const filter = new ThinkFilter((type, text) => {
    parts[type] += text;
  }, scope);
  for (let start = 0, turn = 0; start < input.length; turn++) {
    const end = start + chunkSizes[turn % chunkSizes.length];
    filter.write(input.slice(start, end));
    start = end;
  }
  filter.end();
  return parts;
}

const madeOf = (...pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 20 }).map((all) => all.join(""));

test.each([
  ["<think>a</think>\n\nb", "b", "a"],
  ["a <think>b</think>c", "a c", "b"],
  ["<think>never closed</thi", "", "never closed</thi"],
  ["a stray ` tick\n<think>b</think>", "a stray ` tick\n", "b"],
  ["よろしく~~~\n<think>b</think>", "よろしく~~~\n", "b"],
  ["`code`<think>`</think>x", "`code`x", "`"],
])("%j is parted into %j and %j", (input, text, reasoning) => {
  expect([split(input), split(input, [1])]).toEqual([
    { text, reasoning },
    { text, reasoning },
  ]);
});

test.each([
  "Strip the `<think>` tag",
  "``a ` <think>``",
  "```xml\n<think>a</think>\n```",
  "````\n```\n<think>\n````",
  "~~~\n<think>\n~~~",
  "1 < 2 <thinking> <thin",
])("%j is all text", (text) => {
  expect([split(text).text, split(text, [1]).text]).toEqual([text, text]);
});

test("the chunking makes no difference", () => {
  const input = madeOf("<think>", "</think>", "<thi", "nk>", "</", "<", "`", "```", "~", "~~~", "\n", " ", "a", "考");
  const scope = fc.constantFrom(undefined, "leading" as const);
  const property = fc.property(input, sizes, scope, (text, chunkSizes, where) => {
    expect(split(text, chunkSizes, where)).toEqual(split(text, undefined, where));
  });
  fc.assert(property, settings);
});

test("under any chunking, spans are all of the reasoning and the rest is all of the text", () => {
  const answer = madeOf("word", " ", "\n", "a < b", " `<think>` ", "\n```\n<think>\n```\n").map((text) => `.${text}`);
  const thought = madeOf("hm", "`", "```", "<think>", "</thin ", "\n");
  const property = fc.property(fc.array(fc.tuple(thought, answer)), sizes, (turns, chunkSizes) => {
    expect(split(turns.map(([hidden, shown]) => `<think>${hidden}</think>${shown}`).join(""), chunkSizes)).toEqual({
      reasoning: turns.map(([hidden]) => hidden).join(""),
      text: turns.map(([, shown]) => shown).join(""),
    });
  });
  fc.assert(property, { ...settings, numRuns: 200 });
});
