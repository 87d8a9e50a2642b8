import type { Answer } from "../chat/listener.ts";
import { forgetWords } from "../chat/wording/forget-me.ts";
import { decide } from "../runtime/decisions.ts";
import { confirmation, replaceWith, type Topic, type Visit } from "./topic.ts";

const mostRequests = 1000;

export const forgetMe: Topic = {
  commands: [
    {
      path: ["forget-me"],
      description: { en: "Delete what I keep about you", ja: "自分に関するデータを削除" },
      async run(visit) {
        const words = forgetWords(visit.locale);
        const question = [words.question, words.remains].map((text) => ({ kind: "text", text }) as const);
        return confirmation(visit, question, { label: words.confirm, action: "forget-me", style: "danger" });
      },
    },
  ],
  clicks: { "forget-me": forget },
};

async function forget({ runtime, account, locale }: Visit): Promise<Answer> {
  const { accounts, requests } = runtime.store;
  for (const id of await accounts.ofPerson(account.id)) {
    const concerning = { account: id, roles: [], platform: "" };
    for (const { pause, requesterName: name } of await requests.list({ concerning }, { limit: mostRequests })) {
      const requester = { account: id, name, roles: ["requester"], aliases: [id] };
      await decide(runtime, pause.id, { kind: "cancel" }, async () => requester);
    }
  }
  await accounts.erase(account.id);
  const words = forgetWords(locale);
  return replaceWith(`${words.done}\n${words.remains}`);
}
