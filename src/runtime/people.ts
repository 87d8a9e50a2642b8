export interface AccountSettings {
  userId: string;
  locale?: string;
  timeZone?: string;
}

export interface AccountStore {
  settings(account: string): Promise<AccountSettings>;
  update(account: string, change: Omit<AccountSettings, "userId">): Promise<void>;
  /** The accounts that have been the same person as this one at any time since a run began, itself included. */
  aliases(account: string, since: { runId: string }): Promise<string[]>;
}
