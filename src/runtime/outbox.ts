import { createHash } from "node:crypto";
import { RingiError } from "../agent/errors.ts";
import type { Courier } from "../chat/courier.ts";
import type { Thread } from "../chat/identity.ts";
import { threadKey } from "../chat/keys.ts";
import { PlatformError, type Post } from "../chat/platform.ts";
import { isTransient, persist } from "./persist.ts";
import { platformOf, type Runtime } from "./runtime.ts";
import type { Lease, Slot } from "./store.ts";

/** A takeover needs ten seconds without a heartbeat, so a check this recent still holds. */
const leaseTrustedMs = 3000;
const searchedMessages = 100;

export function keyOf({ owner, name }: Slot): string {
  return createHash("sha256").update(`${owner}/${name}`).digest("base64url").slice(0, 22);
}

export interface Sender {
  lease: Lease;
  signal: AbortSignal;
  conversation: string;
  thread: Thread;
  /** A message in the thread that is older than anything this turn posts. */
  anchor: string | undefined;
}

/** Everything that a turn posts goes through here, so that it is posted once however often the turn is attempted. */
export class Outbox {
  readonly #runtime: Runtime;
  readonly #sender: Sender;
  #confirmedAt = performance.now();

  constructor(runtime: Runtime, sender: Sender) {
    this.#runtime = runtime;
    this.#sender = sender;
  }

  /** Posts unless the slot is taken. */
  async send(slot: Slot, post: Post, thread = this.#sender.thread): Promise<{ id: string; fresh: boolean }> {
    const platform = platformOf(this.#runtime, thread.platform);
    const send = (key: string): Promise<string> => platform.post(thread, post, key);
    return persist(() => this.#postOnce(slot, thread, post.kind === "file", send), this.#sender.signal);
  }

  /** For the messages of the turn's answer. */
  courier(): Courier {
    const { lease, thread, signal } = this.#sender;
    const slotOf = (page: number): Slot => ({ owner: lease.turnId, name: `page:${page}` });
    return {
      key: (page) => keyOf(slotOf(page)),
      postOnce: (page, post) => this.#postOnce(slotOf(page), thread, false, post),
      confirm: () => this.#confirm(),
      persist: (send) => persist(send, signal),
      keepOnly: async (pages, used) => {
        if (lease.attempt > 0 || used > pages.length) await this.#removePagesBut(pages.map(slotOf));
      },
    };
  }

  async #postOnce(
    slot: Slot,
    thread: Thread,
    isFile: boolean,
    post: (key: string) => Promise<string>,
  ): Promise<{ id: string; fresh: boolean }> {
    const { lease, signal, conversation } = this.#sender;
    const { posts } = this.#runtime.store;
    signal.throwIfAborted();
    const reservation = await posts.reserve(lease, slot, { conversation, thread });
    if (reservation.kind === "lease-lost") throw leaseLost();
    if (reservation.kind === "posted") return { id: reservation.messageId, fresh: false };
    const fresh = reservation.kind === "free";
    const found = fresh ? undefined : await this.#findUnrecorded(slot, thread, isFile, reservation.follows);
    const id = found ?? (await post(keyOf(slot)));
    await posts.record(slot, id);
    return { id, fresh };
  }

  /** Looks for a message that the platform accepted from an attempt which never learned so. */
  async #findUnrecorded(slot: Slot, thread: Thread, isFile: boolean, follows?: string): Promise<string | undefined> {
    const isOwnThread = threadKey(thread) === threadKey(this.#sender.thread);
    const after = follows ?? (isOwnThread ? this.#sender.anchor : undefined) ?? "0";
    const later = await platformOf(this.#runtime, thread.platform)
      .read(thread, { after }, searchedMessages)
      .catch((error: unknown) => (isTransient(error) ? Promise.reject(error) : []));
    const own = later.filter((message) => message.own);
    const keyed = own.find(({ key }) => key === keyOf(slot));
    if (keyed || !isOwnThread || after === "0") return keyed?.id;
    // Streams and Discord's messages show no key. But only this turn posts here now, one message at a time.
    const ids = own
      .filter(({ key, attachments }) => key === undefined && attachments.length > 0 === isFile)
      .map(({ id }) => id);
    const recorded = await this.#runtime.store.posts.recorded(thread, ids);
    return ids.findLast((id) => !recorded.includes(id));
  }

  async #confirm(): Promise<void> {
    this.#sender.signal.throwIfAborted();
    const now = performance.now();
    if (now - this.#confirmedAt < leaseTrustedMs) return;
    if (!(await this.#runtime.store.turns.holds(this.#sender.lease))) throw leaseLost();
    this.#confirmedAt = now;
  }

  async #removePagesBut(kept: Slot[]): Promise<void> {
    const { posts } = this.#runtime.store;
    for (const posted of await posts.ofOwner(this.#sender.lease.turnId)) {
      if (!posted.name.startsWith("page:") || kept.some(({ name }) => name === posted.name)) continue;
      await this.#confirm();
      await platformOf(this.#runtime, posted.thread.platform)
        .remove(posted.thread, posted.messageId)
        .catch((error: unknown) => {
          if (!(error instanceof PlatformError) || isTransient(error)) throw error;
        });
      await posts.forget(posted);
    }
  }
}

function leaseLost(): RingiError {
  return new RingiError("conflict", "Another worker has taken this turn over.");
}
