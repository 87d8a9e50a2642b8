import type { MigrationInterface, QueryRunner } from "typeorm";

export class Extensions1798156800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query("CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public");
  }

  async down(): Promise<void> {
    // The extension stays: other applications in the database may use it.
  }
}
