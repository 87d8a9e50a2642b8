import type { VNode } from "preact";
import { useWorkspace } from "./workspace.ts";

export function ModelNotice(): VNode | null {
  const { setup, words } = useWorkspace();
  if (!setup || setup.model) return null;
  return (
    <details class="banner">
      <summary>
        <strong>{words.noModel}</strong> {words.rulesAnswer} <u>{words.connect}</u>
      </summary>
      <p>{words.connectHow}</p>
      <div class="recipes">
        <figure>
          <figcaption>OpenAI</figcaption>
          <pre>OPENAI_API_KEY=sk-…</pre>
        </figure>
        <figure>
          <figcaption>{words.ollama}</figcaption>
          <pre>{"OPENAI_BASE_URL=http://127.0.0.1:11434/v1\nRINGI_MODEL=qwen3"}</pre>
        </figure>
      </div>
    </details>
  );
}
