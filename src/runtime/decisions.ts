import { auditOfOutcome, auditOfPause } from "../agent/audit.ts";
import { newId } from "../agent/ids.ts";
import type { Outcome } from "../agent/pause.ts";
import { toolsOf } from "../agent/toolkit.ts";
import { type Action, type Case, type Decider, judge, type Verdict } from "../agent/verdict.ts";
import type { Request } from "./request.ts";
import { refreshCards } from "./request-cards.ts";
import type { Runtime } from "./runtime.ts";
import type { Turn } from "./task.ts";

export type Ruling =
  | { kind: "accepted"; request: Request }
  /** The request was closed already, or turned out to be void. */
  | { kind: "too-late"; request: Request; outcome: Outcome }
  | { kind: "missing" }
  | Extract<Verdict, { kind: "refused" | "invalid" }>;

export async function caseOf({ agent }: Runtime, { pause, requester }: Request): Promise<Case> {
  return { pause, requester: requester.id, tool: (await toolsOf(agent.options)).get(pause.tool) };
}

/** Applies one person's action. Whoever loses a race is judged again against what the winner left. */
export async function decide(
  runtime: Runtime,
  requestId: string,
  action: Action,
  identify: (request: Request) => Promise<Decider>,
): Promise<Ruling> {
  for (;;) {
    const request = await runtime.store.requests.get(requestId);
    if (!request) return { kind: "missing" };
    if (request.outcome) return { kind: "too-late", request, outcome: request.outcome };
    const verdict = await judge(await caseOf(runtime, request), action, await identify(request));
    if (verdict.kind === "refused" || verdict.kind === "invalid") return verdict;
    const next =
      verdict.kind === "counted"
        ? await count(runtime, request, verdict)
        : await settle(runtime, request, verdict.outcome);
    if (!next) continue;
    const { outcome } = next;
    const isVoid = outcome?.kind === "expired" || outcome?.kind === "outdated";
    return isVoid ? { kind: "too-late", request: next, outcome } : { kind: "accepted", request: next };
  }
}

async function count(
  runtime: Runtime,
  request: Request,
  { pause }: Pick<Request, "pause">,
): Promise<Request | undefined> {
  const next = { ...request, pause, version: request.version + 1 };
  const audit = auditOfPause({ runId: request.runId, requester: request.requester.id }, pause);
  if ((await runtime.store.requests.advance(next, { audit })) === "overtaken") return undefined;
  redrawSoon(runtime, next);
  return next;
}

/** Closes a request and queues its run to go on. Gives nothing if the request has changed meanwhile. */
export async function settle(runtime: Runtime, request: Request, outcome: Outcome): Promise<Request | undefined> {
  const { pause, runId, requester, participants, queue, conversation, sessionId } = request;
  const next = { ...request, outcome, version: request.version + 1 };
  const audit = auditOfOutcome({ runId, requester: requester.id }, pause, outcome);
  const task = { v: 1, kind: "resume", requestId: pause.id, requester, participants } as const;
  const turn: Turn = { id: newId(), queue, conversation, sessionId, task };
  if ((await runtime.store.requests.advance(next, { audit, turn })) === "overtaken") return undefined;
  redrawSoon(runtime, next);
  return next;
}

/** The decision is safe by now, so nobody waits for the cards. */
function redrawSoon(runtime: Runtime, request: Request): void {
  refreshCards(runtime, request).catch((err: unknown) => runtime.log.warn({ err }, "Cards could not be updated"));
}

/** Every replica may call this: each request is closed by one of them. */
export async function expireRequests(runtime: Runtime): Promise<void> {
  for (const request of await runtime.store.requests.list({ expired: true }, { limit: 100 })) {
    await settle(runtime, request, { kind: "expired" });
  }
}
