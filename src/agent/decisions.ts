import { describeIssues } from "./arguments.ts";
import { RingiError, unreachable } from "./errors.ts";
import { hasExpired, type Outcome, type Pause } from "./pause.ts";
import { openPauses } from "./progress.ts";
import type { Run } from "./run.ts";
import { toolsOf } from "./toolkit.ts";
import { type Action, type Decider, judge, type Refusal, type Verdict } from "./verdict.ts";

export type Decision = Action & {
  pauseId: string;
  /** Who decides, as the policy's approvers name them. The requester by default. */
  by?: string;
  /** The groups that the caller knows them to be in, such as `admins`. */
  groups?: string[];
};

const refusals: Record<Refusal, string> = {
  "not-entitled": "that person may not decide it; name one who may in `by`",
  "own-request": "its policy excludes the requester; name another approver in `by`",
  "already-voted": "that person has approved it already; it needs somebody else",
  "wrong-action": "that kind of decision does not fit this kind of pause",
};

/** Adds a library caller's decisions to the journal. If one is refused, none is saved. */
export async function applyDecisions(run: Run, decisions: Decision[]): Promise<void> {
  const { journal, context } = run;
  const tools = await toolsOf(run.options);
  for (const decision of decisions) {
    const pause = openPauses(journal.entries).find(({ id }) => id === decision.pauseId);
    if (!pause) {
      const problem = `Run ${context.runId} has no open pause ${JSON.stringify(decision.pauseId)}`;
      throw new RingiError("conflict", `${problem}; it may have been decided already. Take ids from result.pauses.`);
    }
    const matter = { pause, requester: context.speaker.account, tool: tools.get(pause.tool) };
    record(run, pause, await judge(matter, decision, deciderOf(run, decision)));
  }
  for (const pause of openPauses(journal.entries).filter(hasExpired)) settlePause(run, pause, { kind: "expired" });
  await journal.save();
}

function deciderOf({ context: { speaker } }: Run, { by = speaker.account, groups = [] }: Decision): Decider {
  const isRequester = by === speaker.account;
  const name = isRequester ? (speaker.name ?? "The user") : by;
  return { account: by, name, aliases: [by], roles: [by, ...groups, ...(isRequester ? ["requester"] : [])] };
}

function record(run: Run, pause: Pause, verdict: Verdict): void {
  switch (verdict.kind) {
    case "settled":
      settlePause(run, pause, verdict.outcome);
      break;
    case "counted":
      run.journal.add({ type: "paused", pause: verdict.pause });
      break;
    case "refused":
      throw new RingiError("invalid_input", `The decision on ${pause.tool} was refused: ${refusals[verdict.why]}.`);
    case "invalid":
      throw new RingiError(
        "invalid_input",
        `The values for ${pause.tool} are invalid: ${describeIssues(verdict.issues)}.`,
      );
    default:
      unreachable(verdict);
  }
}

export function settlePause({ journal }: Run, pause: Pause, outcome: Outcome): void {
  journal.add({ type: "decided", pauseId: pause.id, callId: pause.callId, outcome });
}
