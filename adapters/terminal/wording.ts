import { bilingual } from "../../src/chat/wording/language.ts";

export const terminalWords = bilingual(
  {
    welcome: (session: string) => `Session ${session}. /help lists the commands, Ctrl-C stops a run, exit leaves.`,
    resume: (session: string) => `To go on: ringi chat --session ${session}`,
    howToLeave: "To leave, type exit or press Ctrl-D.",
    later: "Enter: later",
    leftWaiting: "Left waiting. /approvals brings it back.",
    notAChoice: "Type one of the keys in brackets.",
    formHelp: "Enter keeps the value in brackets, - clears it, and Ctrl-C leaves the form.",
    optional: "optional",
    severalOptions: "several, with commas",
    newSession: "Your next message starts a new conversation. Your memories are kept.",
    rewritten: "The answer starts again:",
    saved: (path: string) => `File saved: ${path}`,
  },
  {
    welcome: (session) => `セッション ${session}。/help でコマンド一覧、Ctrl-C で実行を停止、exit で終了します。`,
    resume: (session) => `続きから再開するには: ringi chat --session ${session}`,
    howToLeave: "終了するには exit と入力するか、Ctrl-D を押してください。",
    later: "Enter: あとで",
    leftWaiting: "保留にしました。/approvals で再表示できます。",
    notAChoice: "[ ] 内のキーを入力してください。",
    formHelp: "Enter で [ ] 内の値のまま、- で空欄、Ctrl-C で入力を中止します。",
    optional: "任意",
    severalOptions: "カンマ区切りで複数可",
    newSession: "次のメッセージから新しい会話になります。記憶はそのまま残ります。",
    rewritten: "回答をやり直します:",
    saved: (path) => `ファイルを保存しました: ${path}`,
  },
);

/** The BCP 47 tag for a POSIX locale, such as `ja_JP.UTF-8`. */
export function localeFrom({ LC_ALL, LC_MESSAGES, LANG }: NodeJS.ProcessEnv): string {
  return /^[a-z]{2,3}(_[A-Z]{2})?(?![a-z])/.exec(LC_ALL || LC_MESSAGES || LANG || "")?.[0].replace("_", "-") ?? "en";
}
