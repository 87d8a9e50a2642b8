import { z } from "zod";
import type { RunContext, State } from "./context.ts";
import { type Duration, toMs } from "./duration.ts";
import { RingiError } from "./errors.ts";

export interface ApprovalPolicy<Args = unknown> {
  /**
   * Accounts (`slack:U123`, `discord:456`), groups (`slack:group:S123`, `discord:role:789`), `admins` or `requester`.
   * The requester alone by default.
   */
  approvers?: string[];
  /** How many different people must approve. One by default. */
  quorum?: number;
  /** The requester's own approval does not count, even if they are among the approvers. */
  excludeRequester?: boolean;
  /** 24 hours by default. */
  expiresIn?: Duration;
  /** Calls for which this is false run at once. If it throws, the call does not run. */
  when?(args: Args, run: RunContext): boolean | Promise<boolean>;
}

export interface ToolContext<S extends State = State> extends RunContext<S> {
  /** The same on every attempt at this call. Pass it to an API that takes one. */
  readonly idempotencyKey: string;
}

interface ToolSettings<Parameters extends z.ZodObject> {
  /** Letters, digits, `_` and `-`, at most 64. */
  name: string;
  description: string;
  parameters?: Parameters;
  approval?: boolean | ApprovalPolicy<z.output<Parameters>>;
  /** A person fills in these fields, or all of them. The model does not see them. */
  askUser?: true | (keyof z.input<Parameters> & string)[];
  /** Safe to run again after a crash. */
  idempotent?: boolean;
  /** Its calls are the speaker's own business: other people's prompts get a placeholder. */
  personal?: boolean;
}

export type ToolOptions<Parameters extends z.ZodObject, S extends State = State> = ToolSettings<Parameters> &
  (
    | { execute(args: z.output<Parameters>, run: ToolContext<S>): unknown; external?: undefined }
    /** The run pauses until the host program supplies the result. */
    | { external: true | { expiresIn: Duration }; execute?: undefined }
  );

export interface Tool extends Omit<ToolSettings<z.ZodObject>, "approval" | "askUser"> {
  parameters: z.ZodObject;
  approval?: boolean | ApprovalPolicy;
  askUser?: true | string[];
  external?: true | { expiresIn: Duration };
  /** Makes the call a question to the requester, whose answer is its result. */
  question?(args: unknown): z.ZodObject;
  /** A string goes to the model as it is, and anything else as JSON. */
  execute?(args: unknown, run: ToolContext): unknown;
}

export function tool<Parameters extends z.ZodObject = z.ZodObject<Record<never, never>>, S extends State = State>(
  options: ToolOptions<Parameters, S>,
): Tool {
  return checkTool({ ...options, parameters: options.parameters ?? z.object({}) });
}

/** Refuses, where it is declared, a tool that could only fail later. Config files may be plain JavaScript. */
export function checkTool(candidate: Tool): Tool {
  const problem = findProblem(candidate);
  if (problem) throw new RingiError("invalid_config", `Tool ${JSON.stringify(candidate.name)}: ${problem}.`);
  return candidate;
}

function findProblem({ name, parameters, execute, external, question, askUser, approval }: Tool): string | undefined {
  if (typeof name !== "string" || !/^[\w-]{1,64}$/.test(name)) {
    return "a name is 1 to 64 letters, digits, underscores and hyphens";
  }
  if (!(parameters instanceof z.ZodObject)) return "parameters must be a zod 4 object, such as z.object({})";
  if ([execute, external, question].filter(Boolean).length !== 1) return "give it either execute or external: true";
  const stray = Array.isArray(askUser) ? askUser.find((field) => !(field in parameters.shape)) : undefined;
  if (stray !== undefined) return `askUser names "${stray}", which is not among its parameters`;
  if (typeof external === "object") toMs(external.expiresIn, `external.expiresIn of ${name}`);
  return typeof approval === "object" ? findPolicyProblem(name, approval) : undefined;
}

function findPolicyProblem(name: string, policy: ApprovalPolicy): string | undefined {
  const { approvers = ["requester"], quorum = 1, excludeRequester, expiresIn } = policy;
  if (expiresIn !== undefined) toMs(expiresIn, `approval.expiresIn of ${name}`);
  if (!Number.isInteger(quorum) || quorum < 1) return "approval.quorum must be a whole number from 1";
  if (!Array.isArray(approvers)) return 'approval.approvers must be a list, such as ["slack:U123"]';
  const entitled = new Set(approvers.filter((approver) => !(excludeRequester && approver === "requester")));
  const hasGroup = approvers.some((approver) => approver === "admins" || /:(group|role):/.test(approver));
  if (hasGroup || entitled.size >= quorum) return undefined;
  return `approval needs ${quorum} but only ${entitled.size} may approve; add approvers or lower the quorum`;
}
