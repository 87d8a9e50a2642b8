import type { AuditRecord } from "../agent/audit.ts";

export interface AuditFilter {
  since?: Date;
  until?: Date;
  event?: AuditRecord["event"];
  tool?: string;
  runId?: string;
  /** As requester or as actor, by id or by handle. */
  account?: string;
}

export type LoggedRecord = Omit<AuditRecord, "requestId" | "actor"> & {
  at: Date;
  requestId: string | null;
  actor: string | null;
};

/** Records are written with the changes that they describe, so this only reads. */
export interface AuditLog {
  /** Oldest first. */
  read(filter: AuditFilter): AsyncIterable<LoggedRecord>;
}
