// Drives MCP with the SDK of the generation that the first argument names: over HTTP if an address
// and a token follow, and else on standard input.

import assert from "node:assert/strict";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const server = { command: "mem", args: ["mcp", "--structured"], env: process.env };
const identity = { name: "test", version: "1" };
const isStateless = process.argv[2] === "stateless";
const client = isStateless
  ? new Client(identity, { versionNegotiation: { mode: { pin: "2026-07-28" } } })
  : new OldClient(identity);
const [Stdio, Http] = isStateless ? [StdioClientTransport, StreamableHTTPClientTransport] : [OldTransport, OldHttp];
const [url, token] = process.argv.slice(3);
const requestInit = { headers: { authorization: `Bearer ${token}` } };
await client.connect(url ? new Http(new URL(url), { requestInit }) : new Stdio(server));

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
