// Run with: ringi start --config examples/support.ts
import { Agent, calculator, defineBot, knowledgeBase, tool } from "ringi";
import { z } from "zod";

// These stand for a shop's database, its payment service and its mail service. Amounts are in cents.
const orders = new Map([
  ["A-1001", { item: "Desk lamp", paid: 4800 }],
  ["A-1002", { item: "Office chair", paid: 32_000 }],
]);
export const refunds = new Map<string, { order: string; cents: number }>();
export const outbox: { to: string; subject: string; body: string }[] = [];

function refundable(order: string): number {
  const earlier = [...refunds.values()].filter((each) => each.order === order);
  return earlier.reduce((left, { cents }) => left - cents, orders.get(order)?.paid ?? 0);
}

const order = z.string().refine((id) => orders.has(id), "There is no such order");

const lookUpOrder = tool({
  name: "look_up_order",
  description: "Find an order, and how many dollars can still be refunded",
  parameters: z.object({ order }),
  idempotent: true,
  execute: ({ order }) => ({ item: orders.get(order)?.item, refundable: refundable(order) / 100 }),
});

const refund = tool({
  name: "refund",
  description: "Refund an order, in whole or in part",
  parameters: z.object({ order, amount: z.number().positive().describe("In dollars"), reason: z.string() }),
  approval: { approvers: ["admins"], expiresIn: "4h" },
  // The key makes it safe to repeat after a crash.
  idempotent: true,
  execute({ order, amount }, { idempotencyKey }) {
    const cents = Math.round(amount * 100);
    // Checked here, since another refund may have been approved while this one waited.
    if (!refunds.has(idempotencyKey) && cents > refundable(order)) {
      throw new Error(`Only ${refundable(order) / 100} dollars can be refunded.`);
    }
    refunds.set(idempotencyKey, { order, cents });
    return `Refunded ${cents / 100} dollars on ${order}.`;
  },
});

const sendEmail = tool({
  name: "send_email",
  description: "Send an e-mail to a customer",
  parameters: z.object({ to: z.email(), subject: z.string(), body: z.string() }),
  // The model drafts the text. A person gives the address, then sees the whole e-mail before it goes.
  askUser: ["to"],
  approval: true,
  execute(email) {
    outbox.push(email);
    return `Sent to ${email.to}.`;
  },
});

export default defineBot({
  agent: new Agent({
    name: "Support",
    instructions: "You help the support team. Look an order up before a refund, and offer to e-mail the customer.",
    tools: [lookUpOrder, refund, sendEmail, calculator()],
    knowledge: knowledgeBase(),
  }),
});
