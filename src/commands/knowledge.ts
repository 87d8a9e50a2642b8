import type { Block } from "../chat/card.ts";
import { citationSpans } from "../chat/citation.ts";
import type { Answer, Attachment } from "../chat/listener.ts";
import { excerpt } from "../chat/literal.ts";
import { fileWords } from "../chat/wording/files.ts";
import { knowledgeWords } from "../chat/wording/knowledge.ts";
import { KnowledgeBase } from "../knowledge/knowledge-base.ts";
import type { Outcome } from "../knowledge/load.ts";
import { DocumentError, LIMITS } from "../knowledge/readers/index.ts";
import { isUrl } from "../knowledge/source.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { pager } from "./pager.ts";
import { type Topic, tell, type Visit } from "./topic.ts";

const mostResults = 3;
const pageSize = 8;

export function knowledgeTopics({ agent }: Runtime): Topic[] {
  const base = agent.options.knowledge;
  if (!(base instanceof KnowledgeBase)) return [];
  const topic: Topic = {
    commands: [
      {
        path: ["knowledge", "search"],
        description: { en: "Search the documents", ja: "資料を検索" },
        argument: { name: "query", required: true, description: { en: "What to look for", ja: "検索する内容" } },
        run: (visit, query) => search(base, visit, query),
      },
      {
        path: ["knowledge", "list"],
        description: { en: "List them", ja: "資料の一覧" },
        run: (visit) => list(base, visit, 0, "private"),
      },
      {
        path: ["knowledge", "add"],
        description: { en: "Add a URL or a file (admins)", ja: "URL やファイルを追加（管理者）" },
        argument: {
          name: "url",
          required: false,
          description: { en: "A URL, a collection, or both", ja: "URL やコレクション名" },
        },
        takesFile: true,
        run: (visit, text, files) => add(base, visit, text, files),
      },
    ],
    clicks: { documents: (visit, offset) => list(base, visit, Number(offset) || 0, "replace") },
  };
  return [topic];
}

async function search(base: KnowledgeBase, { platform, thread, locale }: Visit, query: string): Promise<Answer> {
  const results = await base.search(query, { place: await platform.classify(thread), limit: mostResults });
  if (results.length === 0) return tell(knowledgeWords(locale).nothingFound);
  const length = Math.min(1000, Math.floor(platform.limits.cardLength / (mostResults + 2)));
  const blocks = results.flatMap((result, index): Block[] => [
    { kind: "text", text: [`${index + 1}. `, ...citationSpans(result, locale)] },
    { kind: "text", text: around(result.text.replace(/\s+/g, " "), query, length) },
  ]);
  return { kind: "private", card: { blocks } };
}

/** The part of a passage where the query's longest word that it holds first comes. */
function around(text: string, query: string, length: number): string {
  const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(query.slice(0, 200).toLowerCase())];
  const longestFirst = words
    .flatMap((word) => (word.isWordLike ? [word.segment] : []))
    .sort((a, b) => b.length - a.length);
  const at = longestFirst.map((word) => text.toLowerCase().indexOf(word)).find((index) => index >= 0) ?? 0;
  const from = Math.max(0, Math.min(at - Math.floor(length / 3), text.length - length));
  return excerpt(from > 0 ? `…${text.slice(from + 1).toWellFormed()}` : text, length);
}

async function list(base: KnowledgeBase, visit: Visit, offset: number, kind: "private" | "replace"): Promise<Answer> {
  const { platform, thread, locale } = visit;
  const words = knowledgeWords(locale);
  const { documents, total } = await base.list({ place: await platform.classify(thread), offset, limit: pageSize });
  if (total === 0) return tell(words.noDocuments);
  const lines = documents.map(({ title, source, url }): Block => {
    const name = url || title === source ? [] : [" ", { kind: "code", text: excerpt(source, 50) } as const];
    return { kind: "text", text: [...citationSpans({ title, url }, locale), ...name] };
  });
  const blocks = [...lines, ...pager("documents", { offset, size: pageSize, total }, locale)];
  return { kind, card: { title: words.listTitle(total), blocks } };
}

/** Whatever is typed is a URL or a collection's name, and never a path: chat cannot have the host's files read. */
async function add(base: KnowledgeBase, visit: Visit, text: string, files: Attachment[]): Promise<Answer> {
  const { runtime, platform, account, thread, locale } = visit;
  const words = knowledgeWords(locale);
  if (!runtime.settings.admins.includes(account.handle)) return tell(words.adminsOnly);
  const typed = text
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => word.replace(/^[<(]|[>]$|(?<=^\(.*)\)$/g, ""));
  const urls = [...new Set(typed.filter(isUrl))].map((url) => ({ url }));
  if (urls.length + files.length === 0) return tell(words.howToAdd);
  const collection = typed.find((word) => !isUrl(word));
  const lines: string[] = [];
  const uploads = [];
  for (const file of files) {
    const bytes = await platform.download(file, { thread, messageId: "" }, LIMITS.fileBytes).catch((err: unknown) => {
      runtime.log.warn({ err }, "An attachment could not be downloaded");
      const { unusable, why } = fileWords(locale);
      lines.push(unusable(file.name, file.size > LIMITS.fileBytes ? why["too-large"] : why.download));
    });
    if (bytes) uploads.push({ bytes, name: file.name, mimeType: file.mimeType });
  }
  const outcomes = await base.add([...urls, ...uploads], { collection });
  lines.push(...outcomes.flatMap((outcome) => describe(outcome, locale)));
  if (!collection && outcomes.some(({ status }) => status !== "failed")) lines.push(words.inDefault);
  return tell(lines.map((line) => excerpt(line, 400)).join("\n"));
}

function describe(outcome: Outcome, locale: string | undefined): string[] {
  const [words, files] = [knowledgeWords(locale), fileWords(locale)];
  if (outcome.status === "removed") return [];
  if (outcome.status === "failed") {
    const { source, error } = outcome;
    return [
      error instanceof DocumentError
        ? files.unusable(source, files.why[error.reason])
        : words.notAdded(source, error.message),
    ];
  }
  const { status, title, warnings } = outcome;
  const unread = warnings.map(({ pages }) => files.pagesUnread(title, pages.join(", ")));
  return [status === "unchanged" ? words.unchanged(title) : words.added(title), ...unread];
}
