"""A scripted model on loopback that speaks Chat Completions, Responses and Anthropic's Messages.

    with Model(lambda call: "Yes" if "30 days" in call.system else "No") as model:
        repo.run("check", env=model.env)

A script returns text, `Says`, `Raw`, `DROP` or `STALL`, and serves every protocol alike: a target
picks one with an entry of `PROTOCOLS`. `call.turns` is the conversation so far in one form. Other
paths serve as a URL target. `Model(check=...)` takes `sdk_types.faults`, to hold every request and
reply to the official SDKs' types.
"""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import protocols

KEY = "sk-test-0123456789abcdefghij"
DROP = object()  # Close the connection without a reply.
STALL = object()  # Say nothing until the server stops.
# What a target adds to be run on each.
PROTOCOLS = {
    "chat": {"api": "chat"},
    "responses": {"api": "responses"},
    "anthropic": {"provider": "anthropic"},
    "azure-chat": {"provider": "azure", "api": "chat"},
    "azure-responses": {"provider": "azure", "api": "responses"},
}


@dataclass(frozen=True)
class Call:
    path: str
    headers: dict  # Names in lower case.
    body: dict

    @property
    def protocol(self):
        """None for a call to a URL target."""
        return protocols.at(self.path)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def system(self):
        prompts = [turn.text for turn in self._all_turns if turn.role == "system"]
        return "\n\n".join(prompts) if prompts else self.body.get("prompt")

    @property
    def turns(self):
        """Each `protocols.Said` but the system's."""
        return [turn for turn in self._all_turns if turn.role != "system"]

    @property
    def input(self):
        """The text of the last turn."""
        return self.turns[-1].text if self._all_turns else self.body["input"]

    @property
    def results(self):
        """The turns that hold a tool's result."""
        return [turn for turn in self.turns if turn.role == "tool"]

    @property
    def tools(self):
        """The names of the tools on offer."""
        return [each.get("function", each)["name"] for each in self.body.get("tools", ())]

    @property
    def _all_turns(self):
        return protocols.turns(self.protocol or "chat", self.body)


@dataclass(frozen=True)
class Says:
    text: str | None = None
    ending: str = "complete"  # Or "cut_off" or "refused".
    # Arguments by the tool's name, or a list of such pairs. Text is sent as it is, not as JSON.
    tools: dict | list = field(default_factory=dict)
    thought: str | None = None  # Reasoning, which the next request must hold as it came.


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

    def __init__(self, script=lambda call: "Hello", check=None):
        self.script, self.check = script, check
        self.faults = []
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
        assert self.faults == []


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
            raw = answer if isinstance(answer, Raw) else wrapped(call, answer)
            if model.check and call.protocol:
                model.faults += model.check(call, None if raw is answer else raw.body)
            self._send(raw)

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


def wrapped(call, answer):
    says = answer if isinstance(answer, Says) else Says(answer)
    return Raw(body=protocols.reply(call, says) if call.protocol else says.text)
