// Anthropic's memory tool, kept by `mem`. Copy this file into your project.
//
//   const tools = [memTool({ agent: "acme/booker" })];
//   await client.beta.messages.toolRunner({ model, max_tokens, messages, tools });

import { execFile } from "node:child_process";

import { betaMemoryTool } from "@anthropic-ai/sdk/helpers/beta/memory";
import { ToolError } from "@anthropic-ai/sdk/lib/tools/ToolError";

/** Agent and root default as they do on the command line. */
export interface MemOptions {
  agent?: string;
  root?: string;
  program?: string;
}

interface ToolResult {
  content: string;
  is_error: boolean;
}

/** Returns a tool that hands each command to `mem tool`. */
export function memTool(options: MemOptions = {}): ReturnType<typeof betaMemoryTool> {
  const flags = ["tool", "--json"];
  if (options.agent !== undefined) flags.push(`--agent=${options.agent}`);
  if (options.root !== undefined) flags.push(`--root=${options.root}`);

  async function send(command: object): Promise<string> {
    const output = await new Promise<string>((resolve, reject) => {
      // A refusal has a non-zero exit code and an answer; a program that did not run has no answer.
      const child = execFile(options.program ?? "mem", flags, (error, stdout) => {
        if (stdout) resolve(stdout);
        else reject(error ?? new Error("mem gave no answer"));
      });
      // A `mem` that stops before it has read all of this says why in its answer.
      child.stdin?.on("error", () => undefined).end(JSON.stringify(command));
    });
    const result = JSON.parse(output) as ToolResult;
    if (result.is_error) throw new ToolError(result.content);
    return result.content;
  }

  return betaMemoryTool({
    view: send,
    create: send,
    str_replace: send,
    insert: send,
    delete: send,
    rename: send,
  });
}
