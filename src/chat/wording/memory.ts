import { bilingual } from "./language.ts";

export const memoryWords = bilingual(
  {
    title: "What I remember about you",
    none: "I remember nothing about you.",
    added: "Saved. I will use this in direct messages only.",
    share: "Use in channels too",
    shared: "I will use this in channels too, except those shared with outsiders.",
    deleted: "Forgotten: ",
    notFound: "You have no such memory. Take its id from /ringi memory list.",
    tooLong: (length: number) => `A memory holds at most ${length} characters. Split it into several.`,
  },
  {
    title: "あなたについて覚えていること",
    none: "あなたについて覚えていることはありません。",
    added: "保存しました。ダイレクトメッセージでのみ使います。",
    share: "チャンネルでも使う",
    shared: "社外と共有されたチャンネルを除き、チャンネルでも使います。",
    deleted: "削除しました: ",
    notFound: "その記憶は見つかりません。/ringi memory list で ID を確認してください。",
    tooLong: (length) => `記憶は ${length} 文字までです。いくつかに分けてください。`,
  },
);
