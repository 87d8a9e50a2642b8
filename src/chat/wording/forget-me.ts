import { bilingual } from "./language.ts";

export const forgetWords = bilingual(
  {
    question:
      "Delete your memories, direct-message sessions, schedules, settings and account link, and cancel your waiting requests? This covers a linked account too, and cannot be undone.",
    remains:
      "What you wrote in channel threads, the audit log of tool calls, and the messages in this chat service remain.",
    confirm: "Forget me",
    done: "Done. I have forgotten you.",
  },
  {
    question:
      "記憶、ダイレクトメッセージの会話、定期実行、設定、アカウント連携を削除し、対応待ちの依頼を取り消しますか？連携中のアカウントも対象で、元には戻せません。",
    remains: "チャンネルのスレッドでの発言、ツール実行の監査ログ、このチャットサービス上のメッセージは残ります。",
    confirm: "削除する",
    done: "あなたに関するデータを削除しました。",
  },
);
