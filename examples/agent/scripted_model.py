"""A stand-in for a model, which speaks Chat Completions and does what its prompt says."""

import json
import re
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


def say(text: str) -> dict:
    return {"role": "assistant", "content": text}


def call(tool: str, order: int) -> dict:
    function = {"name": tool, "arguments": json.dumps({"order": order})}
    return {
        "role": "assistant",
        "tool_calls": [{"id": tool, "type": "function", "function": function}],
    }


def clerk(messages: list[dict]) -> dict:
    prompt, last = messages[0]["content"], messages[-1]
    order = int(re.findall(r"\d+", messages[1]["content"])[0])
    results = {each["tool_call_id"]: each["content"] for each in messages if each["role"] == "tool"}
    if not results:
        return call("find_order", order)
    if "refund" in results:
        return say(f"Order {order} is refunded.")
    if "no such order" in str(results):
        return say(f"I cannot find order {order}.")
    if "confirm" not in prompt or last["content"].startswith("Yes"):
        return call("refund", order)
    return say(f"Shall I refund order {order}?" if last["role"] == "tool" else "As you wish.")


def customer(messages: list[dict]) -> dict:
    heard = messages[-1]["content"]
    return say(
        "[DONE]" if "refunded" in heard else "Yes." if "Shall" in heard else "Refund order 7."
    )


def refunds(request: dict) -> dict:
    return (clerk if "tools" in request else customer)(request["messages"])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = self.server.script(request)
        reason = "tool_calls" if "tool_calls" in message else "stop"
        body = json.dumps({"choices": [{"message": message, "finish_reason": reason}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: object) -> None:
        pass


def serve(script: Callable[[dict], dict] = refunds) -> dict[str, str]:
    """Starts the server on loopback, and gives the variables that point dna-ci to it."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.script = script
    Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/v1"
    return {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": "no-key-is-needed"}
