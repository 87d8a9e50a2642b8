import { RingiError } from "../../agent/errors.ts";

export type RefusalReason = "no-text" | "password" | "damaged" | "unsupported-format" | "too-large" | "too-slow";

/** A file that cannot be read. `reason` and `file` are enough to word the refusal in another language. */
export class DocumentError extends RingiError {
  override readonly name: string = "DocumentError";
  readonly reason: RefusalReason;
  readonly file: string;

  constructor(file: string, { reason, message }: Pick<Refusal, "reason" | "message">) {
    super("invalid_input", `Cannot read ${file}: ${message}`);
    this.reason = reason;
    this.file = file;
  }
}

/** Thrown by a reader, which does not know the file's name. The message gives the cause, then the remedy. */
export class Refusal extends Error {
  readonly reason: RefusalReason;

  constructor(reason: RefusalReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

export function damaged(cause: string): Refusal {
  return new Refusal("damaged", `it is damaged (${cause}). Save or download it again.`);
}

export function tooLarge(cause: string): Refusal {
  return new Refusal("too-large", `${cause}. Split it into smaller files.`);
}

export function tooDeep(depth: number): Refusal {
  return new Refusal("too-large", `it is nested more than ${depth} levels deep. Save it as plain text or PDF.`);
}

export function unsupported(cause: string, remedy = "Save it as PDF, DOCX, XLSX, PPTX or text."): Refusal {
  return new Refusal("unsupported-format", `${cause}. ${remedy}`);
}

export function locked(): Refusal {
  return new Refusal("password", "it is protected by a password. Save a copy without the password.");
}
