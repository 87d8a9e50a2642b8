import type { MigrationInterface } from "typeorm";

export class Knowledge1798156805000 implements MigrationInterface {
  async up(): Promise<void> {}

  async down(): Promise<void> {}
}
