import { unlessAborted } from "./abort.ts";
import { askModel } from "./ask-model.ts";
import { abandonCalls, callTools } from "./call-tools.ts";
import type { Ending, EntryOf } from "./entries.ts";
import { type ErrorCode, messageOf, RingiError, unreachable } from "./errors.ts";
import { JournalError } from "./journal.ts";
import type { Message } from "./message.ts";
import { endingOf, nextStep } from "./progress.ts";
import { systemMessages } from "./prompt.ts";
import { type RunResult, resultOf } from "./result.ts";
import type { Run } from "./run.ts";
import { toolsOf } from "./toolkit.ts";

/** Takes a run from wherever its journal stands to its next pause or its end. */
export async function drive(run: Run): Promise<RunResult> {
  const { context, journal } = run;
  context.emit({ type: journal.entries.length === 1 ? "run-started" : "run-continued" });
  let fault: RingiError | undefined;
  try {
    await loop(run);
  } catch (error) {
    run.handover?.throwIfAborted();
    if (error instanceof JournalError) throw error;
    fault = context.signal.aborted ? undefined : asFault(error);
    endRun(
      run,
      fault ? { status: "failed", error: { code: fault.code, message: fault.message } } : { status: "cancelled" },
    );
  }
  await journal.save();
  return report(run, fault);
}

async function loop(run: Run): Promise<void> {
  const { context, journal } = run;
  if (endingOf(journal.entries)) return;
  const tools = await unlessAborted(toolsOf(run.options), context.signal);
  let system: Message[] | undefined;
  for (;;) {
    const step = nextStep(journal.entries);
    switch (step.kind) {
      case "ask-model":
        context.signal.throwIfAborted();
        system ??= await unlessAborted(systemMessages(run), context.signal);
        await askModel(run, system, tools);
        break;
      case "call-tools":
        await callTools(run, step.calls, tools);
        break;
      case "conclude":
        conclude(run, step.reply);
        break;
      case "wait":
        return context.signal.throwIfAborted();
      case "over":
        return;
      default:
        return unreachable(step);
    }
  }
}

function conclude(run: Run, reply: EntryOf<"reply">): void {
  if (reply.finish === "length") {
    throw new RingiError("invalid_output", "The reply was cut off at the model's output limit; raise maxTokens.");
  }
  if (reply.finish === "filtered") {
    throw new RingiError("invalid_output", "The provider's content filter cut the reply off; reword the request.");
  }
  endRun(run, { status: "completed" });
}

export function endRun(run: Run, ending: Ending): void {
  abandonCalls(run);
  run.journal.add({ type: "ended", ...ending, ...(run.draft && { draft: run.draft }) });
  run.draft = "";
}

function asFault(error: unknown): RingiError {
  return error instanceof RingiError ? error : new RingiError("internal", messageOf(error), { cause: error });
}

function report({ context, journal, reader }: Run, fault: RingiError | undefined): RunResult {
  const ending = endingOf(journal.entries);
  const status = ending?.status ?? "paused";
  if (status === "failed") {
    const error =
      fault ?? new RingiError(ending?.error?.code as ErrorCode, ending?.error?.message ?? "The run failed.");
    context.emit({ type: "run-failed", error });
    throw error;
  }
  const result = resultOf({ runId: context.runId, sessionId: context.sessionId, status }, journal.entries, reader);
  context.emit({ type: `run-${status}`, result });
  return result;
}
