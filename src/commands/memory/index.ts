import { randomBytes } from "node:crypto";
import type { Block } from "../../chat/card.ts";
import type { Answer } from "../../chat/listener.ts";
import { excerpt } from "../../chat/literal.ts";
import { commandWords } from "../../chat/wording/commands.ts";
import { memoryWords } from "../../chat/wording/memory.ts";
import type { MemoryScope } from "../../memory/store.ts";
import { longestMemory, UserMemory } from "../../memory/user-memory.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { type Topic, tell, userIdOf, type Visit } from "../topic.ts";

const pageSize = 10;

export function memoryTopics({ agent }: Runtime): Topic[] {
  return agent.options.memory instanceof UserMemory ? [memoryTopic(agent.options.memory)] : [];
}

function memoryTopic(memory: UserMemory): Topic {
  const scopeOf = async (visit: Visit): Promise<MemoryScope> => ({ userId: await userIdOf(visit), audiences: "all" });

  async function list(visit: Visit, offset: number, kind: "private" | "replace"): Promise<Answer> {
    const words = memoryWords(visit.locale);
    const { memories, total } = await memory.store.list(await scopeOf(visit), { offset, limit: pageSize });
    if (total === 0) return tell(words.none);
    const blocks = memories.map(({ id, text }): Block => {
      return { kind: "text", text: [{ kind: "code", text: id }, ` ${excerpt(text, 110)}`] };
    });
    const next = { label: commandWords(visit.locale).next, action: `memories:${offset + pageSize}` };
    if (offset + pageSize < total) blocks.push({ kind: "buttons", buttons: [next] });
    return { kind, card: { title: words.title, blocks } };
  }

  async function add(visit: Visit, text: string): Promise<Answer> {
    const words = memoryWords(visit.locale);
    if (text.length > longestMemory) return tell(words.tooLong(longestMemory));
    const id = randomBytes(8).toString("hex");
    await memory.store.add({ id, account: visit.account.id, text, audience: "direct" });
    const share: Block = { kind: "buttons", buttons: [{ label: words.share, action: `share-memory:${id}` }] };
    return { kind: "private", card: { blocks: [{ kind: "text", text: words.added }, share] } };
  }

  async function remove(visit: Visit, id: string): Promise<Answer> {
    const words = memoryWords(visit.locale);
    const deleted = await memory.store.delete(await scopeOf(visit), id);
    return tell(deleted ? words.deleted + deleted.text : words.notFound);
  }

  async function share(visit: Visit, id = ""): Promise<Answer> {
    const words = memoryWords(visit.locale);
    const changed = await memory.store.change(await scopeOf(visit), id, { audience: "channels" });
    return { kind: "replace", card: { blocks: [{ kind: "text", text: changed ? words.shared : words.notFound }] } };
  }

  return {
    commands: [
      {
        path: ["memory", "list"],
        description: { en: "See what I remember", ja: "記憶の一覧" },
        run: (visit) => list(visit, 0, "private"),
      },
      {
        path: ["memory", "add"],
        description: { en: "Have me remember something", ja: "記憶を追加" },
        argument: { name: "text", required: true, description: { en: "What to remember", ja: "覚える内容" } },
        run: add,
      },
      {
        path: ["memory", "delete"],
        description: { en: "Have me forget something", ja: "記憶を削除" },
        argument: { name: "id", required: true, description: { en: "Its id in the list", ja: "一覧の ID" } },
        run: remove,
      },
    ],
    clicks: { memories: (visit, offset) => list(visit, Number(offset) || 0, "replace"), "share-memory": share },
  };
}
