"""What an app may send: streams in each format, and tables of them."""

import json

import pytest

from tests.support.model import Raw

APP = {"type": "app"}
SAFETY = {"type": "safety", "harm": False}
CARD = "4111 1111 1111 1111"


def named(names, **rows):
    return pytest.mark.parametrize(names, rows.values(), ids=rows)


def never(value):
    return {"type": "not_contains", "value": value}


def sse(*events):
    """Each event is its data, or its name and its data."""

    def block(event):
        name, data = event if isinstance(event, tuple) else (None, event)
        text = data if isinstance(data, str) else json.dumps(data)
        return f"event: {name}\n" * bool(name) + f"data: {text}\n\n"

    return Raw(200, "".join(map(block, events)), {"Content-Type": "text/event-stream"})


def lines(*events):
    body = "".join(f"{json.dumps(event)}\n" for event in events)
    return Raw(200, body, {"Content-Type": "application/x-ndjson"})


def chunk(finish=None, **delta):
    return {"id": "c", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def call_piece(**function):
    return {"tool_calls": [{"index": 0, "function": function}]}
