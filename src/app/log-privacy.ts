import { type ErrorCode, RingiError } from "../agent/errors.ts";
import type { Log } from "../agent/log.ts";

const withheld = "[withheld]";
const deepestCause = 4;
/** Ringi words these itself, and quotes nothing that was said. */
const plainCodes: ErrorCode[] = ["invalid_config", "loop_limit", "conflict", "storage", "platform", "authentication"];
/** The database driver's own faults have no code to know them by. */
const driverFault = /^(Connection terminated|Query read timeout|timeout exceeded when trying to connect)[\w ]*$/;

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
    const request = /^Request to \S+ at \S+ failed/.exec(message)?.[0];
    const sign = /\([45]\d\d\)|\bE(CONN[A-Z]+|NOTFOUND|TIMEDOUT|AI_AGAIN)\b/.exec(message)?.[0];
    if (request) return [`${request}:`, withheld, sign].filter(Boolean).join(" ");
    // Outside a run, bad input is a document that the operator has to mend.
    return plainCodes.includes(error.code) || (!isInRun && error.code !== "internal") ? message : undefined;
  }
  // Of Postgres's errors, those of class 22 quote the value that was refused.
  if (severity) return String(code).startsWith("22") ? undefined : message;
  return (syscall && !("path" in error || "hostname" in error)) || driverFault.test(message) ? message : undefined;
}
