import type { EntitySchemaOptions } from "typeorm";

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
export const tables: Pick<EntitySchemaOptions<unknown>, "name">[] = [spaces];
