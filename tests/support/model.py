"""A scripted model on loopback that speaks the OpenAI, Azure and Anthropic protocols.

    with Model(lambda call: "Yes" if "30 days" in call.system else "No") as model:
        repo.run("check", env=model.env)

A script returns text, `Says`, `Raw`, `DROP` or `STALL`. Other paths serve as a URL target.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-0123456789abcdefghij"
DROP = object()  # Close the connection without a reply.
STALL = object()  # Say nothing until the server stops.


@dataclass(frozen=True)
class Call:
    path: str
    headers: dict  # Names in lower case.
    body: dict

    @property
    def model(self):
        return self.body.get("model")

    @property
    def system(self):
        turns = [turn for turn in self.body.get("messages", []) if turn["role"] == "system"]
        return turns[0]["content"] if turns else self.body.get("system", self.body.get("prompt"))

    @property
    def input(self):
        return (
            self.body["messages"][-1]["content"] if "messages" in self.body else self.body["input"]
        )


@dataclass(frozen=True)
class Says:
    text: str | None = None
    ending: str = "complete"  # Or "cut_off" or "refused".
    tools: dict = field(default_factory=dict)  # Arguments by the tool's name.


@dataclass(frozen=True)
class Raw:
    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


def verdict(passed, reason="as the rubric asks"):
    """What a judge says."""
    return json.dumps({"reason": reason, "verdict": "pass" if passed else "fail"})


def in_turn(*answers):
    """A script that gives each answer once, and then the last one for ever."""
    waiting = list(answers)
    return lambda call: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class Model:
    """Every reply reports 100 input tokens and 10 output tokens."""

    def __init__(self, script=lambda call: "Hello"):
        self.script = script
        self.calls = []
        self.stopped = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "AZURE_OPENAI_ENDPOINT": self.url,
            "ANTHROPIC_BASE_URL": self.url,
            **dict.fromkeys(("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "ANTHROPIC_API_KEY"), KEY),
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        model = self.server.model
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        model.calls.append(call)
        answer = model.script(call)
        if answer is STALL:
            model.stopped.wait()
        if answer in (DROP, STALL):
            self.close_connection = True
        else:
            self._send(answer if isinstance(answer, Raw) else _wrapped(call, answer))

    def _send(self, raw):
        data = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        try:
            self.send_response(raw.status)
            for name, value in {"Content-Length": len(data), **raw.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *args):
        pass


def _wrapped(call, answer):
    says = answer if isinstance(answer, Says) else Says(answer)
    if "/chat/completions" in call.path:
        return Raw(body=_openai(says))
    return Raw(body=_anthropic(says) if "/v1/messages" in call.path else says.text)


def _openai(says):
    message = {"role": "assistant", "content": says.text}
    if says.ending == "refused":
        message.update(content=None, refusal=says.text)
    if says.tools:
        message["tool_calls"] = [
            {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(a)}}
            for name, a in says.tools.items()
        ]
    finish = "length" if says.ending == "cut_off" else "tool_calls" if says.tools else "stop"
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def _anthropic(says):
    blocks = [] if says.text is None else [{"type": "text", "text": says.text}]
    blocks += [{"type": "tool_use", "name": name, "input": a} for name, a in says.tools.items()]
    stop = {"complete": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}[says.ending]
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}
    return {"content": blocks, "stop_reason": stop, "usage": usage}
