import type { Person, SeenFile } from "../stand-in.ts";
import type { AllowedMentions, Row } from "./bodies.ts";
import { guildId, type Member, memberWithId, type Role, type Room } from "./guild.ts";

export const flag = { suppressEmbeds: 4, ephemeral: 64, loading: 128 };

export interface StoredFile extends SeenFile {
  id: string;
}

export interface Message {
  id: string;
  room: Room;
  author: Member;
  content: string;
  components: Row[];
  files: StoredFile[];
  flags: number;
  sentAt: number;
  editedAt?: number;
  replyTo?: string;
  privateTo?: Person;
  nonce?: string;
  /** Whom its present content mentions in earnest. */
  mentions: { users: Member[]; roles: Role[]; everyone: boolean };
  pinged: Set<string>;
}

const mostMessages = 20_000;
const mostFileBytes = 200 * 1024 * 1024;

/** The latest messages, oldest first. */
export class Messages {
  readonly #all = new Map<string, Message>();

  get(id: string | undefined): Message | undefined {
    return this.#all.get(id ?? "");
  }

  list(): Message[] {
    return [...this.#all.values()];
  }

  /** What the bot can fetch from a room: nothing ephemeral. */
  in(room: Room): Message[] {
    return this.list().filter((message) => message.room === room && !message.privateTo);
  }

  save(message: Message): void {
    this.#all.set(message.id, message);
    if (this.#all.size > mostMessages) this.delete(this.#all.keys().next().value ?? "");
    if (message.files.length === 0) return;
    let bytes = 0;
    for (const kept of this.list().reverse()) {
      for (const file of kept.files) bytes += file.bytes.length;
      if (bytes > mostFileBytes) kept.files = [];
    }
  }

  delete(id: string): void {
    this.#all.delete(id);
  }
}

/** What Discord assumes when a channel message, or an edit of one, does not say. */
export const allowAll: AllowedMentions = {
  parse: ["users", "roles", "everyone"],
  users: [],
  roles: [],
  replied_user: true,
};

/** Works out whom the message mentions now, and adds them to those it has notified. */
export function notify(message: Message, allowed: AllowedMentions, roles: Role[], repliedTo?: Message): void {
  const idsOf = (pattern: RegExp, kind: "users" | "roles"): string[] =>
    Array.from(message.content.matchAll(pattern), ([, id = ""]) => id).filter(
      (id) => allowed.parse.includes(kind) || allowed[kind].includes(id),
    );
  const users = new Set(idsOf(/<@!?(\d+)>/g, "users").flatMap((id) => memberWithId(id) ?? []));
  if (repliedTo && allowed.replied_user) users.add(repliedTo.author);
  const roleIds = idsOf(/<@&(\d+)>/g, "roles");
  const everyone = allowed.parse.includes("everyone") && /@(everyone|here)/.test(message.content);

  message.mentions = { users: [...users], roles: roles.filter(({ id }) => roleIds.includes(id)), everyone };
  for (const user of users) if (user !== "bot") message.pinged.add(user);
  for (const { name } of message.mentions.roles) message.pinged.add(`group:${name}`);
  if (everyone || roleIds.includes(guildId)) message.pinged.add("everyone");
}
