// Memory for the Vercel AI SDK: context for each call of the model, logged turns, and tools.

import { jsonSchema, tool } from "ai";
import type { LanguageModelMiddleware, ToolSet } from "ai";

import { MemError } from "./index.js";
import type { Memory } from "./index.js";

type Transform = NonNullable<LanguageModelMiddleware["transformParams"]>;
type Prompt = Parameters<Transform>[0]["params"]["prompt"];

export interface ConversationOptions {
  /** The conversation's id: any text. */
  conversation: string;
  /** The most tokens that memory may take in the prompt. */
  budget?: number;
}

/**
 * Returns middleware for `wrapLanguageModel`. It adds memory to the system prompt, and logs both sides
 * once the model has answered. The last turns are in that context, so only the new message is needed.
 */
export function memoryMiddleware(memory: Memory, options: ConversationOptions): LanguageModelMiddleware {
  async function log(prompt: Prompt, answer: string): Promise<void> {
    // The later steps of a call end with the result of a tool.
    const isNew = prompt.filter((message) => message.role !== "system").at(-1)?.role === "user";
    const asked = (isNew ? lastMessages(prompt) : []).map((text) => ({ role: "user", text }));
    const turns = [...asked, { role: "assistant", text: answer }].filter((turn) => turn.text.trim());
    if (turns.length > 0) await memory.logBatch(turns, { conversation: options.conversation });
  }

  return {
    async transformParams({ params }) {
      const { text } = await memory.context(lastMessages(params.prompt).join("\n"), options);
      const prompt = [...params.prompt];
      // Some providers take system messages only at the start.
      const start = prompt.findIndex((message) => message.role !== "system");
      if (text) prompt.splice(start < 0 ? prompt.length : start, 0, { role: "system", content: text });
      return { ...params, prompt };
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      await log(params.prompt, result.content.map((part) => (part.type === "text" ? part.text : "")).join(""));
      return result;
    },

    async wrapStream({ doStream, params }) {
      const { stream, ...rest } = await doStream();
      // The user may close the stream before its end, and has still spoken.
      await log(params.prompt, "");
      let answer = "";
      const logged: typeof stream = stream.pipeThrough(
        new TransformStream({
          transform(part, output) {
            if (part.type === "text-delta") answer += part.delta;
            output.enqueue(part);
          },
          flush: () => log([], answer),
        }),
      );
      return { ...rest, stream: logged };
    },
  };
}

/** Returns the user's last messages, back to the answer before them. */
function lastMessages(prompt: Prompt): string[] {
  const texts: string[] = [];
  for (const { role, content } of [...prompt].reverse()) {
    if (role === "user") texts.unshift(content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n"));
    else if (role !== "system" && texts.length > 0) break;
  }
  return texts;
}

/** Returns these tools of mem's MCP server. There are also `pin` and `consolidate`. */
export async function memoryTools(
  memory: Memory,
  names: string[] = ["recall", "write", "forget", "search"],
): Promise<ToolSet> {
  const { tools } = await memory.listTools();
  const entries = names.map((name) => {
    const offered = tools.find((own) => own.name === name);
    if (!offered) throw new MemError("usage", `there is no tool ${name}`, `use: ${tools.map((own) => own.name).join(", ")}`);
    const { description, parameters } = offered;
    const inputSchema = jsonSchema<Record<string, unknown>>(parameters);
    const execute = async (input: Record<string, unknown>) => (await memory.runTool(name, input)).content;
    return [name, tool({ description, inputSchema, execute })] as const;
  });
  return Object.fromEntries(entries);
}
