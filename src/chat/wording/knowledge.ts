import { bilingual } from "./language.ts";

export const knowledgeWords = bilingual(
  {
    sources: "Sources",
    page: (page: number) => `p. ${page}`,
    nothingFound: "The documents that can be read here say nothing about that.",
    listTitle: (total: number) => `Documents (${total})`,
    noDocuments: "There are no documents that can be read here.",
    adminsOnly: "Only admins can add documents.",
    howToAdd: "Give a URL, or attach a file. On Slack, attach it to a message that says @Ringi /knowledge add.",
    added: (title: string) => `Added: ${title}`,
    inDefault: "This is in the default collection, which is open to every channel unless the config limits it.",
    unchanged: (title: string) => `Unchanged: ${title}`,
    notAdded: (source: string, cause: string) => `I could not add ${source}: ${cause}`,
  },
  {
    sources: "出典",
    page: (page) => `${page} ページ`,
    nothingFound: "ここで参照できる資料には、該当する内容がありません。",
    listTitle: (total) => `資料（${total} 件）`,
    noDocuments: "ここで参照できる資料はありません。",
    adminsOnly: "資料を追加できるのは管理者だけです。",
    howToAdd:
      "URL を指定するか、ファイルを添付してください。Slack では「@Ringi /knowledge add」というメッセージに添付します。",
    added: (title) => `追加しました: ${title}`,
    inDefault: "既定のコレクションに入りました。設定で制限していない限り、すべてのチャンネルから参照できます。",
    unchanged: (title) => `変更はありません: ${title}`,
    notAdded: (source, cause) => `${source} は追加できませんでした: ${cause}`,
  },
);
