// Drives `mem mcp` with the SDK of the generation that the first argument names.

import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const server = { command: "mem", args: ["mcp", "--structured"], env: process.env };
const identity = { name: "test", version: "1" };
const isStateless = process.argv[2] === "stateless";
const client = isStateless
  ? new Client(identity, { versionNegotiation: { mode: { pin: "2026-07-28" } } })
  : new OldClient(identity);
await client.connect(isStateless ? new StdioClientTransport(server) : new OldTransport(server));

async function call(name, given) {
  const result = await client.callTool({ name, arguments: given });
  assert.equal(result.isError, false, JSON.stringify(result));
  return result.structuredContent;
}

assert.equal((await client.listTools()).tools[0].name, "recall");
await Promise.all(Array.from({ length: 25 }, (_, n) => call("write", { text: `Shelf ${n}.` })));
const { fact } = await call("write", { text: "Dana signs the contracts.", topic: "people" });
assert.equal((await call("recall", { query: "who signs" })).hits[0].id, fact.id);
assert.equal((await call("forget", { refs: [fact.id] })).removed[0].id, fact.id);
const refused = await client.callTool({ name: "write", arguments: { text: "The door code is 4821" } });
assert.equal(refused.isError, true);
await client.close();
