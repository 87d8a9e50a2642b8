import type { Channel, Person } from "../../src/sandbox/stand-in.ts";
import { type Random, randomFor } from "./random.ts";

type Kind = "plain" | "long" | "ping" | "approval" | "secret" | "breaks" | "stalls" | "fails";

export interface Message {
  /** As in `m12x`. It is in the message's text and in every word of its answer. */
  id: string;
  kind: Kind;
  /** The length of its answer. */
  words: number;
  mentions: boolean;
  deliveries: number;
  /** The pause before it is written. */
  afterMs: number;
  /** For an approval. */
  decision: { label: "Approve" | "Deny"; afterMs: number; clicks: number; hasMeddler: boolean };
}

/** A thread, or one person's direct messages. */
export interface Conversation {
  platform: "slack" | "discord";
  person: Person;
  channel: Channel;
  startMs: number;
  messages: Message[];
}

export interface Size {
  messages: number;
  approvals: number;
  /** How long people keep writing. */
  durationMs: number;
}

const platforms = ["slack", "discord"] as const;
/** They read English, in which the checks know the notices. */
const people = ["developer", "lead"] as const;
const directShare = 0.08;

/** Who writes what, where and when. */
export function planFor(seed: number, size: Size): Conversation[] {
  const random = randomFor(seed, "plan");
  const conversations: Conversation[] = [];
  let [left, approvals] = [size.messages, size.approvals];
  const write = (isDirect: boolean, isFirst: boolean, afterMs: number): Message => {
    const isApproval = random.chance(approvals / left);
    if (isApproval) approvals -= 1;
    const kind = isApproval ? "approval" : kindOf(random, isDirect);
    return {
      id: `m${size.messages - left--}x`,
      kind,
      words: kind === "long" ? 900 : random.between(5, 40),
      mentions: !isDirect && (isFirst || random.chance(0.5)),
      deliveries: random.chance(0.1) ? 3 : 1,
      afterMs: isFirst ? 0 : afterMs,
      decision: {
        label: random.chance(0.75) ? "Approve" : "Deny",
        afterMs: random.between(0, 20_000),
        clicks: random.between(1, 3),
        hasMeddler: random.chance(0.3),
      },
    };
  };

  const directLength = Math.ceil((size.messages * directShare) / (platforms.length * people.length));
  for (const platform of platforms) {
    for (const person of people) {
      const pause = (): number => random.between(0, (2 * size.durationMs) / directLength);
      const messages = Array.from({ length: directLength }, (_, index) => write(true, index === 0, pause()));
      conversations.push({ platform, person, channel: "direct", startMs: 0, messages });
    }
  }
  while (left > 0) {
    const length = Math.min(left, random.between(1, 7));
    conversations.push({
      platform: random.pick(platforms),
      person: random.pick(people),
      channel: random.pick(["general", "random", "private"] as const),
      startMs: random.between(0, size.durationMs),
      messages: Array.from({ length }, (_, index) => write(false, index === 0, random.between(0, 2000))),
    });
  }
  return conversations;
}

function kindOf(random: Random, isDirect: boolean): Kind {
  if (isDirect && random.chance(0.3)) return "secret";
  return random.chance(0.8) ? "plain" : random.pick(["long", "ping", "breaks", "stalls", "fails"] as const);
}
