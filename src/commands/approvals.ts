import { describeIssues } from "../agent/arguments.ts";
import { unreachable } from "../agent/errors.ts";
import { hasExpired } from "../agent/pause.ts";
import { type Action, findRefusal } from "../agent/verdict.ts";
import type { Block } from "../chat/card.ts";
import type { Answer } from "../chat/listener.ts";
import { excerpt } from "../chat/literal.ts";
import { requestWords } from "../chat/wording/requests.ts";
import { deciderOf } from "../runtime/approvers.ts";
import { caseOf, decide, type Ruling } from "../runtime/decisions.ts";
import type { Request } from "../runtime/request.ts";
import { argumentsFile, describeOutcome, requestCard } from "../runtime/request-view.ts";
import { type Topic, tell, type Visit } from "./topic.ts";

const mostListed = 10;
/** Each candidate may cost a question to the platform. */
const mostExamined = 200;

export const approvals: Topic = {
  commands: [
    {
      path: ["approvals"],
      isForEveryone: true,
      description: { en: "See what waits for you", ja: "対応待ちの依頼" },
      run: async (visit) => ({ kind: "private", card: { blocks: await waitingList(visit) } }),
    },
  ],
  clicks: {
    approve: (visit, id = "", copy) => click(visit, id, { kind: "approve" }, copy),
    deny: (visit, id = "", copy) => click(visit, id, { kind: "deny" }, copy),
    cancel: (visit, id = "", copy) => click(visit, id, { kind: "cancel" }, copy),
    request: (visit, id = "") => show(visit, id),
  },
  home: waitingList,
};

export function act(visit: Visit, id: string, action: Action): Promise<Ruling> {
  const { runtime, platform, account } = visit;
  return decide(runtime, id, action, (request) => deciderOf(runtime, platform, account, request));
}

async function click(visit: Visit, id: string, action: Action, copy: string | undefined): Promise<Answer> {
  const ruling = await act(visit, id, action);
  // Public cards are redrawn for everyone. A private copy can only be changed through its own click.
  if (copy === "private" && ruling.kind === "accepted") {
    return {
      kind: "replace",
      card: requestCard({ ...ruling.request, locale: visit.locale }, visit.platform, "private"),
    };
  }
  return explain(visit, ruling);
}

export function explain({ locale }: Visit, ruling: Ruling): Answer {
  const words = requestWords(locale);
  switch (ruling.kind) {
    case "accepted":
      return { kind: "none" };
    case "too-late":
      return tell(`${words.tooLate} ${describeOutcome(ruling.request.pause, ruling.outcome, words)}`);
    case "missing":
      return tell(words.missing);
    case "refused":
      return tell(words.refusal[ruling.why]);
    case "invalid":
      return tell(describeIssues(ruling.issues));
    default:
      return unreachable(ruling);
  }
}

/** Why the visitor may not do this to the request now, if there is a reason. */
export async function objection(visit: Visit, request: Request, action: Action["kind"]): Promise<Ruling | undefined> {
  const { runtime, platform, account } = visit;
  if (request.outcome) return { kind: "too-late", request, outcome: request.outcome };
  const [matter, decider] = await Promise.all([
    caseOf(runtime, request),
    deciderOf(runtime, platform, account, request),
  ]);
  const why = findRefusal(matter, action, decider);
  return why && { kind: "refused", why };
}

function awaitedAction({ pause }: Request): Action["kind"] {
  return pause.kind === "approval" ? "approve" : "answer";
}

async function waitingList(visit: Visit): Promise<Block[]> {
  const { runtime, platform, account, locale } = visit;
  const words = requestWords(locale);
  const roles = [account.handle, ...(runtime.settings.admins.includes(account.handle) ? ["admins"] : [])];
  const concerning = { account: account.id, roles, platform: platform.name };
  const waiting: Request[] = [];
  for (const request of await runtime.store.requests.list({ concerning }, { limit: mostExamined })) {
    if (!hasExpired(request.pause) && !(await objection(visit, request, awaitedAction(request)))) waiting.push(request);
    if (waiting.length === mostListed) break;
  }
  const heading: Block = { kind: "text", text: [{ kind: "strong", text: words.waitingForYou }] };
  if (waiting.length === 0) return [heading, { kind: "text", text: words.nothingWaits }];
  const options = waiting.map(({ pause, requesterName }, index) => ({
    label: excerpt(`${index + 1}. ${pause.tool} · ${words.requestedBy(requesterName)}`, 70),
    action: `request:${pause.id}`,
  }));
  const lines = waiting.map(({ pause }, index): Block => {
    const expiry = { kind: "time", at: new Date(pause.expiresAt) } as const;
    return { kind: "text", text: [`${options[index]?.label} · ${words.expires}`, expiry] };
  });
  return [heading, ...lines, { kind: "menu", placeholder: words.open, options }];
}

async function show(visit: Visit, id: string): Promise<Answer> {
  const request = await visit.runtime.store.requests.get(id);
  if (!request) return explain(visit, { kind: "missing" });
  const refusal = await objection(visit, request, awaitedAction(request));
  if (refusal) return explain(visit, refusal);
  const card = requestCard({ ...request, locale: visit.locale }, visit.platform, "private");
  return { kind: "private", card, file: argumentsFile(request.pause, visit.platform) };
}
