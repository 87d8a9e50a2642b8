import type { MigrationInterface, QueryRunner } from "typeorm";

export class Memories1798156803000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE ringi.memories (
        id text PRIMARY KEY,
        account text NOT NULL,
        text text NOT NULL,
        audience text NOT NULL,
        updated_at timestamptz NOT NULL DEFAULT now()
      );
      CREATE INDEX ON ringi.memories (account, updated_at);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query("DROP TABLE ringi.memories");
  }
}
