// The middleware under `streamText`, and the client's errors.

import assert from "node:assert/strict";

import { simulateReadableStream, streamText, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { Memory, Tenant } from "mem-md";
import { memoryMiddleware } from "mem-md/ai";

const server = { url: process.env.MEM_URL, token: process.env.MEM_TOKEN };
const salon = new Tenant("salon", server);
const memory = await salon.customer("cus_AbC1");
const chunks = [
  { type: "text-start", id: "t" },
  { type: "text-delta", id: "t", delta: "Until " },
  { type: "text-delta", id: "t", delta: "six." },
  { type: "text-end", id: "t" },
  { type: "finish", finishReason: { unified: "stop" }, usage: { inputTokens: {}, outputTokens: {} } },
];
const mock = new MockLanguageModelV4({ doStream: async () => ({ stream: simulateReadableStream({ chunks }) }) });
const model = wrapLanguageModel({ model: mock, middleware: memoryMiddleware(memory, { conversation: "c" }) });

assert.equal(await streamText({ model, prompt: "How late are you open?" }).text, "Until six.");
assert.match(mock.doStreamCalls[0].prompt[0].content, /Open from 9 to 18/);
const { hits } = await memory.search(undefined, { conversation: "c" });
assert.deepEqual(hits.map((turn) => turn.text).sort(), ["How late are you open?", "Until six."]);

await assert.rejects(memory.write("The door code is 4821"), { name: "MemError", kind: "secret" });
await assert.rejects(memory.write("word ".repeat(2_000_000)), { kind: "limit" });
await assert.rejects(new Memory("other/bob", server).recall(), { kind: "forbidden" });
await assert.rejects(salon.agent("..").recall(), { kind: "name" });
await assert.rejects(new Memory("salon/ana", { ...server, token: "wrong" }).recall(), { kind: "unauthorized" });
