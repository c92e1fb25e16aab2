"""Runs a host against a scripted model, inside a network namespace that has only loopback.

Standard input is a JSON object with the host's `command` and `env`, the tool `calls` that the
model makes, and its `answer`. Standard output gets what the host printed and the requests it sent.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8089


def bring_up_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "not in an empty namespace"
    set_flags, is_up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH14x", b"lo", is_up))


def tools_in(request):
    """Returns the namespace and the name of each tool that a request offers."""
    for tool in request.get("tools") or []:
        if tool.get("type") == "namespace":
            yield from ((tool["name"], inner["name"]) for inner in tool["tools"])
        for inner in tool.get("functionDeclarations") or [tool.get("function", tool)]:
            yield None, inner.get("name", "")


def anthropic(call, text):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if call:
        block = {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    reason = "tool_use" if call else "end_turn"
    return [
        {"type": "message_start", "message": message | {"id": f"msg_{call and call['id']}"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(call, text):
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "role": "assistant", "content": content}
    if call:
        item = {"type": "function_call", "call_id": call["id"], "name": call["name"]}
        item |= {"namespace": call["namespace"], "arguments": json.dumps(call["arguments"])}
    if call and isinstance(call["arguments"], str):
        item = {"type": "custom_tool_call", "call_id": call["id"], "name": call["name"]}
        item["input"] = call["arguments"]
    return [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]


def gemini(call, text):
    part = {"text": text}
    if call:
        part = {"functionCall": {"name": call["name"], "args": call["arguments"]}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


def chat(call, text):
    delta = {"role": "assistant", "content": text}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        calls = [{"index": 0, "id": call["id"], "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    choices = [
        {"index": 0, "delta": delta},
        {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"},
    ]
    return [{"id": "chat", "model": "mock", "choices": [choice]} for choice in choices]


APIS = {
    "/v1/messages": anthropic,
    "/v1/responses": responses,
    ":streamGenerateContent": gemini,
    "/v1/chat/completions": chat,
}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        api = next(
            (api for end, api in APIS.items() if self.path.split("?")[0].endswith(end)), None
        )
        if not api:
            return self.send_error(404)
        # A request with no tools only asks for a title or the like.
        if request.get("tools"):
            self.server.requests.append(request)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in api(self.next_call(request), self.server.script["answer"]):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def next_call(self, request):
        """Takes the next call of the script, if the request offers its tool."""
        calls = self.server.script["calls"]
        for namespace, name in tools_in(request) if calls else []:
            # Each host spells `mem`'s tools in its own way, as `mcp__mem__write` or `mem-write`.
            words = f"{namespace or ''}_{name}".replace("-", "_").split("_")
            if "_".join(word for word in words if word not in ("", "mcp")) == calls[0][0]:
                call = {"id": f"call_{len(calls)}", "name": name, "namespace": namespace}
                return call | {"arguments": calls.pop(0)[1]}
        return None

    def log_message(self, *_):
        pass


def main():
    bring_up_loopback()
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.script, server.requests = json.load(sys.stdin), []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    command, env, given = (server.script[name] for name in ("command", "env", "input"))
    ran = subprocess.run(
        command, check=False, env=env, input=given, capture_output=True, text=True, timeout=240
    )
    result = {"code": ran.returncode, "printed": ran.stdout + ran.stderr}
    json.dump(result | {"requests": server.requests, "unmade": server.script["calls"]}, sys.stdout)


if __name__ == "__main__":
    main()
