import { bilingual } from "./language.ts";

export const limitWords = bilingual(
  {
    outsider: "Sorry, I only work for people in the organisation that runs me.",
    "not-allowed": "Sorry, I have not been set up to help you here. An admin can change that.",
    rate: "You have sent too many messages in one minute, so I skipped this one. Send it again after ",
    person: "You have used your token budget for today. It resets at ",
    workspace: "This workspace has used its token budget for today. It resets at ",
  },
  {
    outsider: "申し訳ありません、このボットは運用している組織のメンバーだけが利用できます。",
    "not-allowed": "申し訳ありません、ここではご利用いただけません。管理者にお問い合わせください。",
    rate: "1 分あたりのメッセージ数の上限を超えたため、このメッセージは処理していません。再送できる時刻: ",
    person: "本日のトークン予算を使い切りました。リセットされる時刻: ",
    workspace: "このワークスペースは本日のトークン予算を使い切りました。リセットされる時刻: ",
  },
);
