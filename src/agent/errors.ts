/** Stable: programs may branch on these. */
export type ErrorCode =
  | "invalid_input"
  | "invalid_config"
  | "invalid_output"
  | "rate_limit"
  | "quota"
  | "authentication"
  | "timeout"
  | "context_overflow"
  | "provider"
  | "loop_limit"
  | "not_found"
  | "conflict"
  | "storage"
  | "platform"
  | "internal";

/** A fault. The message names the cause and the remedy, and holds no secret. */
export class RingiError extends Error {
  override readonly name: string = "RingiError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Ends a `switch`, so that a new case fails to compile until it is handled. */
export function unreachable(value: never): never {
  throw new RingiError("internal", `Unhandled case: ${JSON.stringify(value)}`);
}

/** Thrown by a tool whose request was sent and never answered. The thread is told that the outcome is unknown. */
export class UnknownOutcome extends RingiError {
  constructor(cause: string) {
    super("provider", cause.replace(/\.?$/, "."));
  }
}
