import { RingiError } from "../agent/errors.ts";
import type { Approval } from "../agent/pause.ts";
import type { Tool } from "../agent/tool.ts";
import { toolsOf } from "../agent/toolkit.ts";
import { type Decider, underPresentPolicy } from "../agent/verdict.ts";
import type { Account, Thread } from "../chat/identity.ts";
import type { Platform } from "../chat/platform.ts";
import type { Request } from "./request.ts";
import { findPlatform, type Runtime } from "./runtime.ts";

/** The people to whom one request is sent directly. Beyond that, an approvals channel serves better. */
const mostRecipients = 20;

interface Handle {
  kind: "account" | "group";
  platform: string;
  id: string;
}

/** Reads `slack:U123`, `slack:group:S123` and `discord:role:789`. */
export function parseHandle(handle: string): Handle | undefined {
  const [, platform, group, id] = /^(slack|discord|terminal):(group:|role:)?([\w.-]+)$/.exec(handle) ?? [];
  return platform && id ? { kind: group ? "group" : "account", platform, id } : undefined;
}

/** A misspelt approver would leave every request waiting for nobody. */
export function checkApprovers(tools: Tool[]): void {
  for (const { name, approval } of tools) {
    const approvers = typeof approval === "object" ? (approval.approvers ?? []) : [];
    const stray = approvers.find((each) => each !== "admins" && each !== "requester" && !parseHandle(each));
    if (stray === undefined) continue;
    const forms = "slack:U123, discord:456, slack:group:S123, discord:role:789, admins or requester";
    throw new RingiError("invalid_config", `Tool "${name}" has the approver "${stray}". Write ${forms}.`);
  }
}

/** What an account is to a request at this moment. Group membership is asked of the platform, never remembered. */
export async function deciderOf(
  runtime: Runtime,
  platform: Platform,
  account: Account,
  request: Request,
): Promise<Decider> {
  const { requester } = request;
  const tool = (await toolsOf(runtime.agent.options)).get(request.pause.tool);
  const pause = underPresentPolicy({ pause: request.pause, requester: requester.id, tool });
  const memberships = (pause.kind === "approval" ? pause.approvers : []).map(async (approver) => {
    const handle = parseHandle(approver);
    const isGroupHere = handle?.kind === "group" && handle.platform === platform.name;
    return isGroupHere && (await platform.inGroup(account, handle.id)) ? [approver] : [];
  });
  const [{ name }, aliases, ...groups] = await Promise.all([
    platform.profile(account),
    runtime.store.accounts.aliases(account.id, { runId: request.runId }),
    ...memberships,
  ]);
  const roles = [account.handle, ...groups.flat()];
  if (account.id === requester.id) roles.push("requester");
  if (runtime.settings.admins.includes(account.handle)) roles.push("admins");
  return { account: account.id, name, roles, aliases };
}

interface Candidate {
  platform: Platform;
  account: Account;
}

export interface Routing {
  approvers: Request["approvers"];
  /** Where copies of the card go. */
  copies: Thread[];
}

/** Finds out whether enough approvers can read the thread, and if not, where the card can reach them. */
export async function routeApproval(
  runtime: Runtime,
  pause: Approval,
  requester: Account,
  thread: Thread,
): Promise<Routing> {
  const { people, unlisted } = await listApprovers(runtime, pause, requester, thread);
  const canRead = async ({ platform, account }: Candidate): Promise<boolean> => {
    if (platform.name !== thread.platform) return false;
    return account.id === requester.id || (!thread.direct && platform.canRead(account, thread).catch(() => false));
  };
  const reading = await Promise.all(people.map(canRead));
  const present = reading.filter(Boolean).length;
  if (present >= pause.quorum) return { approvers: "here", copies: [] };
  // A group whose members cannot be listed is taken to read the public channels of its platform.
  const platform = findPlatform(runtime, thread.platform);
  const mayBeHere = !thread.direct && unlisted.includes(thread.platform);
  if (mayBeHere && (await platform?.classify(thread))?.kind === "public") return { approvers: "here", copies: [] };

  const channel = await approvalsChannel(runtime);
  if (channel) return { approvers: "elsewhere", copies: [channel] };
  const absent = people.filter((_, index) => !reading[index]).slice(0, mostRecipients);
  const opened = await Promise.allSettled(absent.map(({ platform, account }) => platform.openDirect(account)));
  const copies = opened.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
  if (present + copies.length >= pause.quorum) return { approvers: "elsewhere", copies };
  return { approvers: mayBeHere ? "here" : "unreachable", copies };
}

async function listApprovers(
  runtime: Runtime,
  { approvers, excludeRequester }: Approval,
  requester: Account,
  thread: Thread,
): Promise<{ people: Candidate[]; unlisted: string[] }> {
  const people = new Map<string, Candidate>();
  const unlisted: string[] = [];
  const own = findPlatform(runtime, thread.platform);
  if (own && approvers.includes("requester")) people.set(requester.id, { platform: own, account: requester });
  for (const approver of approvers.flatMap((each) => (each === "admins" ? runtime.settings.admins : [each]))) {
    const handle = parseHandle(approver);
    const platform = handle && findPlatform(runtime, handle.platform);
    if (!handle || !platform) continue;
    const members =
      handle.kind === "account" ? [platform.accountOf(handle.id)] : await platform.members?.(handle.id).catch(() => {});
    if (!members) unlisted.push(platform.name);
    for (const account of members ?? []) people.set(account.id, { platform, account });
  }
  if (excludeRequester) people.delete(requester.id);
  return { people: [...people.values()], unlisted };
}

async function approvalsChannel(runtime: Runtime): Promise<Thread | undefined> {
  const handle = parseHandle(runtime.settings.approvalsChannel ?? "");
  try {
    return handle && (await findPlatform(runtime, handle.platform)?.channelOf(handle.id));
  } catch (error) {
    runtime.log.warn({ err: error }, "The approvals channel cannot be reached");
    return undefined;
  }
}
