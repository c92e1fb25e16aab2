// Lets the SDK's tool runner use the adapter until the scripted model is done.

import Anthropic from "@anthropic-ai/sdk";

import { memTool } from "./memory-tool.ts";

await new Anthropic().beta.messages.toolRunner({
  model: "scripted",
  max_tokens: 1024,
  messages: [{ role: "user", content: "Hello" }],
  tools: [memTool()],
});
