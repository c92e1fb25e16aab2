// mem's hooks for opencode. `mem connect opencode` writes this file anew, and `--remove` deletes it.
import { spawnSync } from "node:child_process";

const COMMAND: string[] = [];
const EDITS = ["edit", "write", "multiedit", "apply_patch"];

// The parts of opencode's plugin interface that are used here.
interface Client {
  session: { get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }> };
  tui: { showToast(request: { body: { message: string; variant: "warning" } }): Promise<unknown> };
}
interface Part {
  id: string;
  type: string;
  text?: string;
  synthetic?: boolean;
}
interface InSession {
  sessionID: string;
}
interface Session {
  /** The fields that say which conversation an event is of. */
  names: { session_id: string; agent_id?: string };
  opening: string;
  answer?: string;
}

export const Mem = async ({ client, directory }: { client: Client; directory: string }): Promise<object> => {
  const sessions = new Map<string, Session>();

  // This waits, since `opencode run` exits without waiting for the handlers of its last event.
  const hook = (name: string, fields: object): string => {
    const input = JSON.stringify({ hook_event_name: name, cwd: directory, ...fields });
    const ran = spawnSync(COMMAND[0], COMMAND.slice(1), { input, encoding: "utf8", timeout: 10_000 });
    const answer = JSON.parse(ran.stdout || "{}");
    const message: string | undefined = ran.error ? `mem: ${ran.error.message}` : answer.systemMessage;
    if (message) void client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => undefined);
    return answer.hookSpecificOutput?.additionalContext ?? "";
  };

  const open = async (id: string, source = "startup"): Promise<Session> => {
    const known = sessions.get(id);
    if (known && source === "startup") return known;
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    const names = parent ? { session_id: parent, agent_id: id } : { session_id: id };
    const session = { names, opening: hook(parent ? "SubagentStart" : "SessionStart", { ...names, source }) };
    sessions.set(id, session);
    return session;
  };

  return {
    "experimental.chat.system.transform": async ({ sessionID }: Partial<InSession>, output: { system: string[] }) => {
      const opening = sessionID && (await open(sessionID)).opening;
      // Some models take only one system message.
      if (opening) output.system.push([output.system.pop(), opening].join("\n\n"));
    },
    "chat.message": async ({ sessionID }: InSession, { parts }: { parts: Part[] }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const last = typed.at(-1);
      if (!last) return;
      const prompt = typed.map((part) => part.text).join("\n\n");
      const text = hook("UserPromptSubmit", { ...(await open(sessionID)).names, prompt });
      if (text) parts.push({ ...last, id: `${last.id}mem`, text, synthetic: true });
    },
    "tool.execute.after": async (call: InSession & { tool: string; args: object }, result: { output: string }) => {
      if (!EDITS.includes(call.tool)) return;
      const { names } = await open(call.sessionID);
      const text = hook("PostToolUse", { ...names, tool_name: call.tool, tool_input: call.args });
      if (text) result.output += `\n\n${text}`;
    },
    "experimental.text.complete": async ({ sessionID }: InSession, { text }: { text: string }) => {
      (await open(sessionID)).answer = text;
    },
    event: async ({ event }: { event: { type: string; properties: InSession } }) => {
      if (event.type === "session.compacted") await open(event.properties.sessionID, "compact");
      const session = event.type === "session.idle" ? sessions.get(event.properties.sessionID) : undefined;
      if (!session?.answer) return;
      hook("Stop", { ...session.names, last_assistant_message: session.answer });
      session.answer = undefined;
    },
  };
};
