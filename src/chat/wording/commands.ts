import { bilingual } from "./language.ts";

export const commandWords = bilingual(
  {
    helpTitle: "How to use Ringi",
    helpIntro: "Mention me in a channel, or write to me directly. I answer in a thread, and ask before I act.",
    unknown: (typed: string) => `There is no command “${typed}”. These are the commands:`,
    needsArgument: "This command needs more: ",
    newSession: "Done. Your next direct message starts a new conversation. Your memories are kept.",
    staleControl: "That control is no longer in use.",
    failed: "Sorry, that did not work. Please try again.",
    previous: "Previous",
    next: "Next",
  },
  {
    helpTitle: "Ringi の使い方",
    helpIntro:
      "チャンネルでメンションするか、ダイレクトメッセージを送ってください。スレッドで回答し、操作の前には確認します。",
    unknown: (typed) => `「${typed}」というコマンドはありません。使えるコマンドは次のとおりです。`,
    needsArgument: "このコマンドには入力が必要です: ",
    newSession: "次のダイレクトメッセージから新しい会話になります。記憶はそのまま残ります。",
    staleControl: "この操作はもう使えません。",
    failed: "申し訳ありません、うまくいきませんでした。もう一度お試しください。",
    previous: "前へ",
    next: "次へ",
  },
);
