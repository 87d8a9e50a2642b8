import { type Block, type Text, textCard } from "../chat/card.ts";
import type { Form, FormValues } from "../chat/form.ts";
import type { Answer, Attachment, Interaction, Rejection } from "../chat/listener.ts";
import type { CommandSpec, Platform } from "../chat/platform.ts";
import type { Runtime } from "../runtime/runtime.ts";

/** Who is using a command or a control. Making one does not wait for storage. */
export interface Visit extends Interaction {
  runtime: Runtime;
  platform: Platform;
}

export interface Command extends CommandSpec {
  run(visit: Visit, argument: string, attachments: Attachment[]): Promise<Answer>;
}

export type FormAnswer = { kind: "form"; form: Form } | Answer;

/**
 * The commands and controls of one subject. An action is a verb and its operands, joined by colons, and goes to the
 * handler that is listed under its verb.
 */
export interface Topic {
  commands?: Command[];
  clicks?: Record<string, (visit: Visit, ...operands: string[]) => Promise<Answer>>;
  forms?: Record<string, (visit: Visit, ...operands: string[]) => Promise<FormAnswer>>;
  submits?: Record<string, (visit: Visit, values: FormValues, ...operands: string[]) => Promise<Answer | Rejection>>;
  /** Its section of App Home. */
  home?(visit: Visit): Promise<Block[]>;
}

export function tell(text: Text): Answer {
  return { kind: "private", card: textCard(text) };
}

export async function userIdOf({ runtime, account }: Visit): Promise<string> {
  return (await runtime.store.accounts.settings(account.id)).userId;
}
