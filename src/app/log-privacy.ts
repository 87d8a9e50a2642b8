import { type ErrorCode, RingiError } from "../agent/errors.ts";
import type { Log } from "../agent/log.ts";
import type { Run } from "../agent/run.ts";

const withheld = "[withheld]";
const deepestCause = 4;
/** Ringi words these itself, and quotes nothing that was said. */
const plainCodes: ErrorCode[] = ["invalid_config", "loop_limit", "conflict", "storage", "platform", "authentication"];
/** The database driver's own faults have no code to know them by. */
const driverFault = /^(Connection terminated|Query read timeout|timeout exceeded when trying to connect)[\w ]*$/;

const word = /[\p{L}\p{M}\p{N}]+/gu;
/** From the first opening mark to the last closing one, or to the end where the quote was cut short. */
const quote = /["“「{[].*["”」}\]]|["“「{[].*/s;

/** The words of the conversation in which an error ended a run. */
const wordsAround = new WeakMap<Error, Set<string>>();

/** An observer. With it, the log can give the provider's reason for failing a run, less what it repeats. */
export function noteWhatWasSaid({ watchers, context }: Run): void {
  watchers.push((event) => {
    if (event.type !== "run-failed") return;
    const texts = context.messages().map(({ content }) => content);
    wordsAround.set(event.error, new Set(texts.join(" ").toLowerCase().match(word)));
  });
}

/**
 * A provider may quote the prompt in its error, a tool its arguments, and a parser its input. So an error keeps its
 * message only where that is known to be safe. Its name, code and stack frames always stay.
 */
export function withoutQuotes(log: Log): Log {
  const at =
    (level: keyof Log): Log["warn"] =>
    (fields, message) =>
      log[level](fields.err === undefined ? fields : { ...fields, err: discreet(fields.err, fields) }, message);
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

function discreet(error: unknown, fields: Record<string, unknown>, depth = 0): unknown {
  if (!(error instanceof Error)) return withheld;
  const { name, code, stack = "", cause } = error as NodeJS.ErrnoException;
  const isFromTool = "tool" in fields || "toolkit" in fields;
  const message = (isFromTool ? undefined : safeMessage(error, "runId" in fields || "job" in fields)) ?? withheld;
  // The stack begins with the message, whose lines may look like frames.
  const head = stack.indexOf(error.message);
  const frames = head < 0 ? null : stack.slice(head + error.message.length).match(/\n +at .*/g);
  return Object.assign(new Error(message), {
    name,
    code,
    stack: `${name}: ${message}${frames?.join("") ?? ""}`,
    cause: cause === undefined || depth === deepestCause ? undefined : discreet(cause, fields, depth + 1),
  });
}

function safeMessage(error: Error, isInRun: boolean): string | undefined {
  const { message, code = "", syscall, severity } = error as NodeJS.ErrnoException & { severity?: string };
  if (error instanceof RingiError) {
    const request = /^Request to \S+ at \S+ failed: /.exec(message)?.[0];
    if (request) return `${request}${providersReason(message.slice(request.length), wordsAround.get(error))}`;
    // Outside a run, bad input is a document that the operator has to mend.
    return plainCodes.includes(error.code) || (!isInRun && error.code !== "internal") ? message : undefined;
  }
  // Of Postgres's errors, those of class 22 quote the value that was refused.
  if (severity) return String(code).startsWith("22") ? undefined : message;
  return (syscall && !("path" in error || "hostname" in error)) || driverFault.test(message) ? message : undefined;
}

function providersReason(reason: string, said: Set<string> | undefined): string {
  if (!said) return [withheld, /\([45]\d\d\)|\bE(CONN[A-Z]+|NOTFOUND)\b/.exec(reason)?.[0]].join(" ").trim();
  // Where a script has no spaces, a part of what was said is not one of its words.
  const isOwn = (each: string): boolean => /^\w+$/.test(each) && !said.has(each.toLowerCase());
  return reason.replace(quote, "…").replace(word, (each) => (isOwn(each) ? each : "…"));
}
