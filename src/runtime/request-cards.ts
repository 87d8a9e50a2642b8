import { PlatformError } from "../chat/platform.ts";
import { keyOf } from "./outbox.ts";
import { persist } from "./persist.ts";
import type { Request } from "./request.ts";
import { requestCard } from "./request-view.ts";
import { platformOf, type Runtime } from "./runtime.ts";
import type { Posted } from "./store.ts";

const redrawMs = 20_000;

/** The slot of the card in the request's own thread. Copies for approvers add their address to it. */
export const cardSlot = "card";

/**
 * Makes every card of a request show how it stands. A card that cannot be edited is logged and left, except that
 * it rejects while the request's own platform is down, so that a turn comes back to it.
 */
export async function refreshCards(runtime: Runtime, known: Request): Promise<void> {
  const { posts, requests } = runtime.store;
  const cards = (await posts.ofOwner(known.cards)).filter(({ name }) => name.startsWith(cardSlot));
  for (let request = known; ; ) {
    await Promise.all(cards.map((card) => redraw(runtime, request, card)));
    // Another process may have drawn a later version just before this one's edit landed.
    const latest = await requests.latestOn(known.cards);
    if (!latest || (latest.pause.id === request.pause.id && latest.version === request.version)) return;
    request = latest;
  }
}

/** Says on the cards that the run did not get to carry a decision out. */
export async function markFailed(runtime: Runtime, request: Request): Promise<void> {
  if (!["approved", "edited", "answered", "supplied"].includes(request.outcome?.kind ?? "")) return;
  const failed = { ...request, failed: true, version: request.version + 1 };
  await runtime.store.requests.advance(failed, {});
  await refreshCards(runtime, failed);
}

async function redraw(runtime: Runtime, request: Request, posted: Posted): Promise<void> {
  const patience = AbortSignal.timeout(redrawMs);
  try {
    const platform = platformOf(runtime, posted.thread.platform);
    const card = requestCard(request, platform, posted.name === cardSlot ? "thread" : "approver");
    const edit = (): Promise<void> =>
      platform.edit(posted.thread, posted.messageId, { kind: "card", card }, keyOf(posted));
    await persist(edit, patience);
  } catch (error) {
    if (patience.aborted && posted.name === cardSlot) {
      throw new PlatformError("unavailable", `A card could not be updated in ${redrawMs / 1000} s`);
    }
    runtime.log.warn({ runId: request.runId, err: error }, "A card could not be updated");
  }
}
