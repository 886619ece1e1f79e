"""A scripted model behind the four APIs that agent programs speak. Run it with a folder; it prints its port.

Each request takes the next step from `script.json` and is appended to `requests.jsonl`. A step is a reply,
`{"tool": NAME, "with": ARGUMENTS}` with an optional `"saying"`, or `{"error": MESSAGE}`.
"""

import json
import sys
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def chat_completions(step, request):
    message = {"role": "assistant", "content": step.get("saying")}
    if "tool" in step:
        function = {"name": step["tool"], "arguments": json.dumps(step["with"])}
        message["tool_calls"] = [{"id": uuid.uuid4().hex, "type": "function", "function": function}]
    return {
        "id": "chat",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def anthropic_messages(step, request):
    blocks = (
        [({"type": "text", "text": ""}, {"type": "text_delta", "text": step["saying"]})] if "saying" in step else []
    )
    if "tool" in step:
        call = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step["tool"], "input": {}}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(step["with"])}))
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
    events = [{"type": "message_start", "message": message | {"content": [], "usage": usage}}]
    for index, (block, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"stop_reason": "tool_use" if "tool" in step else "end_turn"}
    return [*events, {"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]


def openai_responses(step, request):
    items = []
    if "saying" in step:
        items.append(
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["saying"]}]}
        )
    if "tool" in step:
        namespace, _, name = step["tool"].rpartition(".")
        call = {
            "type": "function_call",
            "call_id": uuid.uuid4().hex,
            "name": name,
            "arguments": json.dumps(step["with"]),
        }
        items.append(call | ({"namespace": namespace} if namespace else {}))
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        *({"type": "response.output_item.done", "item": item | {"id": uuid.uuid4().hex}} for item in items),
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def gemini_content(step, request):
    parts = [{"text": step["saying"]}] if "saying" in step else []
    if "tool" in step:
        parts.append({"functionCall": {"name": step["tool"], "args": step["with"]}})
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return [
        {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}], "usageMetadata": usage}
    ]


APIS = {
    "/chat/completions": chat_completions,
    "/v1/messages": anthropic_messages,
    "/responses": openai_responses,
    ":streamGenerateContent": gemini_content,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        api = next((api for ending, api in APIS.items() if self.path.partition("?")[0].endswith(ending)), None)
        if api is None:
            return self.answer(404, {"error": {"message": f"no such path: {self.path}"}})
        request = json.loads(body)
        step = self.next_step(request)
        if "error" in step:
            return self.answer(400, {"error": {"type": "invalid_request_error", "code": 400, "message": step["error"]}})
        return self.answer(200, api(step, request))

    def next_step(self, request):
        script = self.server.folder / "script.json"
        with (self.server.folder / "requests.jsonl").open("a") as log:
            print(json.dumps(request), file=log)
        step, *rest = json.loads(script.read_text())
        script.write_text(json.dumps(rest or [step]))
        return {"saying": step} if isinstance(step, str) else step

    def answer(self, status, content):
        is_stream = isinstance(content, list)
        body = "".join(map(_event, content)) if is_stream else json.dumps(content)
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def _event(data):
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.folder = Path(sys.argv[1])
    print(server.server_port, flush=True)
    server.serve_forever()
