import type { EntitySchemaOptions } from "typeorm";

export interface AccountRow {
  id: string;
  userId: string;
  locale: string | null;
  timeZone: string | null;
}

export const accountTable: EntitySchemaOptions<AccountRow> = {
  name: "accounts",
  columns: {
    id: { type: "text", primary: true },
    userId: { type: "text", name: "user_id" },
    locale: { type: "text", nullable: true },
    timeZone: { type: "text", name: "time_zone", nullable: true },
  },
};

/** The vectors of one embedding model. */
export interface Space {
  id: number;
  model: string;
  dimensions: number;
}

export const spaces: EntitySchemaOptions<Space> = {
  name: "knowledge_spaces",
  columns: { id: { type: "int", primary: true }, model: { type: "text" }, dimensions: { type: "int" } },
};

/** The plain tables, which `Database.repository` serves. */
export const tables: Pick<EntitySchemaOptions<unknown>, "name">[] = [accountTable, spaces];
