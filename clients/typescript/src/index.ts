// A client for `mem serve`.

import { AgentCommands, TenantCommands } from "./commands.js";
import type { ErrorKind, Failure, Outcome } from "./commands.js";

export type * from "./commands.js";

/** Where the server is. */
export interface Server {
  url: string;
  /** From `mem token create`. Keep it on your back end. */
  token: string;
  /** Takes the place of the global `fetch`. */
  fetch?: typeof fetch;
}

/** Longer than the server takes to give up by itself. */
const TIMEOUT_MS = 60_000;

/** Any failure. `kind` says which. */
export class MemError extends Error {
  override readonly name = "MemError";

  constructor(
    readonly kind: ErrorKind | "unreachable",
    message: string,
    readonly hint: string,
    /** The whole answer, with any part that succeeded. */
    readonly answer?: Failure,
    options?: ErrorOptions,
  ) {
    super(`${message}; ${hint}`, options);
  }
}

async function post<T>(server: Server, route: string[], fields: object): Promise<T & Outcome> {
  if (!server.url || !server.token) {
    throw new MemError("usage", "`url` or `token` is empty", "give both");
  }
  // A URL cannot hold such a part: it would lead to another route.
  if (route.some((part) => ["", ".", ".."].includes(part))) {
    throw new MemError("name", "a name is empty, or is only dots", "use TENANT/NAME");
  }
  const url = [server.url.replace(/\/+$/, ""), "v1", ...route.map(encodeURIComponent)].join("/");
  const request: RequestInit = {
    method: "POST",
    headers: { authorization: `Bearer ${server.token.trim()}`, "content-type": "application/json" },
    body: JSON.stringify(fields),
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  let answer: (T & Outcome) | Failure;
  try {
    const response = await (server.fetch ?? fetch)(url, request);
    answer = (await response.json().catch(() => null)) as typeof answer;
    if (!answer?.warnings) throw new Error(`the status is ${response.status}`);
  } catch (cause) {
    const message = `${server.url} gave no answer of mem's: ${(cause as Error).message}`;
    throw new MemError("unreachable", message, "check that `mem serve` runs there", undefined, { cause });
  }
  if ("error" in answer) {
    throw new MemError(answer.error.kind, answer.error.message, answer.error.hint, answer);
  }
  return answer;
}

/** One agent's memory, named `TENANT/NAME`. The first write creates it. */
export class Memory extends AgentCommands {
  readonly #server: Server;

  constructor(
    readonly agent: string,
    server: Server,
  ) {
    super();
    this.#server = server;
  }

  protected call<T>(command: string, fields: object): Promise<T & Outcome> {
    const slash = this.agent.indexOf("/");
    const tenant = slash < 0 ? "local" : this.agent.slice(0, slash);
    return post(this.#server, ["agents", tenant, this.agent.slice(slash + 1), command], fields);
  }
}

/** The agents of one organisation. */
export class Tenant extends TenantCommands {
  readonly #server: Server;

  constructor(
    readonly tenant: string,
    server: Server,
  ) {
    super();
    this.#server = server;
  }

  /** Returns the agent of this name. For a name that a customer chose, use `customer`. */
  agent(name: string): Memory {
    return new Memory(`${this.tenant}/${name}`, this.#server);
  }

  /** Returns the agent for any id, such as a phone number. The id is not stored. */
  async customer(id: string): Promise<Memory> {
    return new Memory((await this.name(id)).agent, this.#server);
  }

  protected call<T>(command: string, fields: object): Promise<T & Outcome> {
    return post(this.#server, ["tenants", this.tenant, command], fields);
  }
}
