import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { RingiError } from "../../agent/errors.ts";
import { type Block, textCard } from "../../chat/card.ts";
import type { Answer } from "../../chat/listener.ts";
import { memoryWords } from "../../chat/wording/memory.ts";
import { fold, longestMemory, type Memory, mostMemories } from "../../memory/fact.ts";
import type { UserMemory } from "../../memory/user-memory.ts";
import { type Command, confirmation, tell, type Visit } from "../topic.ts";
import { entries, listCard, memoryCard, pageSize } from "./cards.ts";

type Handler = (memory: UserMemory, visit: Visit, argument: string) => Promise<Answer>;

export function memoryCommands(memory: UserMemory): Command[] {
  const command = (verb: string, en: string, ja: string, handle: Handler, more?: Partial<Command>): Command => ({
    path: ["memory", verb],
    description: { en, ja },
    run: (visit, argument) => handle(memory, visit, argument),
    ...more,
  });
  const taking = (name: string, en: string, ja: string, required = true): Partial<Command> => ({
    argument: { name, required, description: { en, ja } },
  });
  return [
    command("list", "See what I remember", "記憶の一覧", list, taking("page", "From 1", "ページ番号", false)),
    command("search", "Find a memory", "記憶を検索", search, taking("text", "What to look for", "検索する語")),
    command("add", "Have me remember something", "記憶を追加", add, {
      ...taking("text", "What to remember", "覚える内容"),
      isSecret: true,
    }),
    command(
      "delete",
      "Delete one",
      "記憶を削除",
      remove,
      taking("which", "Its number, id or text", "番号、ID、または本文"),
    ),
    command("clear", "Delete them all", "記憶をすべて削除", askToClear),
    command("export", "Get them as a file", "記憶をファイルで取得", exportAll),
    command("off", "Stop learning about you", "学習を停止", (_, visit) => setLearning(memory, visit, false)),
    command("on", "Learn again", "学習を再開", (_, visit) => setLearning(memory, visit, true)),
  ];
}

/** A whole number from 1, as people write it. */
function numberIn(text: string): number | undefined {
  const digits = /^#?([1-9]\d{0,5})\.?$/.exec(text.normalize("NFKC"))?.[1];
  return digits ? Number(digits) : undefined;
}

async function list(memory: UserMemory, visit: Visit, page: string): Promise<Answer> {
  return { kind: "private", card: await listCard(memory, visit, ((numberIn(page) ?? 1) - 1) * pageSize) };
}

async function search(memory: UserMemory, { account, locale }: Visit, query: string): Promise<Answer> {
  const words = memoryWords(locale);
  const ranked = await memory.search(account.id, query, { limit: pageSize });
  // Part of a word is no keyword.
  const found = ranked[0] ? ranked : (await memory.list(account.id, { containing: query, limit: pageSize })).memories;
  if (found.length === 0) return tell(words.noMatch);
  return { kind: "private", card: { title: words.found, blocks: entries(found, words) } };
}

async function add(memory: UserMemory, { account, locale }: Visit, text: string): Promise<Answer> {
  const words = memoryWords(locale);
  if (text.length > longestMemory) return tell(words.tooLong(longestMemory));
  try {
    const added = await memory.add(account.id, text);
    return { kind: "private", card: memoryCard(added, words, added.audience === "direct" ? words.added : words.known) };
  } catch (error) {
    if (error instanceof RingiError && error.code === "quota") return tell(words.full(mostMemories));
    throw error;
  }
}

async function remove(memory: UserMemory, { account, locale }: Visit, which: string): Promise<Answer> {
  const words = memoryWords(locale);
  const { memories, total } = await candidates(memory, account.id, which);
  const [first] = memories;
  // Copies of one fact go together, so they are one match.
  if (first && (total > memories.length || memories.some(({ text }) => fold(text) !== fold(first.text)))) {
    const heading: Block = { kind: "text", text: words.ambiguous(total) };
    return { kind: "private", card: { blocks: [heading, ...entries(memories, words)] } };
  }
  const deleted = first && (await memory.delete(account.id, first.id));
  if (!deleted) return tell(words.notFound);
  return tell(`${words.deleted}${deleted.text}${numberIn(which) ? `\n${words.renumbered}` : ""}`);
}

/** What somebody may mean: an id, a number in the list, a memory's whole text, or part of it. */
async function candidates(memory: UserMemory, account: string, which: string): ReturnType<UserMemory["list"]> {
  const exactly = (memories: Memory[]): { memories: Memory[]; total: number } => ({ memories, total: memories.length });
  const text = fold(which).replace(/^["“「`](.+)["”」`]$/, "$1");
  const byId = await memory.get(account, text);
  if (byId) return exactly([byId]);
  const number = numberIn(which);
  if (number) return exactly((await memory.list(account, { offset: number - 1, limit: 1 })).memories);
  const { memories, total } = await memory.list(account, { containing: text });
  const whole = memories.find((each) => fold(each.text) === fold(text));
  return whole ? exactly([whole]) : { memories: memories.slice(0, pageSize), total };
}

async function askToClear(memory: UserMemory, visit: Visit): Promise<Answer> {
  const words = memoryWords(visit.locale);
  const { total } = await memory.list(visit.account.id, { limit: 1 });
  if (total === 0) return tell(words.none);
  const yes = { label: words.clear, action: "memory-clear", style: "danger" } as const;
  return confirmation(visit, [{ kind: "text", text: words.clearQuestion(total) }], yes);
}

async function exportAll(memory: UserMemory, { account, locale, platform }: Visit): Promise<Answer> {
  const words = memoryWords(locale);
  const { memories } = await memory.list(account.id, { limit: 2 * mostMemories });
  if (memories.length === 0) return tell(words.none);
  const json = new TextEncoder().encode(`${JSON.stringify(memories, null, 2)}\n`);
  const file =
    json.length <= platform.limits.fileBytes
      ? { name: "memories.json", mimeType: "application/json", bytes: json }
      : { name: "memories.json.gz", mimeType: "application/gzip", bytes: await promisify(gzip)(json) };
  return { kind: "private", card: textCard(words.exported(memories.length)), file };
}

async function setLearning(memory: UserMemory, { account, locale }: Visit, isOn: boolean): Promise<Answer> {
  await memory.setLearning(account.id, isOn);
  return tell(memoryWords(locale)[isOn ? "turnedOn" : "turnedOff"]);
}
