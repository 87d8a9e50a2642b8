import { createInterface } from "node:readline/promises";
import { Agent, type Decision, diagnostics } from "ringi";

const agent = new Agent({ tools: [diagnostics()], limits: { loops: 25 } });
const terminal = createInterface({ input: process.stdin, output: process.stdout });

let result = await agent.run("Why is this host slow?", { admin: true });
while (result.status === "paused") {
  const decisions: Decision[] = [];
  for (const { id, args } of result.pauses) {
    const answer = await terminal.question(`${JSON.stringify(args, null, 2)}\nApprove? (y/n) `);
    decisions.push({ pauseId: id, kind: answer === "y" ? "approve" : "deny" });
  }
  result = await agent.continueRun(result.runId, decisions);
}
terminal.close();
console.log(result.content);
