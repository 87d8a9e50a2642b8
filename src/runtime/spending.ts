export interface Spending {
  turnId: string;
  account: string;
  workspace: string;
  /** The end of the day that it counts for. */
  resetsAt: Date;
  tokens: number;
}

export interface SpendingStore {
  /** Recording a turn again replaces its figure. */
  record(spending: Spending): Promise<void>;
  /** The day's tokens, for the account's person and for the workspace. */
  totals(of: Omit<Spending, "turnId" | "tokens">): Promise<{ person: number; workspace: number }>;
  /** A message's place among its writer's in the minute that it came, from 1, and that minute's end. */
  pace(turnId: string): Promise<{ position: number; resetsAt: Date }>;
}
